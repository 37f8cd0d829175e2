// Package monitor keeps the status and the asks of watched runs in the store
// true to the evidence, and carries answers, messages and interruptions to them.
//
// It works in two steps. A scan reads the machine's processes, registries and
// panes, on a timer and soon after any news. A reconciliation judges each run
// by the last scan, its hooks and its transcript, and stores what has changed.
// It follows every scan, hook and change to the store.
//
// One goroutine, the loop, does both and owns all state.
package monitor

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fsnotify/fsnotify"

	"covey/internal/config"
	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/policy/ask"
	"covey/internal/store"
	"covey/internal/watch/probe"
)

const (
	// busyInterval is the time between scans while a run works or waits, and idleInterval while none does.
	busyInterval = time.Second
	idleInterval = 2500 * time.Millisecond
	// redrawDelay is the time from news to the scan for it, by when a dialog is drawn.
	redrawDelay = 250 * time.Millisecond
	// debounce lets a burst of changes to the store or a registry gather.
	debounce = 50 * time.Millisecond
)

// Config is what a monitor works with.
type Config struct {
	Store     *store.Store
	Harnesses []harness.Harness
	Rules     *config.Rulebook
	// Env is where to find tmux and the user's settings.
	Env model.Env
	// ClientEnvs returns the environments that locate clients' harness folders and tmux servers.
	ClientEnvs func() []model.Env
	// Sync waits until the store covers the transcripts on disk.
	Sync func(context.Context) error
	// GuardSign, unless nil, returns what a session's guard says of it, which may be nothing.
	GuardSign func(runID string) model.Sign
	// Halt, unless nil, has a run stop at its next checkpoint, with all below it, and reports whether it comes to checkpoints.
	Halt func(runID, reason string) bool
	Log  *slog.Logger
}

// Monitor watches over the runs that covey did not start. It is safe for concurrent use.
type Monitor struct {
	config   Config
	requests chan func(context.Context)
	stop     context.CancelFunc
	stopped  chan struct{}
	// answerMu lets one answer, message or interruption at the keys at a time, so that no pane gets two.
	answerMu sync.Mutex
	// answering is the id of the ask that a person's answer is on its way to, and ruledAt is when a rule last gave one.
	answering atomic.Pointer[string]
	ruledAt   atomic.Pointer[time.Time]
	// interrupting has the ids of the runs whose turn covey is ending, and so whose dialog it closes.
	interrupting sync.Map
	// background runs the work that neither the loop nor a hook may wait for, until lifetime ends.
	background sync.WaitGroup
	lifetime   context.Context

	// The loop owns the rest.
	registryWatcher *fsnotify.Watcher // nil if the system grants none
	scanner         probe.Scanner
	snapshot        *probe.Snapshot
	nextScan        time.Time
	// startedAt is when the monitor started, and scannedAt when the last scan did.
	startedAt, scannedAt time.Time
	// storeMatches holds the sessions that the store suggests for processes that no registry lists.
	storeMatches map[*probe.Process]harness.Ref
	teammates    []store.Teammate
	states       map[string]*runState   // by run id
	asks         map[string]*trackedAsk // by run id
	// unsavedAnswers have reached their runs, and the next reconciliation stores them.
	unsavedAnswers []ask.Change
	lastWarning    string
}

// Start starts a monitor, which the caller must Close. Asks that an earlier
// daemon left open must have been withdrawn: it raises anew those that still wait.
func Start(ctx context.Context, config Config) *Monitor {
	m := &Monitor{
		config:    config,
		startedAt: time.Now(),
		requests:  make(chan func(context.Context)),
		stopped:   make(chan struct{}),
		scanner:   probe.Scanner{Harnesses: config.Harnesses, Env: config.Env, Quick: true},
		snapshot:  new(probe.Snapshot),
		states:    map[string]*runState{},
		asks:      map[string]*trackedAsk{},
	}
	m.registryWatcher, _ = fsnotify.NewWatcher() // without one, news waits for the next scan
	ctx, m.stop = context.WithCancel(context.WithoutCancel(ctx))
	m.lifetime = ctx
	go m.loop(ctx)
	return m
}

// Close stops the monitor, and lets go of the hooks that wait.
func (m *Monitor) Close() error {
	m.stop()
	<-m.stopped
	m.background.Wait()
	if m.registryWatcher == nil {
		return nil
	}
	return m.registryWatcher.Close()
}

