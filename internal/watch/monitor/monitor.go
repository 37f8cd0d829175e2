// Package monitor keeps the status and the asks of watched runs in the store
// true to the evidence, and carries a person's answers to them.
//
// It looks at the machine on a timer and soon after any news. Between looks, a
// hook or a transcript is judged at once, beside what the last look found.
package monitor

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/store"
	"covey/internal/watch/probe"
)

const (
	// The time between looks: while an agent works or waits, and while none does.
	busyPause, calmPause = time.Second, 2500 * time.Millisecond
	// newsPause is the time from news to the look at it, by when a dialog is drawn.
	newsPause = 250 * time.Millisecond
	// storePause is the least time between judgements that the store's changes cause.
	storePause = 50 * time.Millisecond
)

// Config is what a monitor works with.
type Config struct {
	Store     *store.Store
	Harnesses []harness.Harness
	// Env is where to find tmux.
	Env model.Env
	// ClientEnvs returns where clients have said that their harnesses and tmux servers are.
	ClientEnvs func() []model.Env
	// Sync waits until the store covers the transcripts on disk.
	Sync func(context.Context) error
	Log  *slog.Logger
}

// Monitor watches over the runs that covey did not start. It is safe for concurrent use.
type Monitor struct {
	Config
	requests chan func(context.Context)
	stop     context.CancelFunc
	stopped  chan struct{}
	// answering lets one answer through at a time, so that no dialog gets keys twice.
	answering sync.Mutex

	// The rest is the loop's own.
	registries *fsnotify.Watcher // nil if the system grants none
	scanner    probe.Scanner
	snapshot   *probe.Snapshot
	// ties holds the sessions that the store suggests for agents that no registry shows.
	ties        map[*probe.Agent]harness.Ref
	teammates   []store.Teammate
	memories    map[string]*memory  // by run id
	asks        map[string]*openAsk // by run id
	nextLook    time.Time
	lastWarning string
}

// Start starts a monitor, which the caller must Close.
func Start(ctx context.Context, config Config) *Monitor {
	m := &Monitor{
		Config: config, requests: make(chan func(context.Context)), stopped: make(chan struct{}),
		scanner:  probe.Scanner{Harnesses: config.Harnesses, Env: config.Env, Thrifty: true},
		snapshot: new(probe.Snapshot), memories: map[string]*memory{}, asks: map[string]*openAsk{},
	}
	m.registries, _ = fsnotify.NewWatcher() // without one, news waits for the next look
	ctx, m.stop = context.WithCancel(context.WithoutCancel(ctx))
	go m.run(ctx)
	return m
}

// Close stops the monitor, and lets go of the hooks that wait.
func (m *Monitor) Close() error {
	m.stop()
	<-m.stopped
	if m.registries == nil {
		return nil
	}
	return m.registries.Close()
}

// Refresh returns when the store covers what is alive now.
func (m *Monitor) Refresh(ctx context.Context) error {
	return m.do(ctx, func(ctx context.Context) {
		m.look(ctx)
		m.judge(ctx)
	})
}

// do runs an action in the loop, and waits for it.
func (m *Monitor) do(ctx context.Context, action func(context.Context)) error {
	done := make(chan struct{})
	select {
	case m.requests <- func(ctx context.Context) { defer close(done); action(ctx) }:
		<-done
		return nil
	case <-m.stopped:
		return model.ErrStopping()
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (m *Monitor) run(ctx context.Context) {
	defer close(m.stopped)
	m.warn(ctx, m.withdrawLeftovers(ctx))
	var registryNews <-chan fsnotify.Event
	var registryErrors <-chan error
	if m.registries != nil {
		registryNews, registryErrors = m.registries.Events, m.registries.Errors
	}
	var judgeDue <-chan time.Time
	for changed := m.Store.Changed(); ; {
		select {
		case action := <-m.requests:
			action(ctx)
		case <-time.After(time.Until(m.nextLook)):
			m.look(ctx)
			m.judge(ctx)
		case <-changed:
			changed, judgeDue = nil, time.After(storePause)
		case <-judgeDue:
			changed = m.Store.Changed()
			m.judge(ctx)
		case <-registryNews:
			m.lookWithin(storePause)
		case <-registryErrors:
		case <-ctx.Done():
			return
		}
	}
}

func (m *Monitor) lookWithin(pause time.Duration) {
	if soon := time.Now().Add(pause); soon.Before(m.nextLook) {
		m.nextLook = soon
	}
}

func (m *Monitor) look(ctx context.Context) {
	places := m.ClientEnvs()
	m.watchRegistries(places)
	snapshot, err := m.scanner.Scan(ctx, places)
	m.warn(ctx, err)
	m.snapshot, m.nextLook = snapshot, time.Now().Add(calmPause)
	m.forgetDead()
	m.warn(ctx, m.tieByStore(ctx))
}

func (m *Monitor) watchRegistries(places []model.Env) {
	if m.registries == nil {
		return
	}
	watched := m.registries.WatchList()
	for _, h := range m.Harnesses {
		registry, ok := h.(harness.Registry)
		if !ok {
			continue
		}
		for _, place := range places {
			for _, dir := range registry.RegistryFolders(place) {
				if !slices.Contains(watched, dir) {
					_ = m.registries.Add(dir) // one that is yet to come is tried at the next look
				}
			}
		}
	}
}

// warn logs an error, unless it only repeats the last.
func (m *Monitor) warn(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil && err.Error() != m.lastWarning {
		m.lastWarning = err.Error()
		m.Log.Warn("live status may be incomplete", "error", err)
	}
}

// Contains reports whether a process descends from a watched run's.
func (m *Monitor) WatchesAny(ctx context.Context, ancestors []int) (contains bool) {
	_ = m.do(ctx, func(ctx context.Context) { // a monitor that has stopped takes no answers
		m.look(ctx)
		for _, p := range m.presences() {
			contains = contains || slices.Contains(ancestors, p.pid)
		}
		for _, agent := range m.snapshot.Agents { // a teammate may have no run yet
			contains = contains || agent.Team != "" && slices.Contains(ancestors, agent.Process.PID)
		}
	})
	return contains
}
