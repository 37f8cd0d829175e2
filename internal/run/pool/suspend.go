package pool

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
)

const (
	// allChores is the weight that keeps every chore out.
	allChores = math.MaxInt32

	reasonSuspended = "the daemon restarts"
	// afterRestart is the prompt of a worker that was suspended in mid-turn.
	afterRestart = "covey has restarted, which paused you. Go on from where you stopped, and do not repeat what is done."
)

// errSuspended is the cause with which a suspension interrupts what has not come to rest by itself.
var errSuspended = errors.New(reasonSuspended)

// BeginChore keeps the pool from being suspended until done is called. A chore is work that
// must not be cut short, and that no other daemon could go on with, such as a landing. A suspended pool refuses it.
func (p *Pool) BeginChore(ctx context.Context) (done func(), err error) {
	if err := p.acquireChores(ctx, 1); err != nil {
		return nil, err
	}
	return func() { p.chores.Release(1) }, nil
}

// acquireChores waits for a weight of chores, unless a suspension has taken them all for good.
func (p *Pool) acquireChores(ctx context.Context, weight int64) error {
	if p.chores.TryAcquire(weight) { // even with no time to wait
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(p.suspension, cancel)()
	if p.chores.Acquire(ctx, weight) == nil {
		return nil
	}
	if p.suspension.Err() != nil {
		return model.Conflict("the daemon is restarting").WithFix("Try again once it has.")
	}
	return context.Cause(ctx)
}

// Suspend brings all work to rest, so that it can be handed over. Chores have a grace period, and after them workers
// have another to reach the end of a model call and its tools. With an error, it has disturbed nothing.
//
// A suspended pool still takes new work, messages, answers and cancels, but starts no process. There is no way back but HandOver.
func (p *Pool) Suspend(ctx context.Context, grace time.Duration) error {
	if err := p.StoreOutage(); err != nil {
		return err
	}
	if err := p.shutOutChores(ctx, grace); err != nil {
		return err
	}
	p.withLock(func() {
		p.isSuspended = true
		for _, n := range p.nodes {
			p.suspendLocked(n)
		}
	})
	p.beginSuspension()

	overdue := time.AfterFunc(grace, func() { p.withLock(p.interruptBusyLocked) })
	defer overdue.Stop()
	p.onceAtRest(func() {})
	return nil
}

// Suspension returns a context that ends when the pool is suspended. A worker that waits for others must then stop waiting.
func (p *Pool) Suspension() context.Context { return p.suspension }

func (p *Pool) shutOutChores(ctx context.Context, grace time.Duration) error {
	ctx, cancel := context.WithTimeoutCause(ctx, grace,
		model.Conflict("a landing or a workflow's command is still under way after %s", model.Duration(grace)).
			WithFix("Try again once it has ended, or wait for it with a longer --grace."))
	defer cancel()
	return p.acquireChores(ctx, allChores)
}

// suspendLocked tells a run's own work to come to rest.
func (p *Pool) suspendLocked(n *node) {
	if n.isEnding() {
		return
	}
	switch w := n.worker; {
	case n.workflow != nil && !n.workflow.isSuspended:
		n.workflow.cancel(errSuspended)
	case w != nil && w.phase == phaseBackoff:
		stopTimer(w.retry)
		p.setPhaseLocked(n, phaseSuspended)
	case w != nil && w.commands != nil && !w.command(harness.Command{Suspend: true}):
		w.interrupt(errSuspended)
	}
	p.parkAsksLocked(n)
}

func (p *Pool) interruptBusyLocked() {
	for _, n := range p.nodes {
		if n.worker != nil && n.worker.phase.isBusy() {
			n.worker.interrupt(errSuspended)
		}
	}
}

// onceAtRest calls a function, under the mutex, at a moment when no goroutine of a suspended pool is at work.
func (p *Pool) onceAtRest(thenLocked func()) {
	for {
		p.mu.Lock()
		changed, isAtRest := p.changed, p.isAtRestLocked()
		if isAtRest {
			thenLocked()
		} else if changed == nil {
			changed = make(chan struct{})
			p.changed = changed
		}
		p.mu.Unlock()
		if isAtRest {
			return
		}
		<-changed
	}
}

func (p *Pool) isAtRestLocked() bool {
	for _, n := range p.nodes {
		if n.isEnding() || n.worker != nil && n.worker.phase.isBusy() || n.workflow != nil && !n.workflow.isSuspended {
			return false
		}
	}
	return true
}

// cutShort reports whether a suspension has ended a worker's attempt before its turn was over. It
// returns those of the prompts taken by the driver that the model may not have seen.
func (n *node) cutShort(err error, taken []string) (unseen []string, isCut bool) {
	if suspension, ok := errors.AsType[*harness.Suspension](err); ok {
		return suspension.Unread, true
	}
	if errors.Is(err, errSuspended) {
		return taken[min(n.worker.given, len(taken)):], true
	}
	return nil, err == nil && len(n.asks) > 0 // the refusal of a parked ask may end a turn
}

// suspendAttemptLocked puts aside a worker whose attempt was cut short, with what it has yet to be told.
func (p *Pool) suspendAttemptLocked(n *node, unread []string) {
	// With nothing done, there is nothing to go on from, and the prompts are given again.
	if w := n.worker; n.hasProgressed() {
		w.resume, w.prompts = n.run.SessionID, slices.Concat([]string{afterRestart}, unread)
	}
	n.worker.isMidAttempt, n.run.Activity = true, ""
	p.setPhaseLocked(n, phaseSuspended)
}

// hasProgressed reports whether a worker's latest attempt has left something in its conversation to go on from.
func (n *node) hasProgressed() bool {
	return n.run.SessionID != "" && (n.run.Usage.Counted() > n.worker.tokensBefore || n.worker.hasCalledTool)
}

// continueLocked has a suspended worker go on, unless the pool is suspended or an ask still waits.
func (p *Pool) continueLocked(n *node) {
	if !p.isSuspended && n.worker != nil && n.worker.phase == phaseSuspended && len(n.asks) == 0 {
		p.advanceLocked(n)
	}
}
