// Package telemetry sends trees of runs to OpenTelemetry collectors, as traces.
//
// Spans are made from the store, so no work waits for a collector and nothing
// queues up for one but the ids of runs. A model call or a tool call is sent
// once, when it is complete. A run is sent each time that it ends, with the same id.
// What cannot be sent after a few attempts is lost, though Export can still send it.
package telemetry

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	tracepb "go.opentelemetry.io/proto/slim/otlp/trace/v1"

	"covey/internal/config"
	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/sys/wakeup"
	"covey/internal/text"
)

const (
	// debounce is how long the first change waits for others.
	debounce = 500 * time.Millisecond
	// maxSpanAge is the age at which a span is history. It bounds each sender's cache of sent spans.
	maxSpanAge = time.Hour
	// flushTimeout is how long the last spans have when the daemon stops.
	flushTimeout = 1500 * time.Millisecond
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
	store     Store
	index     Index
	harnesses []harness.Harness
	env       model.Env
	log       *slog.Logger

	stopFollowing, cancelRequests context.CancelFunc
	following, sending            sync.WaitGroup
	// requestCtx ends when requests are cancelled. closing is closed a little before.
	requestCtx context.Context
	closing    chan struct{}
	started    time.Time

	// settingsModTime is that of the settings file which watched was read from.
	// settingsCheckedAt is when that file was last checked.
	settingsModTime, settingsCheckedAt time.Time

	mu sync.Mutex
	// live holds the ids of the runs that have not ended.
	live map[string]bool
	// changes are waiting to be routed, by run id.
	changes map[string]change
	// callers has the subscriptions to each topmost run of covey's own.
	callers map[string][]subscription
	watched subscription
	senders map[string]*sender // by their destination's identity
	status  model.TelemetryStatus
	// failedCollector is the collector of the last failure.
	failedCollector string
}

// change is what has happened to a run since its spans were last made.
type change struct {
	// ended is the run as it last ended, which the store forgets if it is reopened.
	ended *model.Run
	// wasLive says that it has just ended, however long ago its last sign of life was.
	wasLive bool
	// attempts counts the failed attempts to send it.
	attempts int
}

func (c change) merge(next change) change {
	if next.ended == nil {
		return c
	}
	return change{ended: next.ended, wasLive: c.wasLive || next.wasLive}
}

// Start starts an exporter. It does not send what the store already holds.
func Start(ctx context.Context, c Config) (*Exporter, error) {
	e := &Exporter{
		store: c.Store, index: c.Index, harnesses: c.Harnesses, env: c.Env, log: c.Log,
		closing: make(chan struct{}), started: time.Now(), settingsCheckedAt: time.Now(),
		live: map[string]bool{}, changes: map[string]change{}, callers: map[string][]subscription{}, senders: map[string]*sender{},
	}
	seq, err := c.Store.Seq(ctx)
	if err != nil {
		return nil, fmt.Errorf("start traces: %w", err)
	}
	runs, err := c.Store.Runs(ctx, model.RunQuery{Host: model.LocalHost, Brief: true})
	if err != nil {
		return nil, fmt.Errorf("start traces: %w", err)
	}
	for _, run := range runs {
		if !run.Status.Ended() {
			e.live[run.ID] = true
		}
	}

	// Only Close ends these, so that the runs which end with the daemon are sent.
	e.requestCtx, e.cancelRequests = context.WithCancel(context.WithoutCancel(ctx))
	ctx, e.stopFollowing = context.WithCancel(e.requestCtx)
	changed := wakeup.New()
	e.following.Go(func() { e.routeChanges(changed) })
	e.following.Go(func() {
		defer close(changed)
		err := c.Store.Follow(ctx, seq, "", func(page []model.Event) error {
			e.observe(page)
			changed.Notify()
			return nil
		})
		if !errors.Is(err, context.Canceled) {
			e.recordFailure("", fmt.Errorf("traces have stopped: %w", err))
		}
	})
	return e, nil
}

// Close sends what is left, for at most flushTimeout.
func (e *Exporter) Close() error {
	defer e.cancelRequests()
	defer time.AfterFunc(flushTimeout, e.cancelRequests).Stop()
	e.stopFollowing()
	e.following.Wait()
	close(e.closing)
	e.sending.Wait()

	e.mu.Lock()
	defer e.mu.Unlock()
	for _, s := range e.senders {
		s.client.close()
	}
	return nil
}

// Status says how sending has gone.
func (e *Exporter) Status() model.TelemetryStatus {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.status
}

func (e *Exporter) observe(page []model.Event) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, event := range page {
		delete(e.live, event.Removed)
		if event.Run == nil || event.Run.IsRemote() { // each machine sends its own
			continue
		}
		run := *event.Run
		next := change{}
		if run.Status.Ended() {
			run.Result = text.Head(run.Result, maxTextBytes)
			// One that is found gone as the daemon starts has ended while it was away.
			isStale := time.Since(e.started) < livenessGrace && time.Since(endOf(run)) > maxSpanAge
			next = change{ended: &run, wasLive: e.live[run.ID] && !isStale}
			delete(e.live, run.ID)
		} else {
			e.live[run.ID] = true
		}
		if next.ended == nil || next.wasLive || time.Since(endOf(run)) < maxSpanAge {
			e.changes[run.ID] = e.changes[run.ID].merge(next)
		}
	}
}

// routeChanges routes each burst of changes, until changed is closed.
func (e *Exporter) routeChanges(changed <-chan struct{}) {
	sweep := time.NewTicker(maxSpanAge / 10)
	defer sweep.Stop()
	var due <-chan time.Time
	for {
		select {
		case _, open := <-changed:
			if !open {
				e.route()
				return
			}
			if due == nil {
				due = time.After(debounce)
			}
		case <-due:
			due = nil
			e.route()
		case <-sweep.C:
			e.evictExpired()
		}
	}
}

func (e *Exporter) settings(env model.Env) (config.Telemetry, error) {
	settings, err := config.Loader{Harnesses: e.harnesses}.Load(env, "")
	if err != nil {
		return config.Telemetry{}, err
	}
	return settings.Telemetry, nil
}

// send makes one request, and records its outcome in the status.
func (e *Exporter) send(ctx context.Context, c *client, spans []*tracepb.Span) error {
	if err := c.send(ctx, spans); err != nil {
		e.recordFailure(c.name(), err)
		return err
	}
	e.recordSuccess(c.name(), len(spans))
	return nil
}

// recordSuccess notes that a collector has accepted some spans.
func (e *Exporter) recordSuccess(collector string, spans int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.status.Spans += spans
	if last := e.status.LastFailure; last != nil && e.failedCollector == collector {
		e.status.LastFailure = &model.TraceFailure{Time: last.Time, Cause: last.Cause, Recovered: true}
	}
}

// recordFailure notes a failure, and logs it unless it repeats the last.
func (e *Exporter) recordFailure(collector string, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if last := e.status.LastFailure; last == nil || last.Recovered || last.Cause != err.Error() {
		e.log.Warn("spans were not sent", "error", err)
	}
	e.failedCollector = collector
	e.status.LastFailure = &model.TraceFailure{Time: time.Now().UTC(), Cause: err.Error()}
}
