// Package team runs teams: a lead and members, on any harnesses, around a board
// and a mailbox. A member rests, without a process or a model call, until a
// message or a task wakes it.
package team

import (
	"context"
	"slices"
	"sync"
	"time"

	"covey/internal/model"
	"covey/internal/run/delegate"
	"covey/internal/store"
)

// holder is the name under which a team keeps its workers from ending.
const holder = "team"

// Service runs teams. It is safe for concurrent use.
type Service struct {
	*delegate.Service
	lifetime    context.Context
	stop        context.CancelFunc
	supervising sync.WaitGroup
	// starting keeps a session from starting two teams at once.
	starting sync.Mutex

	mu    sync.Mutex
	teams []*team // the live ones
}

// team is one live team.
type team struct {
	*desk
	header model.Team
	env    model.Env
	// runs holds the members' run ids by name.
	runs  map[string]string
	ready chan struct{}
	// stop ends the team with a reason.
	stop  context.CancelCauseFunc
	ended chan struct{}
}

func (t *team) hasEnded() bool {
	select {
	case <-t.ended:
		return true
	default:
		return false
	}
}

// Start fails the teams that an earlier daemon left behind, and adds the team tools to a delegation service. The caller must Close it.
func Start(ctx context.Context, d *delegate.Service) (*Service, error) {
	left, err := d.Store.Teams(ctx, false)
	if err != nil {
		return nil, err
	}
	s := &Service{Service: d}
	for _, header := range slices.DeleteFunc(left, func(t model.Team) bool { return !t.Own }) {
		if err := s.record(ctx, header, model.StatusFailed, model.ReasonDaemonDied); err != nil {
			return nil, err
		}
	}
	s.lifetime, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	s.handleTools()
	return s, nil
}

// Close cancels all teams.
func (s *Service) Close() error {
	s.stop()
	s.supervising.Wait()
	return nil
}

// record stores a team's end.
func (s *Service) record(ctx context.Context, header model.Team, status model.Status, reason string) error {
	header.Status, header.Reason, header.EndedAt = status, reason, new(time.Now())
	return s.Store.Write(ctx, func(tx *store.Tx) { tx.PutTeam(header) })
}

func (s *Service) find(match func(*team) bool) *team {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.teams, match); i >= 0 {
		return s.teams[i]
	}
	return nil
}

// live returns a team that a person can join in.
func (s *Service) live(ctx context.Context, ref string) (*team, error) {
	header, err := s.Store.Team(ctx, ref)
	if err != nil {
		return nil, err
	}
	if t := s.find(func(t *team) bool { return t.teamID == header.ID }); t != nil {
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
	return t.add(ctx, req)
}

// Post puts a person's message in a team's mailbox.
func (s *Service) Post(ctx context.Context, ref string, req model.MessageRequest) (model.Message, error) {
	t, err := s.live(ctx, ref)
	if err != nil {
		return model.Message{}, err
	}
	return t.post(ctx, model.SenderPerson, req)
}

// Cancel ends a team, and returns when its workers are gone.
func (s *Service) Cancel(ctx context.Context, ref string) error {
	t, err := s.live(ctx, ref)
	if err != nil {
		return err
	}
	t.stop(errCancelled)
	select {
	case <-t.ended:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
