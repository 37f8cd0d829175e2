package pool

import (
	"context"

	"covey/internal/model"
)

// Worktree returns a live worker's own worktree, or nil.
func (p *Pool) Worktree(runID string) (w *model.Worktree) {
	p.withLock(func() {
		if n := p.workerLocked(runID); n != nil {
			w = n.run.Worktree
		}
	})
	return w
}

// MoveBase has a resting worker's worktree count its work from a commit that it holds, and that another branch keeps.
// With no work beyond that, it is removed at the worker's end. MoveBase reports false if the worker does not rest.
func (p *Pool) MoveBase(ctx context.Context, runID string, env model.Env, base string) (moved bool) {
	last := p.Worktree(runID)
	if last == nil || !p.Resting(runID) {
		return false
	}
	now := *last
	now.Base = base
	now, _ = p.worktrees.Measure(ctx, env, now) // a fault is reported at its end
	p.withLock(func() {
		n := p.workerLocked(runID)
		moved = n != nil && n.worker.phase == phaseResting && n.run.Worktree == last
		if moved {
			n.run.Worktree = withRemoved(now, last.Removed)
			p.journal.PutRun(n.run)
		}
	})
	return moved
}

// Verify reports whether a resting worker has passed its check, or has none. If that has yet to run, it starts
// it while the worker is still held. A failure goes back to the worker, or fails it, as at any worker's end.
func (p *Pool) Verify(runID string) (hasPassed bool) {
	p.withLock(func() {
		switch n := p.workerLocked(runID); {
		case n == nil || n.worker.phase != phaseResting:
		case n.needsCheck():
			p.startCheckLocked(n)
		default:
			hasPassed = true
		}
	})
	return hasPassed
}
