package pool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"covey/internal/config"
	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/run/worktree"
	"covey/internal/store"
)

// settleLimit bounds the work on a worktree that a worker's end, the daemon's start or a message may wait for.
const settleLimit = 2 * time.Minute

const worktreeBriefing = `You work in %s, a git worktree of your own, on the branch %s. Stay on that branch.
It was made from the checkout %s, which you must not change: where you are given a path in that checkout, use the same file in your worktree.`

// Worktrees says where a pool keeps worktrees.
type Worktrees struct {
	Folder string
	// Env is git's environment when there is no worker's.
	Env model.Env
}

// Inspect checks that worktrees can be made from a directory.
func (p *Pool) Inspect(ctx context.Context, env model.Env, dir string) (worktree.Checkout, error) {
	return worktree.Inspect(ctx, env, dir, p.worktrees.Folder)
}

// isolate plans a worktree for each of a plan's workers, if the plan or one of its agents asks for that.
func (p *Pool) isolate(ctx context.Context, plan Plan, workers []*worker) (warnings []string, err error) {
	chain := workers[0].chain
	if plan.SharedWorktree == nil && !slices.ContainsFunc(chain, func(with profile) bool { return with.Worktree }) {
		return nil, nil
	}
	if i := slices.IndexFunc(chain, profile.sharesDirectory); i >= 0 {
		return nil, model.Invalid("agent %s cannot have a worktree: on %s, a worker of kind subagent works in its parent's directory", chain[i].Name, chain[i].Harness).
			WithFix("Choose another kind, or do without a worktree.")
	}
	if plan.SharedWorktree != nil {
		for _, w := range workers {
			w.terms.SharedWorktree, w.run.Project = plan.SharedWorktree, config.ProjectRoot(plan.SharedWorktree.Checkout)
		}
		return nil, nil
	}
	checkout, err := p.Inspect(ctx, plan.Env, plan.Dir)
	if err != nil {
		return nil, err
	}
	for _, w := range workers {
		w.run.Worktree, w.run.Cwd = checkout.Plan(w.run.ID, cmp.Or(plan.Handle, w.run.Title))
	}
	return checkout.Warnings, nil
}

func (p profile) sharesDirectory() bool { return p.Kind == model.KindSubagent && !p.hasOwnProcess() }

// confine tells a worker of the worktree that it is in, and keeps its git there.
func (w *worker) confine(spec *harness.Spec) {
	if in := cmp.Or(w.run.Worktree, w.terms.SharedWorktree); in != nil {
		spec.Env = worktree.Env(spec.Env).With("PWD", spec.Dir)
		spec.Instructions = strings.TrimSpace(spec.Instructions + "\n\n" + fmt.Sprintf(worktreeBriefing, in.Path, in.Branch, in.Checkout))
	}
}

// workplace returns the directory in which to check that an ended worker can go on: its own, unless that is yet to be made again.
func workplace(run model.Run, terms store.Assignment) (string, error) {
	err := checkDir(run.Cwd)
	switch {
	case err != nil && run.Worktree != nil:
		return run.Project, checkDir(run.Project)
	case err != nil && terms.SharedWorktree != nil:
		err = model.Conflict("the worktree that run %s worked in has been removed", model.ShortID(run.ID)).WithFix("Start a new run.")
	}
	return run.Cwd, err
}

// makeWorktree sees to it that a live run's worktree is there, if it has one.
func (p *Pool) makeWorktree(ctx context.Context, run *model.Run, env model.Env) (err error) {
	if run.Worktree == nil {
		return nil
	}
	planned, dir := *run.Worktree, run.Cwd
	planned.Removed = false
	run.Worktree = &planned
	p.journal.putRun(*run)
	p.unlocked(func() {
		// The next daemon must know of it, should this one be killed.
		if err = p.journal.flush(ctx); err == nil {
			err = worktree.Add(ctx, env, planned, dir)
		}
	})
	if err != nil {
		return fmt.Errorf("make the worktree: %w", err)
	}
	return nil
}

