// Package gate holds watched sessions to their guards. A session's hooks or
// plugin bring it to a checkpoint before each model call and tool call, and
// the gate lets it go on, holds it, refuses it a subagent or stops it.
//
// Every ruling is made in memory, under one mutex. What the gate has to read for
// it, it reads outside that mutex, and a journal carries its changes to the store.
package gate

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/policy/guard"
	"covey/internal/store"
	"covey/internal/store/journal"
)

// Config is what a gate works with.
type Config struct {
	Store     *store.Store
	Harnesses []harness.Harness
	// Env names the settings that have daily_cost and max_quota, which hold for the whole machine.
	Env model.Env
	// LimitWorkers is told of the day's limit, which is zero unless it is to stop workers.
	LimitWorkers func(model.DailyGuard)
	// LimitQuota is told of max_quota, with the latest readings.
	LimitQuota func(guard.Quota)
	Log        *slog.Logger
}

// Gate is safe for concurrent use.
type Gate struct {
	config  Config
	journal *journal.Journal
	stop    context.CancelFunc
	stopped chan struct{}
	machine machine
	// startedAt is the time from which every checkpoint has been seen.
	startedAt time.Time

	mu       sync.Mutex
	sessions map[string]*session // by the id of the root's run
	day      guard.Day
	quota    guard.Quota
	// reached are the quota's windows that left no room when the held calls were last ruled on.
	reached []model.QuotaReading
	// fallback is the machine's guard as it was last read, for sessions whose own settings cannot be.
	fallback model.Guard
	// changed is closed, and replaced, when a held call may have to be ruled on anew.
	changed chan struct{}
}

// Start starts a gate, which the caller must Close.
func Start(ctx context.Context, config Config) (*Gate, error) {
	day, err := config.Store.Guard(ctx, "")
	if err != nil {
		return nil, err
	}
	quota, err := config.Store.Guard(ctx, quotaRecord)
	if err != nil {
		return nil, err
	}
	g := &Gate{
		config: config, journal: journal.Start(config.Store, config.Log), stopped: make(chan struct{}), startedAt: time.Now(),
		sessions: map[string]*session{}, day: guard.Day{Record: day}, quota: guard.Quota{Record: quota}, changed: make(chan struct{}),
	}
	config.LimitQuota(g.quota)
	g.RefreshDay(ctx)
	ctx, g.stop = context.WithCancel(context.WithoutCancel(ctx))
	go g.keepUp(ctx)
	return g, nil
}

// Close stops the gate, and stores what is left.
func (g *Gate) Close() error {
	g.stop()
	<-g.stopped
	return g.journal.Close()
}

// Pass takes a conversation through a checkpoint, given the environment of its hook. If the stage waits,
// it calls send with the clearance, and after a hold with the one that ends it, unless ctx ends first.
func (g *Gate) Pass(ctx context.Context, harnessName string, env model.Env, at model.Checkpoint, send func(model.Clearance)) {
	// What a checkpoint says counts even if its hook has hung up, as one that does not wait has.
	reading := context.WithoutCancel(ctx)
	s := g.sessionOf(reading, harnessName, store.WatchedID(harnessName, at.SessionID))
	g.followSettings(reading, s, env, at.Cwd)

	arrival := guard.Arrival{Stage: at.Stage, Run: s.id, Turn: at.Turn, Results: at.Results, CanHold: at.MaxHold > 0}
	if at.Child != "" {
		arrival.Run = store.WatchedID(harnessName, at.Child)
	}
	if at.Parent != "" {
		arrival.Parent = store.WatchedID(harnessName, at.Parent)
	}
	if source, ok := harness.Find[harness.CallSource](g.config.Harnesses, harnessName); ok {
		at.Calls = append(at.Calls, source.ParseCalls(at.Events)...)
	}
	g.arrive(s, arrival, at)
	g.catchUp(reading, s, arrival, at)
	if at.Stage.Waits() && ctx.Err() == nil { // or it has gone on, and a ruling would only mislead
		g.clear(ctx, s, arrival, time.Duration(at.MaxHold), send)
	}
}

func (g *Gate) arrive(s *session, arrival guard.Arrival, at model.Checkpoint) {
	g.mu.Lock()
	defer g.mu.Unlock()
	now := time.Now()
	s.noteCheckpoint(at, now)
	s.tree.Arrive(arrival, now)
	g.countLocked(s, at.Calls)
	g.saveLocked(s)
}

// countLocked counts reports of calls under the ids that the store gives them, so that they meet those that it has.
func (g *Gate) countLocked(s *session, reports []model.Call) {
	if !s.tree.IsMetered() {
		return
	}
	for i := range reports {
		reports[i].ID = store.CallStepID(reports[i].ID)
	}
	s.tree.Count(reports, g.config.Store.Prices())
}

// Halt has a session with all its subagents, or one subagent with those below it, stop at the next checkpoint.
// A session stays halted until a person's next prompt. Halt reports whether the run is known to come by the gate.
func (g *Gate) Halt(runID, reason string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, s := range g.sessions {
		if s.tree.Has(runID) && !s.seenAt.IsZero() {
			s.tree.Halt(runID, reason)
			g.announceLocked()
			return true
		}
	}
	return false
}

// Sign returns what the gate says of a session: blocked while it is held, or idle with the reason that its turn was stopped for.
func (g *Gate) Sign(runID string) model.Sign {
	g.mu.Lock()
	defer g.mu.Unlock()
	switch s := g.sessions[runID]; {
	case s == nil:
	case s.hold != nil:
		return model.Sign{Source: model.SourceGuard, Status: model.StatusBlocked, Reason: s.hold.ask.Reason(), Time: s.hold.ask.CreatedAt}
	case s.tree.Stopped() != "":
		return model.Sign{Source: model.SourceGuard, Status: model.StatusIdle, Reason: "stopped by its guard: " + s.tree.Stopped(), Time: s.seenAt}
	}
	return model.Sign{}
}

// announceLocked has the held calls ruled on again.
func (g *Gate) announceLocked() {
	close(g.changed)
	g.changed = make(chan struct{})
}

func (g *Gate) audit(action model.Action, runID, detail string) {
	entry := model.AuditEntry{Time: time.Now(), Action: action, RunID: runID, Detail: detail}
	g.journal.Add(func(tx *store.Tx) { tx.Audit(entry) })
}

// warn logs an error of the store, which leaves the gate to go by what it has.
func (g *Gate) warn(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil && !model.IsNotFound(err) {
		g.config.Log.Warn("a guard may count too little", "error", err)
	}
}
