// Package telemetry sends trees of runs to OpenTelemetry collectors, as traces.
//
// Spans are made from the store, so no work waits for a collector and nothing
// queues up for one but the ids of runs. A model call or a tool call is sent
// once, when it is whole. A run is sent each time that it ends, with the same id.
// What cannot be sent after a few tries is lost, though Export can still send it.
package telemetry

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"covey/internal/config"
	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/sys/wakeup"
	"covey/internal/text"
)

const (
	// pace is how long the first change waits for others.
	pace = 500 * time.Millisecond
	// horizon is the age at which a span is history. It bounds what is remembered of the spans that were sent.
	horizon = time.Hour
	// flushLimit is how long the last spans have when the daemon stops.
	flushLimit = 1500 * time.Millisecond
)

// Store is what the exporter reads of the store.
type Store interface {
	Seq(ctx context.Context) (int64, error)
	Follow(ctx context.Context, after int64, tree string, send func([]model.Event) error) error
	Runs(ctx context.Context, query model.RunQuery) ([]model.Run, error)
	Tree(ctx context.Context, id string) ([]model.Run, error)
	Lineage(ctx context.Context, id string) ([]model.Run, error)
	Traced(ctx context.Context, id string) (model.Traced, error)
}

// Index reads the harnesses' transcripts.
type Index interface {
	Sync(ctx context.Context) error
	Texts(ctx context.Context, runID string, want func(stepID string) bool) (map[string]model.StepText, error)
}

// Config is what an exporter works with.
type Config struct {
	Store     Store
	Index     Index
	Harnesses []harness.Harness
	// Env locates the settings for watched runs. Its other variables play no part.
	Env model.Env
	Log *slog.Logger
}

// Exporter follows a store until it is closed. It is safe for concurrent use.
type Exporter struct {
	Config
	stopFollowing, abandon context.CancelFunc
	following, sending     sync.WaitGroup
	// lifetime ends when requests are given up. closing is closed a little before.
	lifetime context.Context
	closing  chan struct{}
	started  time.Time

	// settingsTime is that of the file which watched was read from, and settingsSeen when that was last looked at.
	settingsTime, settingsSeen time.Time

	mu sync.Mutex
	// live has the runs that are, and changes those that have yet to be routed.
	live    map[string]bool
	changes map[string]change
	// callers has the subscriptions to each topmost run of covey's own.
	callers map[string][]subscription
	watched subscription
	senders map[string]*sender // by their destination's identity
	status  model.TelemetryStatus
	// failed is the collector of the last failure.
	failed string
}

// change is what has happened to a run since its spans were last made.
type change struct {
	// ended is the run as it last ended, which the store forgets if it is reopened.
	ended *model.Run
	// wasLive says that it has just ended, however long ago its last sign of life was.
	wasLive bool
	// tries counts the rounds in which a collector has failed to take it.
	tries int
}

func (c change) then(next change) change {
	if next.ended == nil {
		return c
	}
	return change{ended: next.ended, wasLive: c.wasLive || next.wasLive}
}

// Start starts an exporter, to which all that the store holds now is history.
func Start(ctx context.Context, c Config) (*Exporter, error) {
	e := &Exporter{
		Config: c, closing: make(chan struct{}), started: time.Now(), settingsSeen: time.Now(),
		live: map[string]bool{}, changes: map[string]change{}, callers: map[string][]subscription{}, senders: map[string]*sender{},
	}
	seq, err := c.Store.Seq(ctx)
	if err != nil {
		return nil, fmt.Errorf("start traces: %w", err)
	}
	runs, err := c.Store.Runs(ctx, model.RunQuery{Brief: true})
	if err != nil {
		return nil, fmt.Errorf("start traces: %w", err)
	}
	for _, run := range runs {
		if !run.Status.Ended() {
			e.live[run.ID] = true
		}
	}

	// Only Close ends these, so that the runs which end with the daemon are sent.
	e.lifetime, e.abandon = context.WithCancel(context.WithoutCancel(ctx))
	ctx, e.stopFollowing = context.WithCancel(e.lifetime)
	changed := wakeup.New()
	e.following.Go(func() { e.work(changed) })
	e.following.Go(func() {
		defer close(changed)
		err := c.Store.Follow(ctx, seq, "", func(page []model.Event) error {
			e.see(page)
			changed.Notify()
			return nil
		})
		if !errors.Is(err, context.Canceled) {
			e.fail("", fmt.Errorf("traces have stopped: %w", err))
		}
	})
	return e, nil
}

// Close sends what is left, for at most flushLimit.
func (e *Exporter) Close() error {
	defer e.abandon()
	defer time.AfterFunc(flushLimit, e.abandon).Stop()
	e.stopFollowing()
	e.following.Wait()
	close(e.closing)
	e.sending.Wait()
	return nil
}

// Status says how sending has gone.
func (e *Exporter) Status() model.TelemetryStatus {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.status
}

func (e *Exporter) see(page []model.Event) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, event := range page {
		delete(e.live, event.Removed)
		if event.Run == nil {
			continue
		}
		run, next := *event.Run, change{}
		if run.Status.Ended() {
			run.Result = text.Head(run.Result, mostText)
			// One that is found gone as the daemon starts has ended while it was away.
			isStale := time.Since(e.started) < doubt && time.Since(endOf(run)) > horizon
			next = change{ended: &run, wasLive: e.live[run.ID] && !isStale}
			delete(e.live, run.ID)
		} else {
			e.live[run.ID] = true
		}
		if next.ended == nil || next.wasLive || time.Since(endOf(run)) < horizon {
			e.changes[run.ID] = e.changes[run.ID].then(next)
		}
	}
}

// work routes each burst of changes, until changed is closed.
func (e *Exporter) work(changed <-chan struct{}) {
	sweep := time.NewTicker(horizon / 10)
	defer sweep.Stop()
	for due := (<-chan time.Time)(nil); ; {
		select {
		case _, open := <-changed:
			if !open {
				e.route()
				return
			}
			if due == nil {
				due = time.After(pace)
			}
		case <-due:
			due = nil
			e.route()
		case <-sweep.C:
			e.forget()
		}
	}
}

func (e *Exporter) settings(env model.Env) (config.Telemetry, error) {
	settings, err := config.Loader{Harnesses: e.Harnesses}.Load(env, "")
	if err != nil {
		return config.Telemetry{}, err
	}
	return settings.Telemetry, nil
}

// succeed notes that a collector has taken some spans.
func (e *Exporter) succeed(collector string, spans int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.status.Spans += spans
	if last := e.status.LastFailure; last != nil && e.failed == collector {
		e.status.LastFailure = &model.TraceFailure{Time: last.Time, Cause: last.Cause, Recovered: true}
	}
}

// fail notes a failure, and logs it unless it repeats the last.
func (e *Exporter) fail(collector string, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if last := e.status.LastFailure; last == nil || last.Recovered || last.Cause != err.Error() {
		e.Log.Warn("spans were not sent", "error", err)
	}
	e.failed, e.status.LastFailure = collector, &model.TraceFailure{Time: time.Now().UTC(), Cause: err.Error()}
}
