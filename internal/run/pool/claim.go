package pool

import (
	"context"
	"errors"

	"covey/internal/model"
	"covey/internal/run/worktree"
	"covey/internal/store"
)

// Claim keeps workers and other claims out of the worktree of a run that has ended, until it is released.
type Claim struct {
	// Run is as it was when its worktree was claimed.
	Run model.Run

	pool *Pool
	// purpose completes "the worktree is being".
	purpose string
}

// ClaimWorktree claims a run's worktree, unless it is in use. The purpose is a word such as "removed".
func (p *Pool) ClaimWorktree(ctx context.Context, runID, purpose string) (*Claim, error) {
	release, err := p.acquireLinking(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	stored, err := p.storedRun(ctx, runID)
	if err != nil {
		return nil, err
	}
	if stored.Worktree == nil || stored.Worktree.NeedsFetch() {
		return nil, model.Invalid("run %s has no worktree of its own", model.ShortID(runID)).
			WithFix(`Name each worktree by its own run or branch; "covey worktrees" lists them.`)
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	user := stored.Run
	if n := p.occupantLocked(stored.Worktree, nil); n != nil {
		user = n.run
	}
	if id := model.ShortID(user.ID); !user.Status.Ended() {
		return nil, model.Conflict("run %s is %s in that worktree", id, user.Status).
			WithFix(`Wait for it, or stop it with "covey cancel %s".`, id)
	}
	if err := p.checkUnclaimedLocked(stored.Worktree.Path); err != nil {
		return nil, err
	}
	p.claims[runID] = &Claim{Run: stored.Run, pool: p, purpose: purpose}
	return p.claims[runID], nil
}

// Release ends the claim.
func (c *Claim) Release() { c.pool.withLock(func() { delete(c.pool.claims, c.Run.ID) }) }

// Store replaces the run's worktree, and returns once that is stored.
func (c *Claim) Store(ctx context.Context, w model.Worktree) error {
	p := c.pool
	p.withLock(func() {
		if n := p.nodes[c.Run.ID]; n != nil { // a descendant in another folder has made it live
			n.run.Worktree = &w
			p.journal.PutRun(n.run)
		} else {
			p.journal.Add(func(tx *store.Tx) { tx.SetWorktree(c.Run.ID, w) })
		}
	})
	return p.journal.FlushAll(ctx)
}

// AddStep adds a step to the run's trace.
func (c *Claim) AddStep(step model.Step) { c.pool.addStep(c.Run.ID, step) }

// Audit records what was done with the worktree.
func (c *Claim) Audit(action model.Action, detail string) { c.pool.audit(action, c.Run.ID, detail) }

// checkUnclaimedLocked refuses a directory in a worktree that is claimed.
func (p *Pool) checkUnclaimedLocked(dir string) error {
	for _, c := range p.claims {
		if w := c.Run.Worktree; w.Holds(dir) {
			return model.Conflict("the worktree %s is being %s", w.Path, c.purpose).WithFix("Try again once that is done.")
		}
	}
	return nil
}

// RemoveWorktree commits what is left in a run's worktree and deletes it, unless it is in use.
// With force, it also deletes work that cannot be committed.
func (p *Pool) RemoveWorktree(ctx context.Context, runID string, force bool) (model.Run, model.Removal, error) {
	done, err := p.BeginChore(ctx)
	if err != nil {
		return model.Run{}, model.Removal{}, err
	}
	defer done()
	claim, err := p.ClaimWorktree(ctx, runID, "removed")
	if err != nil {
		return model.Run{}, model.Removal{}, err
	}
	defer claim.Release()

	ctx = context.WithoutCancel(ctx) // half a removal helps nobody
	gitCtx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	run := claim.Run
	assignment, _ := p.store.Assignment(ctx, runID) // a workflow has none
	now, removal, err := p.worktrees.Remove(gitCtx, p.env, *run.Worktree, worktree.Message(run.BareName(), assignment.Task), force)
	if err == nil {
		claim.Audit(model.ActionRemove, "worktree "+now.Path)
	}
	run.Worktree = &now
	return run, removal, errors.Join(err, claim.Store(ctx, now))
}

// SetActivity says what is being done with the work of a run that has ended.
func (p *Pool) SetActivity(runID, activity string) {
	p.journal.Add(func(tx *store.Tx) { tx.SetActivity(runID, activity) })
}
