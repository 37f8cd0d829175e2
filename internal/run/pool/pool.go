// Package pool runs workers under limits: it queues, meters, retries and stops them.
//
// The live runs form trees of nodes, in memory and under one mutex, where
// limits are enforced as each event arrives. A method whose name ends in Locked
// needs that mutex held, and none lets go of it: slow work happens in
// goroutines, which take the mutex to report.
//
// A journal carries every change to the store, in order, without holding up
// the pool. An exported method that changes something returns once the change
// is stored. What has ended is only in the store.
package pool

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"covey/internal/config"
	"covey/internal/model"
	"covey/internal/policy/guard"
	"covey/internal/run/plan"
	"covey/internal/store"
	"covey/internal/store/journal"
)

// Config is what a pool works with.
type Config struct {
	Store *store.Store
	// Planner plans the next turn of a worker that has ended.
	Planner   plan.Planner
	Worktrees Worktrees
	Rules     *config.Rulebook
	// Env is git's environment where there is no worker's.
	Env model.Env
	// Handover, if any, is the work of the pool whose place this one takes. It waits for Continue.
	Handover *Handover
	Log      *slog.Logger
}

// Pool runs workers. It is safe for concurrent use.
type Pool struct {
	store     *store.Store
	planner   plan.Planner
	worktrees Worktrees
	rules     *config.Rulebook
	env       model.Env
	journal   *journal.Journal
	recovery  recovery
	// goroutines run the workers' attempts, the workflows' steps and the endings of both.
	goroutines sync.WaitGroup
	// linking is a semaphore that is held from reading a run back from the store until it is live. Take it before mu.
	linking chan struct{}
	// chores is held in part by each chore, and whole from a suspension on. suspension then ends.
	chores          *semaphore.Weighted
	suspension      context.Context
	beginSuspension context.CancelFunc

	mu    sync.Mutex
	nodes map[string]*node // the live runs, by id
	// waiting holds the nodes that have queued workers, the longest waiting first.
	waiting      []*node
	processes    int
	maxProcesses int
	// day is the limit that all runs share, and what they have spent of it.
	day   model.DailyGuard
	quota guard.Quota
	// claims holds those on worktrees, by their run's id.
	claims map[string]*Claim
	// startedPrograms has the program of each harness that last started a worker.
	startedPrograms map[string]plan.Program
	// isSuspended keeps processes from starting. isOnTrial says that the pool's work may yet go back to the one that handed it over.
	isSuspended, isOnTrial bool
	closed                 bool
	// changed, unless nil, is closed at the next change.
	changed chan struct{}
}

// Open fails the runs that an earlier pool left unfinished without handing them over, and returns a pool that the caller must Close.
func Open(ctx context.Context, config Config) (_ *Pool, err error) {
	p := &Pool{
		store: config.Store, planner: config.Planner, worktrees: config.Worktrees, rules: config.Rules, env: config.Env,
		linking: make(chan struct{}, 1), chores: semaphore.NewWeighted(allChores),
		nodes: map[string]*node{}, claims: map[string]*Claim{}, startedPrograms: map[string]plan.Program{},
		maxProcesses: model.DefaultMaxProcesses,
	}
	if config.Handover != nil {
		if err := p.takeOver(*config.Handover); err != nil {
			return nil, err
		}
	}
	p.recovery, err = recoverFromCrash(ctx, config, func(runID string) bool { return p.nodes[runID] != nil && !p.nodes[runID].run.IsWatched() })
	if err != nil {
		return nil, err
	}
	p.journal = journal.Start(config.Store, config.Log)
	p.suspension, p.beginSuspension = context.WithCancel(context.Background())
	return p, nil
}

// withLock makes a change under the mutex, and then starts the workers for which there is room.
func (p *Pool) withLock(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	p.dispatchLocked()
	if p.changed != nil {
		close(p.changed)
		p.changed = nil
	}
}

// SetMaxProcesses bounds the worker processes that run at once. It stops none.
func (p *Pool) SetMaxProcesses(limit int) {
	p.withLock(func() { p.maxProcesses = limit })
}

// Sync waits until the store has all that the pool has done so far.
func (p *Pool) Sync(ctx context.Context) error { return p.journal.Flush(ctx) }

// StoreOutage returns why the store lags behind the pool, or nil if it can be written.
func (p *Pool) StoreOutage() error { return p.journal.Outage() }

// Workers returns the number of workers that have not ended. A workflow between two steps counts as one, unless it is paused.
func (p *Pool) Workers() (count int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, n := range p.nodes {
		if n.worker != nil || n.workflow != nil && !n.hasLiveChildren() && !n.isPaused() {
			count++
		}
	}
	return count
}

// Drain makes the pool refuse new work and reports true, unless it has workers or a claimed worktree.
// A paused workflow is no obstacle, since it can be resumed.
func (p *Pool) Drain() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	isBusy := len(p.claims) > 0
	for _, n := range p.nodes {
		isBusy = isBusy || n.hasOwnWork() && !n.isPaused()
	}
	p.closed = p.closed || !isBusy
	return p.closed
}

// Stop cancels all workers and refuses new ones. It returns when they are gone and their ends are stored.
func (p *Pool) Stop() error {
	p.withLock(func() {
		p.closed = true
		if p.isOnTrial {
			p.forgetAllLocked()
		}
		for _, root := range p.rootsLocked() {
			p.stopTreeLocked(root, cancelled(model.ReasonDaemonStopped))
		}
	})
	return p.awaitEnd()
}

func (p *Pool) rootsLocked() []*node {
	return slices.DeleteFunc(slices.Collect(maps.Values(p.nodes)), func(n *node) bool { return n.parent != nil })
}

// awaitEnd returns when a closed pool's goroutines are gone, and all that they did is stored.
func (p *Pool) awaitEnd() error {
	// A start that is under way may yet add a goroutine.
	p.linking <- struct{}{}
	<-p.linking
	p.goroutines.Wait()
	<-p.recovery.done
	return p.journal.FlushAll(context.Background())
}

// Close stops the pool for good.
func (p *Pool) Close() error { return errors.Join(p.Stop(), p.journal.Close()) }

// Prune removes old trees from the store, while no run of one can be reopened.
func (p *Pool) Prune(ctx context.Context, req model.PruneRequest) (model.PruneReport, error) {
	if err := awaitAll(ctx, p.recovery.done); err != nil {
		return model.PruneReport{}, err
	}
	release, err := p.acquireLinking(ctx)
	if err != nil {
		return model.PruneReport{}, err
	}
	defer release()
	if err := p.journal.Flush(ctx); err != nil {
		return model.PruneReport{}, err
	}
	return p.store.Prune(ctx, req)
}
