// Package notify tells the user when runs become blocked, run away, finish or fail,
// how teams get on, and when a quota runs low.
//
// Changes are debounced into one notification. A change is sent once, and only
// if it happens while the notifier runs and still holds after the debounce.
// A delivery that fails is logged and lost. A webhook gets each ask by itself, and a few more tries.
package notify

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"covey/internal/config"
	"covey/internal/model"
	"covey/internal/policy/quota"
	"covey/internal/text"
)

// debounce is how long the first change waits for others.
const debounce = time.Second

// recall is how long what has ended is remembered at least. It is well over the time for which a delivery can hold up events.
const recall = 3 * commandTimeout

// maxCopyDelay is the age from which a change on another machine is history. It leaves room for that machine's clock.
const maxCopyDelay = 2 * time.Minute

// Store is what the notifier reads of the store.
type Store interface {
	Seq(ctx context.Context) (int64, error)
	Follow(ctx context.Context, after int64, tree string, send func([]model.Event) error) error
	Runs(ctx context.Context, query model.RunQuery) ([]model.Run, error)
	Run(ctx context.Context, id string) (model.RunDetail, error)
	OpenAsks(ctx context.Context) ([]model.Ask, error)
	Projects(ctx context.Context) ([]string, error)
	Team(ctx context.Context, ref string) (model.Team, error)
	QuotaChanged() <-chan struct{}
	QuotaTracks(ctx context.Context) ([]quota.Track, error)
	HostQuotas(ctx context.Context) ([]model.Quota, error)
	TakeQuotaWarnings(ctx context.Context, since time.Time) ([]model.Quota, error)
}

// Notifier follows a store until it is closed.
type Notifier struct {
	store   Store
	env     model.Env
	loader  config.Loader
	log     *slog.Logger
	origin  func() string
	outbox  *outbox
	deliver func(ctx context.Context, env model.Env, command []string, n Notification) error

	stop context.CancelFunc
	wg   sync.WaitGroup

	started time.Time
	// horizon is the time before which what has ended is forgotten, and so is no news.
	horizon time.Time
	// statuses has the runs that are live, and covey's own that have ended since the horizon. endedAt has those too.
	statuses map[string]model.Status
	endedAt  map[string]time.Time
	// seenAlerts has the time of each run's alert.
	seenAlerts map[string]time.Time
	pending    []transition
	// pendingTeams have changed since the last flush. notifiedTasks has the time of each one's last change, by team and task.
	pendingTeams  []string
	notifiedTasks map[[2]string]time.Time
	pendingQuota  bool
	pendingAsks   bool
	// knownAsks were open at the last flush, or at the start.
	knownAsks []model.Ask
	// settings are the last that could be read.
	settings config.Notifications
}

// transition is a run's change of status, or its new alert.
type transition struct {
	kind  *kind
	runID string
	from  model.Status
}

// Config is what a notifier works with.
type Config struct {
	Store  Store
	Env    model.Env
	Loader config.Loader
	// Origin returns where links to the web UI lead, or nothing while that is not served.
	Origin func() string
	Log    *slog.Logger
}

// Start starts a notifier. It ignores what the store already holds.
func Start(ctx context.Context, c Config) (*Notifier, error) {
	n := newNotifier(c)
	return n, n.start(ctx)
}

func newNotifier(c Config) *Notifier {
	return &Notifier{store: c.Store, env: c.Env, loader: c.Loader, log: c.Log, origin: c.Origin, outbox: newOutbox(c.Log), deliver: deliver}
}