// Refresh returns when the store covers what is alive now.
func (m *Monitor) Refresh(ctx context.Context) error {
	return m.inLoop(ctx, func(ctx context.Context) error {
		m.refresh(ctx)
		return nil
	})
}

// WatchesAny reports whether one of some processes is a watched run's.
func (m *Monitor) WatchesAny(ctx context.Context, pids []int) bool {
	var watched []int
	_ = m.inLoop(ctx, func(ctx context.Context) error { // a monitor that has stopped takes no answers
		m.scan(ctx)
		for _, s := range m.liveSessions() {
			watched = append(watched, s.pid)
		}
		watched = append(watched, m.snapshot.Servers...) // their sessions' commands descend from no pane
		for _, process := range m.snapshot.Processes {
			if process.Program.Team != "" { // a teammate may have no run yet
				watched = append(watched, process.Info.PID)
			}
		}
		return nil
	})
	return slices.ContainsFunc(pids, func(pid int) bool { return slices.Contains(watched, pid) })
}

// inLoop has the loop run an action, and waits for it.
func (m *Monitor) inLoop(ctx context.Context, action func(context.Context) error) error {
	result := make(chan error, 1)
	select {
	case m.requests <- func(ctx context.Context) { result <- action(ctx) }:
		return <-result
	case <-m.stopped:
		return model.ErrStopping()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// inBackground starts some work, which Close waits for.
func (m *Monitor) inBackground(work func(context.Context) error) {
	m.background.Go(func() {
		if err := work(m.lifetime); err != nil && m.lifetime.Err() == nil {
			m.config.Log.Warn("an answer by rule may be missing from the audit log", "error", err)
		}
	})
}

func (m *Monitor) loop(ctx context.Context) {
	defer close(m.stopped)
	var registryEvents <-chan fsnotify.Event
	var registryErrors <-chan error
	if m.registryWatcher != nil {
		registryEvents, registryErrors = m.registryWatcher.Events, m.registryWatcher.Errors
	}
	storeChanged := m.config.Store.Changed()
	var reconcileDue <-chan time.Time
	for {
		select {
		case request := <-m.requests:
			request(ctx)
		case <-time.After(time.Until(m.nextScan)):
			m.refresh(ctx)
		case <-storeChanged:
			storeChanged = nil
			reconcileDue = time.After(debounce)
		case <-reconcileDue:
			storeChanged = m.config.Store.Changed()
			m.warn(ctx, m.reconcile(ctx))
		case <-registryEvents:
			m.scanWithin(debounce)
		case <-registryErrors:
		case <-ctx.Done():
			return
		}
	}
}

func (m *Monitor) refresh(ctx context.Context) {
	m.scan(ctx)
	m.warn(ctx, m.reconcile(ctx))
}

// scanWithin brings the next scan forward.
func (m *Monitor) scanWithin(delay time.Duration) {
	if soon := time.Now().Add(delay); soon.Before(m.nextScan) {
		m.nextScan = soon
	}
}

func (m *Monitor) scan(ctx context.Context) {
	envs := m.config.ClientEnvs()
	m.watchRegistries(envs)
	m.scannedAt = time.Now()
	snapshot, err := m.scanner.Scan(ctx, envs)
	m.warn(ctx, err)
	m.snapshot = snapshot
	m.nextScan = time.Now().Add(idleInterval)
	m.dropStaleHooks()
	m.warn(ctx, m.matchByStore(ctx))
}

func (m *Monitor) watchRegistries(envs []model.Env) {
	if m.registryWatcher == nil {
		return
	}
	watched := m.registryWatcher.WatchList()
	for _, registry := range harness.All[harness.Registry](m.config.Harnesses) {
		for _, env := range envs {
			for _, dir := range registry.RegistryFolders(env) {
				if !slices.Contains(watched, dir) {
					_ = m.registryWatcher.Add(dir) // one that is yet to come is tried at the next scan
				}
			}
		}
	}
}

// warn logs an error, unless it only repeats the last.
func (m *Monitor) warn(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil && err.Error() != m.lastWarning {
		m.lastWarning = err.Error()
		m.config.Log.Warn("live status may be incomplete", "error", err)
	}
}
