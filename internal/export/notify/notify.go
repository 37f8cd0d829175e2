// Package notify tells the user when runs become blocked, finish or fail,
// and how teams get on.
//
// A change is told once, and only if it happens while the notifier runs and
// still holds at the end of its burst. A delivery that fails is logged and lost.
package notify

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"covey/internal/config"
	"covey/internal/model"
)

// burst is how long the first change waits for others.
const burst = time.Second

// Store is what the notifier reads of the store.
type Store interface {
	Seq(ctx context.Context) (int64, error)
	Follow(ctx context.Context, after int64, tree string, send func([]model.Event) error) error
	Runs(ctx context.Context, query model.RunQuery) ([]model.Run, error)
	Run(ctx context.Context, id string) (model.RunDetail, error)
	OpenAsks(ctx context.Context) ([]model.Ask, error)
	Team(ctx context.Context, ref string) (model.Team, error)
}

// Notifier follows a store until it is closed.
type Notifier struct {
	store   Store
	env     model.Env
	loader  config.Loader
	log     *slog.Logger
	deliver func(ctx context.Context, env model.Env, command []string, n Notification) error

	stop    context.CancelFunc
	working sync.WaitGroup

	started time.Time
	// statuses has the runs that are live, and covey's own that have ended since the start.
	statuses map[string]model.Status
	pending  []move
	// pendingTeams have changed in this burst. toldTasks is by team and task.
	pendingTeams []string
	toldTasks    map[[2]string]bool
	// settings are the last that could be read.
	settings config.Notifications
}

// move is a run's leaving a status.
type move struct {
	kind  *kind
	runID string
	from  model.Status
}

// Start starts a notifier, to which all that the store holds now is history.
func Start(ctx context.Context, s Store, env model.Env, loader config.Loader, log *slog.Logger) (*Notifier, error) {
	n := &Notifier{store: s, env: env, loader: loader, log: log, deliver: deliver}
	return n, n.start(ctx)
}

func (n *Notifier) start(ctx context.Context) error {
	n.started, n.statuses, n.settings = time.Now(), map[string]model.Status{}, config.DefaultNotifications()
	n.toldTasks = map[[2]string]bool{}
	seq, err := n.store.Seq(ctx)
	if err != nil {
		return fmt.Errorf("start notifications: %w", err)
	}
	live, err := n.store.Runs(ctx, model.RunQuery{})
	if err != nil {
		return fmt.Errorf("start notifications: %w", err)
	}
	for _, run := range live {
		n.statuses[run.ID] = run.Status
	}

	ctx, n.stop = context.WithCancel(ctx)
	events := make(chan []model.Event)
	n.working.Go(func() { n.work(ctx, events) })
	n.working.Go(func() {
		defer close(events)
		err := n.store.Follow(ctx, seq, "", func(page []model.Event) error {
			events <- page
			return ctx.Err()
		})
		if !errors.Is(err, context.Canceled) {
			n.log.Error("notifications have stopped", "error", err)
		}
	})
	return nil
}

// Close drops the burst that is under way.
func (n *Notifier) Close() error {
	n.stop()
	n.working.Wait()
	return nil
}

func (n *Notifier) work(ctx context.Context, events <-chan []model.Event) {
	var due <-chan time.Time
	for {
		select {
		case page, open := <-events:
			if !open {
				return
			}
			for _, event := range page {
				if event.Run != nil {
					n.see(*event.Run)
				}
				if event.Team != "" && !slices.Contains(n.pendingTeams, event.Team) {
					n.pendingTeams = append(n.pendingTeams, event.Team)
				}
				delete(n.statuses, event.Removed)
			}
			if due == nil && len(n.pending)+len(n.pendingTeams) > 0 {
				due = time.After(burst)
			}
		case <-due:
			if err := n.tell(ctx); err != nil && ctx.Err() == nil {
				n.log.Warn("a notification was lost", "error", err)
			}
			due, n.pending, n.pendingTeams = nil, nil, nil
		}
	}
}

func (n *Notifier) see(run model.Run) {
	from, known := n.statuses[run.ID]
	isOld := run.EndedAt != nil && run.EndedAt.Before(n.started)
	if isOld || run.Status.Ended() && run.IsWatched() {
		delete(n.statuses, run.ID)
	} else {
		n.statuses[run.ID] = run.Status
	}
	if from == run.Status || isOld || !known && run.UpdatedAt.Before(n.started) {
		return
	}
	for _, k := range kinds {
		isPending := func(m move) bool { return m.kind == k && m.runID == run.ID }
		if k.is(from, run) && !slices.ContainsFunc(n.pending, isPending) {
			n.pending = append(n.pending, move{k, run.ID, from})
		}
	}
}

// tell delivers the burst.
func (n *Notifier) tell(ctx context.Context) error {
	if settings, err := n.loader.Load(n.env, ""); err == nil {
		n.settings = settings.Notifications
	} else {
		n.log.Warn("notifications keep their earlier settings", "error", err)
	}
	asks, err := n.asksByRoot(ctx)
	if err != nil {
		return err
	}
	var changes []Change
	done := n.tasksDone(ctx)
	for _, k := range kinds {
		if k == taskDone && k.wanted(n.settings) {
			changes = append(changes, done...)
		}
		for _, m := range n.pending {
			if m.kind != k || !k.wanted(n.settings) {
				continue
			}
			run, err := n.store.Run(ctx, m.runID) // it may have been removed
			if err == nil && k.is(m.from, run.Run) && !n.isImplied(m, run) {
				changes = append(changes, k.change(run.Run, asks[run.ID]))
			}
		}
	}
	if len(changes) == 0 {
		return nil
	}
	return n.deliver(ctx, n.env, n.settings.Command, compose(changes))
}

// isImplied reports whether the burst has the same news of one of a run's
// children. A batch fails with its last worker, and the worker says why.
func (n *Notifier) isImplied(m move, run model.RunDetail) bool {
	return slices.ContainsFunc(n.pending, func(other move) bool {
		return other.kind == m.kind && slices.ContainsFunc(run.Children, func(child model.Run) bool {
			return child.ID == other.runID && m.kind.is(other.from, child)
		})
	})
}

// asksByRoot names the oldest open ask of each tree.
func (n *Notifier) asksByRoot(ctx context.Context) (map[string]string, error) {
	asks, err := n.store.OpenAsks(ctx)
	byRoot := map[string]string{}
	for _, ask := range slices.Backward(asks) {
		if run, err := n.store.Run(ctx, ask.RunID); err == nil && len(run.Ancestors) > 0 {
			byRoot[run.Ancestors[0].ID] = ask.Reason() + " (" + line(run.Name(), 40) + ")"
		} else {
			byRoot[ask.RunID] = ask.Reason()
		}
	}
	return byRoot, err
}
