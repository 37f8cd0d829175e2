// Package team runs teams: a lead and members, on any harnesses, around a board
// and a mailbox. A member rests, without a process or a model call, until a
// message or a task wakes it. Those that have worktrees share the work of
// their completed tasks, which ends up on one branch.
package team

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"covey/internal/model"
	"covey/internal/run/delegate"
	"covey/internal/run/plan"
	"covey/internal/run/pool"
	"covey/internal/store"
)

// holder is the name under which a team keeps its workers from ending.
const holder = "team"

// Config is what teams work with.
type Config struct {
	Store      *store.Store
	Pool       *pool.Pool
	Planner    plan.Planner
	Delegation *delegate.Service
	Log        *slog.Logger
}

// Service runs teams. It is safe for concurrent use.
type Service struct {
	store      *store.Store
	pool       *pool.Pool
	planner    plan.Planner
	delegation *delegate.Service
	log        *slog.Logger

	// The end of lifetime cancels all teams. That of staying has them left as they are, for another daemon.
	lifetime, staying context.Context
	stop, leave       context.CancelFunc
	goroutines        sync.WaitGroup
	// startMu keeps a session from starting two teams at once.
	startMu sync.Mutex

	mu    sync.Mutex
	teams map[string]*team // those that are live or being wound up, by id
}

// team is one live team.
type team struct {
	header model.Team
	state  *teamState
	work   *sharedWork
	env    model.Env
	// runs holds the run ids of the lead and the members, by name.
	runs map[string]string
	// ready is closed once the lead has its goal, and ended once the team's workers are gone.
	ready, ended chan struct{}
	// stop ends the team with a reason.
	stop context.CancelCauseFunc
	// memory is its supervisor's own.
	memory memory
	// outcome is set once it is being wound up. The service's mutex guards it.
	outcome *model.Outcome
}

func (t *team) hasEnded() bool {
	select {
	case <-t.ended:
		return true
	default:
		return false
	}
}

// Recover fails the teams that an earlier daemon left behind without handing them over.
func Recover(ctx context.Context, db *store.Store, handed []Handover) error {
	left, err := db.Teams(ctx, false)
	if err != nil {
		return err
	}
	for _, header := range left {
		if !header.Own || header.Host != "" || slices.ContainsFunc(handed, func(h Handover) bool { return h.Header.ID == header.ID }) {
			continue
		}
		if err := storeOutcome(ctx, db, header, model.Outcome{Status: model.StatusFailed, Reason: model.ReasonDaemonDied}); err != nil {
			return err
		}
	}
	return nil
}

func storeOutcome(ctx context.Context, db *store.Store, header model.Team, outcome model.Outcome) error {
	header.Status, header.Reason, header.EndedAt = outcome.Status, outcome.Reason, new(time.Now())
	return db.Write(ctx, func(tx *store.Tx) { tx.PutTeam(header) })
}

// Start returns a service, and adds the team tools to delegation. The caller must Close it.
func Start(ctx context.Context, c Config) *Service {
	s := &Service{store: c.Store, pool: c.Pool, planner: c.Planner, delegation: c.Delegation, log: c.Log}
	s.teams = map[string]*team{}
	s.lifetime, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	s.staying, s.leave = context.WithCancel(context.WithoutCancel(ctx))
	s.handleTools()
	return s
}

// Close cancels all teams.
func (s *Service) Close() error {
	s.stop()
	s.goroutines.Wait()
	s.leave()
	return nil
}

// live returns a team that a person can join in.
func (s *Service) live(ctx context.Context, ref string) (*team, error) {
	header, err := s.store.Team(ctx, ref)
	if err != nil {
		return nil, err
	}
	if header.Host != "" {
		return nil, model.ErrOnHost(header.Lead, header.Host)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if t := s.teams[header.ID]; t != nil && t.outcome == nil {
		return t, nil
	}
	if !header.Own {
		return nil, model.Invalid("team %s is its harness's own, and covey only watches it", header.Name).
			WithFix(`"covey open %s" goes to its lead.`, model.ShortID(header.Lead))
	}
	return nil, model.Conflict("team %s has ended", header.Name).WithFix(`"covey send" still continues any of its members.`)
}

// AddTask puts a person's task on a team's board.
func (s *Service) AddTask(ctx context.Context, ref string, req model.TaskRequest) (model.Task, error) {
	t, err := s.live(ctx, ref)
	if err != nil {
		return model.Task{}, err
	}
	return t.state.add(ctx, req)
}

// Post puts a person's message in a team's mailbox.
func (s *Service) Post(ctx context.Context, ref string, req model.MessageRequest) (model.Message, error) {
	t, err := s.live(ctx, ref)
	if err != nil {
		return model.Message{}, err
	}
	return t.state.post(ctx, model.SenderPerson, req)
}

// Cancel ends a team, and returns when its workers are gone.
func (s *Service) Cancel(ctx context.Context, ref string) error {
	t, err := s.live(ctx, ref)
	if err != nil {
		return err
	}
	return t.cancel(ctx)
}

// CancelLedBy ends the live team that a run leads, if there is one.
func (s *Service) CancelLedBy(ctx context.Context, runID string) error {
	if t, name := s.teamOf(runID); t != nil && name == leadName {
		return t.cancel(ctx)
	}
	return nil
}

func (t *team) cancel(ctx context.Context) error {
	t.stop(errCancelled)
	select {
	case <-t.ended:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
