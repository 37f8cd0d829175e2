package pool

import (
	"cmp"
	"context"
	"slices"

	"covey/internal/model"
	"covey/internal/text"
)

// ending is how a worker or a workflow is to end. The reason is worked out last, when its figures are final.
type ending struct {
	status model.Status
	reason func() string
	// isAtSharedLimit says that a limit of its tree or of the day has stopped it.
	isAtSharedLimit bool
}

func endingOf(status model.Status, reason string) ending {
	return ending{status: status, reason: func() string { return reason }}
}

func atSharedLimit(status model.Status, reason func() string) ending {
	return ending{status: status, reason: reason, isAtSharedLimit: true}
}

func completed() ending              { return endingOf(model.StatusCompleted, "") }
func cancelled(reason string) ending { return endingOf(model.StatusCancelled, reason) }
func failed(reason string) ending    { return endingOf(model.StatusFailed, reason) }
func failedWith(err error) ending    { return failed(text.Line(err.Error(), reasonLength)) }

func (e ending) outcome() model.Outcome { return model.Outcome{Status: e.status, Reason: e.reason()} }

// Cancel stops a worker or a workflow, or all workers under any other run, and
// returns when they are gone. A run that has ended stays as it is.
func (p *Pool) Cancel(ctx context.Context, runID, reason string) error {
	return p.stop(ctx, runID, cancelled(reason))
}

// Fail is like Cancel, but the workers fail.
func (p *Pool) Fail(ctx context.Context, runID, reason string) error {
	return p.stop(ctx, runID, failed(reason))
}

func (p *Pool) stop(ctx context.Context, runID string, why ending) error {
	var ends []<-chan struct{}
	p.withLock(func() {
		if n := p.nodes[runID]; n != nil {
			ends = n.pendingEnds()
			p.audit(model.ActionCancel, runID, why.reason())
			p.stopLocked(n, why)
		}
	})
	if err := awaitAll(ctx, ends...); err != nil {
		return err
	}
	return p.journal.Acknowledge(ctx)
}

// stopLocked stops a node and all below it. A worker's children end because it does. The first reason stands.
func (p *Pool) stopLocked(n *node, why ending) {
	w := n.worker
	switch {
	case w == nil:
		if n.workflow != nil {
			n.workflow.interruptLocked(why)
		}
		p.stopChildrenLocked(n, why)
	case w.ending != nil:
	case w.phase.isBusy():
		w.ending = &why
		w.interrupt(nil)
		p.setPhaseLocked(n, phaseStopping)
		p.stopChildrenLocked(n, cancelled(model.ReasonParentEnded))
	default:
		p.finishLocked(n, why)
	}
}

// stopTreeLocked stops a node and all below it for one reason.
func (p *Pool) stopTreeLocked(root *node, why ending) {
	for _, n := range root.subtree() {
		if n.hasOwnWork() {
			p.stopLocked(n, why)
		}
	}
}

func (p *Pool) stopChildrenLocked(n *node, why ending) {
	for _, child := range n.children() {
		p.stopLocked(child, why)
	}
}

func (p *Pool) stopQueuedLocked(n *node, why ending) {
	for _, child := range slices.Clone(n.queue) {
		p.stopLocked(child, why)
	}
}

// finishLocked winds up a worker whose driver does not run. An earlier reason to stop it stands.
func (p *Pool) finishLocked(n *node, why ending) {
	w := n.worker
	w.ending = cmp.Or(w.ending, &why)
	stopTimer(w.retry)
	p.withdrawAsksLocked(n, everyAsk)
	p.setPhaseLocked(n, phaseFinishing)
	p.stopChildrenLocked(n, cancelled(model.ReasonParentEnded))
	if n.run.Attempts == 0 {
		n.run.Worktree = neverMade(n.run.Worktree)
	}
	if !n.hasLiveChildren() && (n.run.Worktree == nil || n.run.Attempts == 0) {
		p.endWorkerLocked(n)
		return
	}
	env := w.terms.Env
	p.goroutines.Go(func() {
		p.awaitChildren(context.Background(), n, new(cancelled(model.ReasonParentEnded)))
		p.cleanUpWorktree(n, env)
		p.withLock(func() { p.endWorkerLocked(n) })
	})
}

// awaitChildren returns once a node has no live child, or ctx ends. Unless why is nil, it stops them. A follow-up may add one meanwhile.
func (p *Pool) awaitChildren(ctx context.Context, n *node, why *ending) {
	for {
		var ends []<-chan struct{}
		p.withLock(func() {
			if why != nil {
				p.stopChildrenLocked(n, *why)
			}
			for _, child := range n.children() {
				ends = append(ends, child.done)
			}
		})
		if len(ends) == 0 || awaitAll(ctx, ends...) != nil {
			return
		}
	}
}

func (p *Pool) endWorkerLocked(n *node) {
	w := n.worker
	outcome := w.ending.outcome()
	if outcome.Status != model.StatusCompleted {
		n.run.Result = cmp.Or(n.run.Result, w.earlierResult)
		for _, label := range w.followUps() {
			p.note(n.run.ID, "not delivered: "+label, true)
		}
		p.note(n.run.ID, outcome.String(), outcome.Status == model.StatusFailed)
	}
	if w.ending.isAtSharedLimit {
		p.audit(model.ActionLimit, n.run.ID, "stopped by the "+outcome.Reason)
	}
	p.audit(model.ActionStop, n.run.ID, outcome.String())
	n.outcome = &outcome
	p.setPhaseLocked(n, phaseNone)
}

// Await returns a worker once it has ended. It reports false for one that was never started.
func (p *Pool) Await(ctx context.Context, runID string) (run model.Run, exists bool, err error) {
	for {
		var ends []<-chan struct{}
		p.withLock(func() {
			if n := p.nodes[runID]; n != nil {
				ends = append(ends, n.done)
			}
		})
		if err := awaitAll(ctx, ends...); err != nil {
			return model.Run{}, false, err
		}
		stored, err := p.storedRun(ctx, runID)
		switch {
		case model.IsNotFound(err):
			return model.Run{}, false, nil
		case err != nil:
			return model.Run{}, false, err
		case stored.Status.Ended() || p.liveNode(runID) == nil && len(ends) == 0:
			return stored.Run, true, nil
		}
	}
}

func awaitAll(ctx context.Context, ends ...<-chan struct{}) error {
	for _, end := range ends {
		select {
		case <-end:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}
