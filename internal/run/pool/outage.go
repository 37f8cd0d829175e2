package pool

import (
	"slices"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
)

const (
	// clockCheckInterval is how often a wait looks at the wall clock: timers stand still while a laptop sleeps.
	clockCheckInterval = 15 * time.Second
	// probeCheckInterval is how soon a probe that has ended without an answer is replaced.
	probeCheckInterval = time.Second
)

// outage is a time in which a harness can do nothing for a parent's workers: its quota is used up, or its program
// is being replaced. It is a parent's, since another's workers may have another account or PATH.
// The workers wait in phaseWaiting. From until on, one of them probes, and the others follow once it gets through.
type outage struct {
	harness string
	cause   harness.Cause
	// reason is that of the workers that wait.
	reason string
	// since and until are by the wall clock.
	since, until time.Time
	// probe is the run id of the worker that tries, and failedProbes counts those that have in vain.
	probe        string
	failedProbes int
	timer        *time.Timer
}

func wallClock() time.Time { return time.Now().Round(0) }

// outage returns the one that a worker's harness has, or nil.
func (n *node) outage() *outage {
	for _, o := range n.parent.outages {
		if o.harness == n.run.Harness {
			return o
		}
	}
	return nil
}

// isHeldBack reports whether a queued worker must wait out an outage. One with a fallback tries a quota, to take that.
func (n *node) isHeldBack() bool {
	o := n.outage()
	if o == nil || o.probe == n.run.ID {
		return false
	}
	return o.cause != harness.CauseQuota || n.waitsForQuota() && !n.worker.canFallBack()
}

// outageReason says what a node's workers wait for, if none of them is at work.
func (n *node) outageReason() string {
	isAtWork := n.workers[model.StatusRunning]+n.workers[model.StatusBlocked] > 0
	if len(n.outages) == 0 || len(n.queue) > 0 || isAtWork || n.workers[model.StatusPending] == 0 {
		return ""
	}
	return n.outages[0].reason
}

// joinOutage returns the outage that a worker has run into, which begins now if it is the first to.
func (n *node) joinOutage(cause harness.Cause) *outage {
	o := n.outage()
	if o == nil {
		o = &outage{harness: n.run.Harness}
		n.parent.outages = append(n.parent.outages, o)
	}
	if o.probe == n.run.ID {
		o.probe = ""
		o.failedProbes++
	}
	if o.cause != cause {
		o.cause, o.since, o.until, o.failedProbes = cause, wallClock(), time.Time{}, 0
	}
	return o
}

// waitOutLocked has a worker wait until some time, along with all that its outage holds back.
func (p *Pool) waitOutLocked(n *node, o *outage, until time.Time, reason string) {
	if reason != o.reason || o.failedProbes == 0 {
		p.note(n.run.ID, reason, false)
	}
	if until.After(o.until) {
		o.until = until
	}
	if reason != o.reason {
		o.reason = reason
		for _, other := range n.parent.waitersOf(o) {
			p.refreshLocked(other)
		}
	}
	n.run.Activity = ""
	p.setPhaseLocked(n, phaseWaiting)
	for _, other := range slices.Clone(n.parent.queue) {
		if other.isHeldBack() {
			p.setPhaseLocked(other, phaseWaiting)
		}
	}
	p.watchOutageLocked(n.parent, o)
}

// waitersOf returns the children that wait out an outage, in their order.
func (n *node) waitersOf(o *outage) []*node {
	waiters := slices.DeleteFunc(slices.Clone(n.active), func(child *node) bool {
		return child.worker == nil || child.worker.phase != phaseWaiting || child.outage() != o
	})
	slices.SortStableFunc(waiters, func(a, b *node) int { return a.run.Position - b.run.Position })
	return waiters
}

// watchOutageLocked queues a probe if one is due, and arranges to look again.
func (p *Pool) watchOutageLocked(parent *node, o *outage) {
	stopTimer(o.timer)
	left := o.until.Sub(wallClock())
	if p.workerLocked(o.probe) == nil {
		switch waiters := parent.waitersOf(o); {
		case len(waiters) == 0:
			p.endOutageLocked(parent, o)
			return
		case left <= 0:
			o.probe = waiters[0].run.ID
			p.setPhaseLocked(waiters[0], phaseQueued)
		}
	}
	if left <= 0 {
		left = probeCheckInterval
	}
	o.timer = time.AfterFunc(min(left, clockCheckInterval), func() {
		p.withLock(func() {
			if slices.Contains(parent.outages, o) {
				p.watchOutageLocked(parent, o)
			}
		})
	})
}

// passProbeLocked takes in that a worker has got past a cause of outages.
func (p *Pool) passProbeLocked(n *node, cause harness.Cause) {
	if o := n.outage(); o != nil && o.probe == n.run.ID && o.cause == cause {
		p.endOutageLocked(n.parent, o)
	}
}

// endOutageLocked queues the workers that have waited.
func (p *Pool) endOutageLocked(parent *node, o *outage) {
	stopTimer(o.timer)
	for _, n := range parent.waitersOf(o) {
		p.setPhaseLocked(n, phaseQueued)
	}
	parent.outages = slices.DeleteFunc(parent.outages, func(other *outage) bool { return other == o })
	p.refreshLocked(parent)
}
