package pool

import (
	"slices"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/text"
)

const (
	// maxResetDelay is how long a harness may go on naming a reset that has passed, as when clocks differ.
	maxResetDelay = time.Hour
	// afterQuota is the prompt of a worker that a quota has stopped in mid-turn.
	afterQuota = "A usage limit interrupted you, and it has now reset. Go on from where you stopped, and do not repeat what is done."
)

// waitsForQuota reports whether a worker, or one that it works for, was told to wait for a reset.
func (n *node) waitsForQuota() bool {
	for each := range n.lineage() {
		if each.worker != nil && each.worker.terms.Assignment.OnQuota == model.QuotaWait {
			return true
		}
	}
	return false
}

// awaitResetLocked has a worker whose quota is used up wait for the reset, and reports whether it does.
func (p *Pool) awaitResetLocked(n *node, reset time.Time, tookFollowUp bool) bool {
	now := wallClock()
	if !n.waitsForQuota() || reset.Before(now.Add(-maxResetDelay)) { // as is one that is not known
		return false
	}
	// With no call made, there is nothing to go on from, and the prompt is given again.
	if w := n.worker; n.hasProgressed() {
		w.resume = n.run.SessionID
		if !tookFollowUp { // which it may not have read
			w.prompts = append([]string{afterQuota}, w.prompts[w.given:]...)
		}
	}
	o := n.joinOutage(harness.CauseQuota)
	until := now.Add(max(reset.Sub(now), 0) + backoff(o.failedProbes))
	p.waitOutLocked(n, o, until, "waits until "+model.ResetTime(reset)+", when the quota of "+n.run.Harness+" resets")
	return true
}

// spareHarnessLocked cancels those of a worker's siblings that would only run into its fault, so that they can be resumed.
func (p *Pool) spareHarnessLocked(n *node, fault *harness.Fault) {
	why := cancelled("not started: " + text.Line(fault.Reason, reasonLength))
	spared := slices.Clone(n.parent.queue)
	if o := n.outage(); o != nil && o.probe == n.run.ID {
		spared = append(spared, n.parent.waitersOf(o)...)
	}
	for _, other := range spared {
		if other.run.Harness == n.run.Harness && !other.worker.canFallBack() {
			p.stopLocked(other, why)
		}
	}
}