func (n *Notifier) start(ctx context.Context) error {
	n.started = time.Now()
	n.horizon = n.started
	n.statuses = map[string]model.Status{}
	n.endedAt = map[string]time.Time{}
	n.seenAlerts = map[string]time.Time{}
	n.settings = config.DefaultNotifications()
	n.notifiedTasks = map[[2]string]time.Time{}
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
	if n.knownAsks, err = n.store.OpenAsks(ctx); err != nil {
		return fmt.Errorf("start notifications: %w", err)
	}

	ctx, n.stop = context.WithCancel(ctx)
	events := make(chan []model.Event)
	newQuota := n.store.QuotaChanged()
	n.wg.Go(func() { n.outbox.drain(ctx) })
	n.wg.Go(func() { n.loop(ctx, events, newQuota) })
	n.wg.Go(func() {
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

// Close drops the changes that are pending.
func (n *Notifier) Close() error {
	n.stop()
	n.wg.Wait()
	return nil
}

func (n *Notifier) loop(ctx context.Context, events <-chan []model.Event, newQuota <-chan struct{}) {
	var due <-chan time.Time
	for {
		select {
		case page, open := <-events:
			if !open {
				return
			}
			for _, event := range page {
				if event.Run != nil {
					n.observe(*event.Run)
				}
				if event.Team != "" && !slices.Contains(n.pendingTeams, event.Team) {
					n.pendingTeams = append(n.pendingTeams, event.Team)
				}
				if event.Ask != nil && event.Ask.State == model.AskOpen {
					n.pendingAsks = true
				}
				delete(n.statuses, event.Removed)
				delete(n.seenAlerts, event.Removed)
			}
			if due == nil && (n.pendingAsks || len(n.pending)+len(n.pendingTeams) > 0) {
				due = time.After(debounce)
			}
			n.forgetEnded()
		case <-newQuota:
			newQuota = n.store.QuotaChanged()
			n.pendingQuota = n.isQuotaLow(ctx)
			if due == nil && n.pendingQuota {
				due = time.After(debounce)
			}
		case <-due:
			if err := n.flush(ctx); err != nil && ctx.Err() == nil {
				n.log.Warn("a notification was lost", "error", err)
			}
			due = nil
			n.pending = nil
			n.pendingTeams = nil
			n.pendingQuota = false
			n.pendingAsks = false
		}
	}
}

func (n *Notifier) observe(run model.Run) {
	from, known := n.statuses[run.ID]
	isOld := run.EndedAt != nil && (run.EndedAt.Before(n.started) || !known && !run.IsWatched() && run.EndedAt.Before(n.horizon))
	delete(n.endedAt, run.ID)
	if isOld || run.Status.Ended() && run.IsWatched() {
		delete(n.statuses, run.ID)
	} else {
		n.statuses[run.ID] = run.Status
		if run.Status.Ended() && run.EndedAt != nil {
			n.endedAt[run.ID] = *run.EndedAt
		}
	}
	isHistory := isOld || !known && run.UpdatedAt.Before(n.started)
	for _, k := range kinds {
		isNews := from != run.Status && !isHistory
		if k == alerted {
			isNews = n.hasNewAlert(run)
		}
		isNews = isNews && !isLate(k, run)
		isPending := func(tr transition) bool { return tr.kind == k && tr.runID == run.ID }
		if isNews && k.matches(from, run) && !slices.ContainsFunc(n.pending, isPending) {
			n.pending = append(n.pending, transition{k, run.ID, from})
		}
	}
}

// isLate reports whether a copy's change has come with a first copy or a catch-up, long after it happened. What is blocked still waits.
func isLate(k *kind, run model.Run) bool {
	happened := run.StatusSince
	if k == alerted {
		happened = run.Alert.Time
	}
	return run.IsRemote() && k != blocked && time.Since(happened) > maxCopyDelay
}

// forgetEnded moves the horizon up, now and then.
func (n *Notifier) forgetEnded() {
	horizon := time.Now().Add(-recall)
	if horizon.Sub(n.horizon) < debounce {
		return
	}
	n.horizon = horizon
	for id, at := range n.endedAt {
		if at.Before(horizon) {
			delete(n.statuses, id)
			delete(n.endedAt, id)
		}
	}
	maps.DeleteFunc(n.notifiedTasks, func(_ [2]string, at time.Time) bool { return at.Before(horizon) })
}

// flush delivers the pending changes as one notification.
func (n *Notifier) flush(ctx context.Context) error {
	if settings, err := n.loader.Load(n.env, ""); err == nil {
		n.settings = settings.Notifications
	} else {
		n.log.Warn("notifications keep their earlier settings", "error", err)
	}
	open, err := n.store.OpenAsks(ctx)
	if err != nil {
		return err
	}
	n.postAsks(ctx, open)
	asks := n.asksByRoot(ctx, open)
	var changes []Change
	beyondRuns := map[*kind][]Change{taskDone: n.tasksDone(ctx), quotaLow: n.quotaWarnings(ctx)}
	for _, k := range kinds {
		if k.enabled(n.settings) {
			changes = append(changes, beyondRuns[k]...)
		}
		for _, tr := range n.pending {
			if tr.kind != k || !k.enabled(n.settings) {
				continue
			}
			run, err := n.store.Run(ctx, tr.runID) // it may have been removed
			if err == nil && k.matches(tr.from, run.Run) && !n.isImplied(tr, run) {
				changes = append(changes, k.change(run.Run, asks[run.ID]))
			}
		}
	}
	if len(changes) == 0 {
		return nil
	}
	n.nameProjects(ctx, changes)
	n.postChanges(changes)
	return n.deliver(ctx, n.env, n.settings.Command, compose(changes, n.origin()))
}

// nameProjects tells the changes' projects from all others.
func (n *Notifier) nameProjects(ctx context.Context, changes []Change) {
	if len(changes) == 0 {
		return
	}
	projects, _ := n.store.Projects(ctx) // without them, each has the name of its folder
	names := text.FolderNames(projects)
	for i, change := range changes {
		changes[i].projectName = names[change.Project]
	}
}

// isImplied reports whether the same change is pending for one of a run's
// children. A batch fails with its last worker, and the worker says why.
func (n *Notifier) isImplied(tr transition, run model.RunDetail) bool {
	return slices.ContainsFunc(n.pending, func(other transition) bool {
		return other.kind == tr.kind && slices.ContainsFunc(run.Children, func(child model.Run) bool {
			return child.ID == other.runID && tr.kind.matches(other.from, child)
		})
	})
}

// asksByRoot names the oldest open ask of each tree.
func (n *Notifier) asksByRoot(ctx context.Context, asks []model.Ask) map[string]string {
	byRoot := map[string]string{}
	for _, ask := range slices.Backward(asks) {
		if run, err := n.store.Run(ctx, ask.RunID); err == nil && len(run.Ancestors) > 0 {
			byRoot[run.Ancestors[0].ID] = ask.Reason() + " (" + safeLine(run.Name(), 40) + ")"
		} else {
			byRoot[ask.RunID] = ask.Reason()
		}
	}
	return byRoot
}
