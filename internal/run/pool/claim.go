package pool

import (
	"context"
	"errors"

	"covey/internal/model"
	"covey/internal/store"
)

// RemoveWorktree deletes a run's worktree with what is not committed, unless it is in use.
func (p *Pool) RemoveWorktree(ctx context.Context, runID string) (model.Run, error) {
	run, err := p.beginRemoval(ctx, runID)
	if err != nil {
		return model.Run{}, err
	}
	defer p.withLock(func() { delete(p.removals, runID) })

	ctx = context.WithoutCancel(ctx) // half a removal helps nobody
	gitCtx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	now, err := p.worktrees.Remove(gitCtx, p.env, *run.Worktree)
	if err == nil {
		p.audit(model.ActionRemove, runID, "worktree "+now.Path)
	}
	p.journal.Add(func(tx *store.Tx) { tx.SetWorktree(runID, now) })
	run.Worktree = &now
	return run, errors.Join(err, p.journal.FlushAll(ctx))
}

// beginRemoval keeps work out of a run's worktree, unless some is in it.
func (p *Pool) beginRemoval(ctx context.Context, runID string) (model.Run, error) {
	release, err := p.acquireLinking(ctx)
	if err != nil {
		return model.Run{}, err
	}
	defer release()
	stored, err := p.storedRun(ctx, runID)
	if err != nil {
		return model.Run{}, err
	}
	if stored.Worktree == nil {
		return model.Run{}, model.Invalid("run %s has no worktree of its own", model.ShortID(runID)).
			WithFix(`Name each worktree by its own run or branch; "covey worktrees" lists them.`)
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	user := stored.Run
	if n := p.occupantLocked(stored.Worktree, nil); n != nil {
		user = n.run
	}
	if id := model.ShortID(user.ID); !user.Status.Ended() {
		return model.Run{}, model.Conflict("run %s is %s in that worktree", id, user.Status).
			WithFix(`Wait for it, or stop it with "covey cancel %s".`, id)
	}
	if err := p.checkNoRemovalLocked(stored.Worktree.Path); err != nil {
		return model.Run{}, err
	}
	p.removals[runID] = stored.Worktree
	return stored.Run, nil
}

// checkNoRemovalLocked refuses a directory in a worktree that is being removed.
func (p *Pool) checkNoRemovalLocked(dir string) error {
	for _, w := range p.removals {
		if w.Holds(dir) {
			return model.Conflict("the worktree %s is being removed", w.Path).WithFix("Try again once that is done.")
		}
	}
	return nil
}