// measureWorktree keeps up the figures of a worker that rests between its turns.
func (p *Pool) measureWorktree(ctx context.Context, w *worker) {
	if last := w.run.Worktree; last != nil && len(w.holders) > 0 {
		var now model.Worktree
		p.unlocked(func() { now, _ = worktree.Measure(ctx, w.env, *last) }) // a fault is reported at its end
		w.run.Worktree = &now
	}
}

// settleWorktree settles the worktree of a worker that is about to end.
func (p *Pool) settleWorktree(w *worker) {
	last := w.run.Worktree
	if last == nil || w.run.Attempts == 0 {
		return
	}
	w.ending = cmp.Or(w.ending, &ending{}) // it takes no more messages
	now, err := p.settle(*last, w.env, w)
	if w.run.Worktree = &now; err != nil {
		p.warn(w, unsettled(now, err))
	}
}

// settle measures a worktree, and removes it if it is untouched and no worker but its owner is in it.
func (p *Pool) settle(last model.Worktree, env model.Env, owner *worker) (now model.Worktree, err error) {
	settle := worktree.Settle
	if p.occupant(&last, owner) != nil {
		settle = worktree.Measure
	}
	ctx, cancel := context.WithTimeout(context.Background(), settleLimit)
	defer cancel()
	p.unlocked(func() { now, err = settle(ctx, env, last) })
	return now, err
}

func unsettled(w model.Worktree, err error) string {
	return fmt.Sprintf("the worktree of %s is left as it is: %v", w.Branch, err)
}

// neverMade returns the worktree of a worker that ends before its first attempt.
func neverMade(run model.Run) *model.Worktree {
	if run.Worktree == nil {
		return nil
	}
	planned := *run.Worktree
	planned.Removed = true
	return &planned
}

// settleInterrupted settles the worktree of a run that a killed daemon left behind.
func (home Worktrees) settleInterrupted(ctx context.Context, run *model.Run) {
	if run.Worktree == nil || run.IsWorker() && run.Attempts == 0 {
		run.Worktree = neverMade(*run)
		return
	}
	ctx, cancel := context.WithTimeout(ctx, settleLimit)
	defer cancel()
	now, err := worktree.Settle(ctx, home.Env, *run.Worktree)
	if run.Worktree = &now; err != nil {
		run.Warn(unsettled(now, err))
	}
}

// occupant returns a live worker in a worktree, other than one to leave aside.
func (p *Pool) occupant(in *model.Worktree, aside *worker) *worker {
	for _, w := range p.workers {
		if w != aside && in.Holds(w.run.Cwd) {
			return w
		}
	}
	return nil
}

// RemoveWorktree deletes a run's worktree with what is not committed, unless it is in use.
func (p *Pool) RemoveWorktree(ctx context.Context, runID string) (model.Run, error) {
	p.reopening.Lock()
	defer p.reopening.Unlock()
	run, err := p.storedRun(ctx, runID)
	if err != nil {
		return model.Run{}, err
	}
	if run.Worktree == nil {
		return model.Run{}, model.Invalid("run %s has no worktree of its own", model.ShortID(runID)).
			WithFix(`Name each worktree by its own run or branch; "covey worktrees" lists them.`)
	}
	user := run.Run
	p.mu.Lock()
	if w := p.occupant(run.Worktree, nil); w != nil {
		user = w.run
	}
	p.mu.Unlock()
	if id := model.ShortID(user.ID); !user.Status.Ended() {
		return model.Run{}, model.Conflict("run %s is %s in that worktree", id, user.Status).
			WithFix(`Wait for it, or stop it with "covey cancel %s".`, id)
	}
	ctx = context.WithoutCancel(ctx) // half a removal helps nobody
	patient, cancel := context.WithTimeout(ctx, settleLimit)
	defer cancel()
	now, err := worktree.Remove(patient, p.worktrees.Env, *run.Worktree)
	if err == nil {
		p.audit(model.ActionRemove, runID, "worktree "+now.Path)
	}
	p.journal.add(func(tx *store.Tx) { tx.SetWorktree(runID, now) })
	run.Worktree = &now
	return run.Run, errors.Join(err, p.journal.flush(ctx))
}
