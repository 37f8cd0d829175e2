package pool

import (
	"context"
	"fmt"
	"sync"
	"time"

	"covey/internal/model"
	"covey/internal/run/worktree"
	"covey/internal/text"
)

// gitTimeout bounds the work on a worktree that a run's end, the daemon's start or a message may wait for.
const gitTimeout = 2 * time.Minute

// Worktrees makes and removes the git worktrees that runs have planned. With an error, a method still returns what is known.
type Worktrees interface {
	// Add makes a worktree, unless it is there, and a directory in it.
	Add(ctx context.Context, env model.Env, w model.Worktree, dir string) error
	// Prepare copies files to a worktree and runs its set-up, unless that is done.
	Prepare(ctx context.Context, env model.Env, w model.Worktree, report func(model.Step)) (warnings []string, err error)
	// Checkpoint commits the work in a worktree.
	Checkpoint(ctx context.Context, env model.Env, w model.Worktree, message string, othersAtWork bool) (warnings []string, err error)
	// WithByproductsUnless runs a command, and has the untracked files that it leaves count as no work, unless others are at work too.
	WithByproductsUnless(ctx context.Context, env model.Env, w model.Worktree, othersAtWork func() bool, run func() error) error
	// Measure returns a worktree with its present figures.
	Measure(ctx context.Context, env model.Env, w model.Worktree) (model.Worktree, error)
	// CleanUp measures a worktree, and removes it if it is untouched.
	CleanUp(ctx context.Context, env model.Env, w model.Worktree) (model.Worktree, error)
	// Remove commits what is left in a worktree, and deletes it.
	Remove(ctx context.Context, env model.Env, w model.Worktree, message string, force bool) (model.Worktree, model.Removal, error)
}

// worktreeOwner returns the node whose worktree a run works in: its own, an ancestor's, or nil.
func (n *node) worktreeOwner() *node {
	for each := range n.lineage() {
		if each.run.Worktree.Holds(n.run.Cwd) {
			return each
		}
	}
	return nil
}

// worktreeInUse returns the worktree that a live run works in, or nil.
func (n *node) worktreeInUse() *model.Worktree {
	if owner := n.worktreeOwner(); owner != nil {
		return owner.run.Worktree
	}
	if n.worker != nil {
		return n.worker.terms.Assignment.SharedWorktree
	}
	return nil
}

// editWorktreeLocked replaces the worktree that a run works in with a changed copy, if its owner is live.
func (p *Pool) editWorktreeLocked(n *node, edit func(*model.Worktree)) {
	if owner := n.worktreeOwner(); owner != nil {
		edited := *owner.run.Worktree
		edit(&edited)
		owner.run.Worktree = &edited
		p.journal.PutRun(owner.run)
	}
}

// addWorktree sees to it that a live run's worktree is there and ready to use, if it has one.
func (p *Pool) addWorktree(ctx context.Context, n *node, env model.Env) error {
	var run model.Run
	p.withLock(func() {
		p.editWorktreeLocked(n, func(w *model.Worktree) { w.Removed, w.Landing = w.Removed && n.run.Worktree == nil, nil })
		run = n.run
	})
	if run.Worktree == nil {
		return nil
	}
	err := p.journal.Flush(ctx) // the next daemon must know of it, should this one be killed
	if err == nil {
		err = p.worktrees.Add(ctx, env, *run.Worktree, run.Cwd)
	}
	if err != nil {
		return fmt.Errorf("make the worktree: %w", err)
	}
	warnings, err := p.worktrees.Prepare(ctx, env.With(model.RunVariable, run.ID), *run.Worktree, func(step model.Step) {
		activity := run.Activity
		if step.EndedAt.IsZero() {
			activity = text.Line("Setting up: "+run.Worktree.Setup.Command, reasonLength)
		}
		p.withLock(func() {
			p.addStep(run.ID, step)
			n.run.Activity = activity
			p.refreshLocked(n)
		})
	})
	p.warnOfWorktree(n, warnings...)
	return err
}

