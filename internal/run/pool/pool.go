// Package pool runs workers under limits: it queues, meters, retries and stops them.
//
// What is live is held in memory under one lock, where limits are enforced as
// each event arrives. A journal carries every change to the store, in order,
// without holding that up. A method that changes something returns once the
// change is stored. What has ended is only in the store.
package pool

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/store"
)

// Pool runs workers. It is safe for concurrent use.
type Pool struct {
	// Tracer may be set before the first worker is started.
	Tracer Tracer

	store     *store.Store
	harnesses []harness.Harness
	worktrees Worktrees
	journal   *journal
	working   sync.WaitGroup
	// reopening is held while an ended worker or group is read back from the store. Take it before mu.
	reopening sync.Mutex

	mu           sync.Mutex
	groups       []*group // the live ones, the oldest first
	workers      map[string]*worker
	processes    int
	maxProcesses int
	closed       bool
}

// Open fails the runs that an earlier pool left unfinished, and returns a pool
// that the caller must Close.
func Open(ctx context.Context, s *store.Store, harnesses []harness.Harness, worktrees Worktrees, log *slog.Logger) (*Pool, error) {
	if err := failInterrupted(ctx, s, worktrees); err != nil {
		return nil, err
	}
	return &Pool{
		store: s, harnesses: harnesses, worktrees: worktrees, journal: startJournal(s, log),
		workers: map[string]*worker{}, maxProcesses: model.DefaultMaxProcesses,
	}, nil
}

// Workers returns the number of workers that have not ended. A workflow between two steps counts as one.
func (p *Pool) Workers() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.liveWorkers()
}

func (p *Pool) liveWorkers() int {
	count := len(p.workers)
	for _, g := range p.groups {
		if g.flow != nil && len(g.active)+len(g.queue) == 0 {
			count++
		}
	}
	return count
}

// Drain makes the pool refuse new work and reports true, unless it has workers.
func (p *Pool) Drain() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = p.closed || p.liveWorkers() == 0
	return p.closed
}

// Stop cancels all workers and refuses new ones. It returns when they are gone and their ends are stored.
func (p *Pool) Stop() error {
	p.mu.Lock()
	p.closed = true
	for _, g := range slices.Clone(p.groups) {
		p.stopGroup(g, cancelled(model.ReasonDaemonStopped))
	}
	p.mu.Unlock()
	p.working.Wait()
	return p.journal.flush(context.Background())
}

// Close stops the pool for good.
func (p *Pool) Close() error { return errors.Join(p.Stop(), p.journal.close()) }

// unlocked runs slow work for a caller that holds the lock.
func (p *Pool) unlocked(slow func()) {
	p.mu.Unlock()
	defer p.mu.Lock()
	slow()
}
