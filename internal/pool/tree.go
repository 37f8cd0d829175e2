package pool

import (
	"context"
	"slices"
	"time"

	"covey/internal/model"
)

// tree is a batch and its live workers. The pool's lock guards it.
type tree struct {
	// run's TreeUsage is kept up here, ahead of the store's.
	run    model.Run
	tally  model.Tally // of all its workers, the ended ones too
	queue  []*worker
	active []*worker // those that hold a slot
	// spent is set once a limit of the tree has stopped a worker.
	spent bool
	// setupFaults counts the workers in a row that failed for want of set-up.
	setupFaults int
}

func (p *Pool) tree(id string) *tree {
	if i := slices.IndexFunc(p.trees, func(t *tree) bool { return t.run.ID == id }); i >= 0 {
		return p.trees[i]
	}
	return nil
}

func (p *Pool) enqueue(w *worker) {
	if !slices.Contains(p.trees, w.tree) {
		p.trees = append(p.trees, w.tree)
	}
	p.workers[w.run.ID] = w
	w.tree.queue = append(w.tree.queue, w)
}

// dispatch starts all workers for which there is room: each tree's in their
// order, and an older tree's before a younger one's.
func (p *Pool) dispatch() {
	for _, t := range slices.Clone(p.trees) {
		if len(t.queue) > 0 && t.limitReached(atLimit) != "" {
			p.spend(t, atLimit)
		}
		for len(t.queue) > 0 && len(t.active) < t.run.Limits.MaxWorkers {
			w := t.queue[0]
			if p.processes+w.processes > p.maxProcesses {
				break
			}
			t.queue, t.active = t.queue[1:], append(t.active, w)
			p.processes += w.processes
			var ctx context.Context
			ctx, w.interrupt = context.WithCancel(context.Background())
			p.working.Go(func() { p.work(ctx, w) })
		}
	}
}

// release gives up a worker's slot, or its place in the queue.
func (p *Pool) release(w *worker) {
	t := w.tree
	delete(p.workers, w.run.ID)
	isIt := func(other *worker) bool { return other == w }
	if w.interrupt != nil {
		t.active = slices.DeleteFunc(t.active, isIt)
		p.processes -= w.processes
	} else {
		t.queue = slices.DeleteFunc(t.queue, isIt)
	}
	if len(t.active)+len(t.queue) == 0 {
		p.trees = slices.DeleteFunc(p.trees, func(other *tree) bool { return other == t })
	}
}

// stopTree stops all workers of a tree for one reason.
func (p *Pool) stopTree(t *tree, why ending) {
	p.stopQueued(t, why)
	for _, w := range t.active {
		p.stop(w, why)
	}
}

func (p *Pool) stopQueued(t *tree, why ending) {
	queue := t.queue
	t.queue = nil
	for _, w := range queue {
		p.stop(w, why)
	}
}

// setStatus moves a worker to a status, and its batch to the one that follows.
func (p *Pool) setStatus(w *worker, to model.Status, reason string) {
	t, from, now := w.tree, w.run.Status, time.Now()
	if !w.run.SetStatus(to, reason, now) {
		return
	}
	t.tally[from]--
	t.tally[to]++
	p.watchClock(w)

	status, reason := t.tally.Status()
	if status.Ended() && t.spent {
		status, reason = model.StatusFailed, t.limitReached(atLimit)
	}
	if t.run.Status.Ended() {
		t.run.SetStatus(model.StatusPending, "", now)
	}
	t.run.SetStatus(status, reason, now)
	p.journal.putRun(w.run)
	p.journal.putRun(t.run)
}

// warn tells the user of a batch something, once.
func (p *Pool) warn(t *tree, warning string) {
	if !slices.Contains(t.run.Warnings, warning) {
		t.run.Warnings = append(slices.Clip(t.run.Warnings), warning)
		p.journal.putRun(t.run)
	}
}