// commitWork commits the work of a run whose turn is over, however that came about.
func (p *Pool) commitWork(n *node, env model.Env) {
	var in *model.Worktree
	var message string
	var othersAtWork, isMeasuredLater bool
	p.withLock(func() {
		in = n.worktreeInUse()
		if in == nil {
			return
		}
		task := ""
		if n.worker != nil {
			task = n.worker.terms.Assignment.Task
		}
		message, othersAtWork = worktree.Message(n.run.BareName(), task), p.othersAtWorkLocked(in, n)
		isMeasuredLater = n.run.Worktree != nil && (n.worker == nil || len(n.worker.holders) == 0 || n.isEnding())
	})
	if in == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), gitTimeout)
	defer cancel()
	warnings, err := p.worktrees.Checkpoint(ctx, env, *in, message, othersAtWork)
	if err != nil {
		warnings = append(warnings, notCommitted(*in, err))
	}
	p.warnOfWorktree(n, warnings...)
	if isMeasuredLater {
		return
	}
	if now, err := p.worktrees.Measure(ctx, env, *in); err == nil { // a fault is reported at its owner's end
		p.withLock(func() { p.editWorktreeLocked(n, func(w *model.Worktree) { w.Diffstat = now.Diffstat }) })
	}
}

// othersAtWorkLocked reports whether a harness or a check runs in a worktree, other than that of one node.
func (p *Pool) othersAtWorkLocked(in *model.Worktree, aside *node) bool {
	for _, n := range p.nodes {
		if n != aside && n.worker != nil && n.worker.phase.isBusy() && in.Holds(n.run.Cwd) {
			return true
		}
	}
	return false
}

// withByproducts runs a command, and keeps what that leaves in a run's worktree, if it works in one, out of its work.
func (p *Pool) withByproducts(n *node, env model.Env, command func()) {
	var in *model.Worktree
	p.withLock(func() { in = n.worktreeInUse() })
	runOnce := sync.OnceFunc(command)
	defer runOnce() // also if git fails: byproducts then count as work, which loses nothing
	if in == nil {
		return
	}
	othersAtWork := func() (are bool) {
		p.withLock(func() { are = p.othersAtWorkLocked(in, n) })
		return are
	}
	ctx, cancel := context.WithTimeout(context.Background(), gitTimeout)
	defer cancel()
	_ = p.worktrees.WithByproductsUnless(ctx, env, *in, othersAtWork, func() error { runOnce(); return nil })
}

// cleanUpWorktree commits and measures the worktree of a run that is about to end, and removes it if it is untouched and no other worker is in it.
func (p *Pool) cleanUpWorktree(n *node, env model.Env) {
	var last *model.Worktree
	cleanUp := p.worktrees.CleanUp
	p.withLock(func() {
		last = n.run.Worktree
		if last != nil && p.occupantLocked(last, n) != nil {
			cleanUp = p.worktrees.Measure
		}
	})
	if last == nil {
		return
	}
	p.commitWork(n, env) // a check or a child may have changed files since its last turn
	ctx, cancel := context.WithTimeout(context.Background(), gitTimeout)
	defer cancel()
	now, err := cleanUp(ctx, env, *last)
	p.withLock(func() { n.run.Worktree = &now })
	if err != nil {
		p.warnOfWorktree(n, leftAsItIs(now, err))
	}
}

func (p *Pool) warnOfWorktree(n *node, warnings ...string) {
	p.withLock(func() {
		if n.worker != nil {
			p.warnLocked(n, warnings...)
		} else {
			p.addWarningsLocked(n, warnings...)
		}
	})
}

func notCommitted(w model.Worktree, err error) string {
	return fmt.Sprintf("the work in %s is not committed: %v", w.Path, err)
}

func leftAsItIs(w model.Worktree, err error) string {
	return fmt.Sprintf("the worktree of %s is left as it is: %v", w.Branch, err)
}

// neverMade returns the worktree, if any, of a worker that ends before its first attempt.
func neverMade(planned *model.Worktree) *model.Worktree {
	if planned == nil {
		return nil
	}
	return withRemoved(*planned, true)
}

// withRemoved returns a copy, since runs in the journal share their worktree with the live one.
func withRemoved(w model.Worktree, removed bool) *model.Worktree {
	w.Removed = removed
	return &w
}

// occupantLocked returns a live worker in a worktree, other than one to leave aside.
func (p *Pool) occupantLocked(in *model.Worktree, aside *node) *node {
	for _, n := range p.nodes {
		if n != aside && n.worker != nil && in.Holds(n.run.Cwd) {
			return n
		}
	}
	return nil
}
