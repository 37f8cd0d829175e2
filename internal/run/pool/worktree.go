package pool

import (
	"context"
	"fmt"
	"time"

	"covey/internal/model"
)

// gitTimeout bounds the work on a worktree that a run's end, the daemon's start or a message may wait for.
const gitTimeout = 2 * time.Minute

// Worktrees makes and removes the git worktrees that runs have planned. With an error, a method still returns what is known.
type Worktrees interface {
	// Add makes a worktree, unless it is there, and a directory in it.
	Add(ctx context.Context, env model.Env, w model.Worktree, dir string) error
	// Measure returns a worktree with its present figures.
	Measure(ctx context.Context, env model.Env, w model.Worktree) (model.Worktree, error)
	// CleanUp measures a worktree, and removes it if it is untouched.
	CleanUp(ctx context.Context, env model.Env, w model.Worktree) (model.Worktree, error)
	// Remove deletes a worktree with all that is not committed.
	Remove(ctx context.Context, env model.Env, w model.Worktree) (model.Worktree, error)
}

// addWorktree sees to it that a live run's worktree is there, if it has one.
func (p *Pool) addWorktree(ctx context.Context, n *node, env model.Env) error {
	var run model.Run
	p.withLock(func() {
		if n.run.Worktree != nil {
			n.run.Worktree = withRemoved(*n.run.Worktree, false)
			p.journal.PutRun(n.run)
		}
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
	return nil
}

// measureWorktree keeps up the figures of a worker that will rest after its turn.
func (p *Pool) measureWorktree(ctx context.Context, n *node, env model.Env) {
	var last *model.Worktree
	p.withLock(func() {
		if len(n.worker.holders) > 0 {
			last = n.run.Worktree
		}
	})
	if last != nil {
		now, _ := p.worktrees.Measure(ctx, env, *last) // a fault is reported at its end
		p.withLock(func() { n.run.Worktree = &now })
	}
}

// cleanUpWorktree measures the worktree of a run that is about to end, and removes it if it is untouched and no other worker is in it.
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
	ctx, cancel := context.WithTimeout(context.Background(), gitTimeout)
	defer cancel()
	now, err := cleanUp(ctx, env, *last)
	p.withLock(func() {
		n.run.Worktree = &now
		switch {
		case err == nil:
		case n.worker != nil:
			p.warnLocked(n, leftAsItIs(now, err))
		default:
			p.addWarningsLocked(n, leftAsItIs(now, err))
		}
	})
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
