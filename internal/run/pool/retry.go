package pool

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/policy/budget"
	"covey/internal/text"
)

const firstBackoff, longestBackoff = time.Second, 30 * time.Second

// retryLocked arranges another attempt after a fault that may pass: a retry after a backoff,
// one by the fallback agent, or one at the end of an outage. It reports whether there is one.
func (p *Pool) retryLocked(n *node, err error, tookFollowUp bool) bool {
	w := n.worker
	fault, ok := errors.AsType[*harness.Fault](err)
	if !ok || fault.Cause == harness.CauseSetup || fault.Cause == harness.CauseTask {
		return false
	}
	if budget.OfWorker(n.run, time.Now()).Exhausted() || n.exhaustedBudget() != nil {
		return false
	}
	cause := text.Line(fault.Reason, reasonLength)
	switch {
	case fault.Cause == harness.CauseUpgrade && p.awaitUpgradeLocked(n):
	case fault.Cause == harness.CauseTransient && w.retries < w.profile().Retries:
		p.backOffLocked(n, cause)
	case w.canFallBack():
		p.fallBackLocked(n, cause)
	default:
		return fault.Cause == harness.CauseQuota && p.awaitResetLocked(n, fault.Reset, tookFollowUp)
	}
	return true
}

func (p *Pool) backOffLocked(n *node, cause string) {
	w := n.worker
	pause := backoff(w.retries)
	w.retries++
	if p.isSuspended { // the restart is its pause
		p.setPhaseLocked(n, phaseSuspended)
		return
	}
	w.retryReason = fmt.Sprintf("retry %d of %d in %s, after: %s", w.retries, w.profile().Retries, text.Duration(pause), cause)
	n.run.Activity = ""
	p.setPhaseLocked(n, phaseBackoff)
	p.note(n.run.ID, w.retryReason, true)
	w.retry = time.AfterFunc(pause, func() {
		p.withLock(func() {
			if w.phase == phaseBackoff { // or it has been stopped
				p.startAttemptLocked(n)
			}
		})
	})
}

func (p *Pool) fallBackLocked(n *node, cause string) {
	w := n.worker
	if o := n.outage(); o != nil && o.probe == n.run.ID {
		o.probe = "" // it says no more about this harness
	}
	w.terms.Profiles, w.retries = w.terms.Profiles[1:], 0
	next := w.profile()
	n.run.Agent, n.run.Harness, n.run.Kind, n.run.Model, n.run.SessionID = next.Name, next.Harness, next.Kind, next.Model, ""
	n.run.Context = model.ContextFill{}
	p.putAssignmentLocked(n)
	p.note(n.run.ID, fmt.Sprintf("agent %s takes over, after: %s", next.Name, cause), true)
	p.startAttemptLocked(n)
}

// backoff doubles with each retry, and varies so that workers that failed together do not return together.
func backoff(earlierRetries int) time.Duration {
	const mostDoublings = 16 // well past the longest pause, and short of an overflow
	pause := min(firstBackoff<<min(earlierRetries, mostDoublings), longestBackoff)
	return pause + rand.N(pause/4)
}
