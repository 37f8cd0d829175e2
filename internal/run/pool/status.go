package pool

import (
	"cmp"
	"slices"
	"time"

	"covey/internal/model"
	"covey/internal/store"
)

// refreshLocked gives a node and its ancestors the statuses that follow from their
// state, and lets go of those that are no longer live. No status is set elsewhere.
func (p *Pool) refreshLocked(n *node) {
	for each := range n.lineage() {
		if !p.isLiveLocked(each) {
			return
		}
		if !each.run.IsWatched() { // a session's status is the monitor's
			p.updateStatusLocked(each, each == n || each.run.IsGroup())
		}
		if !each.hasOwnWork() && !each.hasLiveChildren() {
			p.detachLocked(each)
		}
	}
}

// updateStatusLocked stores a run if its status is new, or if it has changed in some other way.
func (p *Pool) updateStatusLocked(n *node, hasChanged bool) {
	from := n.run.Status
	status, reason := n.status()
	if !hasChanged && status == from && reason == n.run.Reason {
		return
	}
	now := time.Now()
	n.run.SetStatus(status, reason, now)
	if state, differs := n.spanState(); differs {
		n.run.Clock = n.run.Clock.Enter(state, now)
	}
	if n.outcome != nil && from.Ended() && !status.Ended() {
		runID, outcome := n.run.ID, *n.outcome
		p.journal.Add(func(tx *store.Tx) { tx.PutEarlierOutcome(runID, outcome) })
	}
	if n.run.IsWorker() {
		n.parent.workers[from]--
		n.parent.workers[status]++
	}
	if n.worker != nil {
		p.watchClockLocked(n)
	}
	p.journal.PutRun(n.run)
}

// spanState says how a node spends its time, where its status does not tell.
func (n *node) spanState() (state model.SpanState, differs bool) {
	if n.run.IsGroup() { // it works while any worker does, though another may ask
		if slices.ContainsFunc(n.active, func(child *node) bool { return child.run.Status == model.StatusRunning }) {
			return model.SpanWork, n.run.Status == model.StatusBlocked
		}
		return model.SpanWaiting, n.run.Status == model.StatusBlocked
	}
	// One that has ended does no work of its own, and a check has a time limit of its own.
	waits := n.outcome != nil || n.worker != nil && n.worker.phase == phaseChecking
	return model.SpanWaiting, waits && n.run.Status == model.StatusRunning
}

// status works out a run's status: a blocked descendant blocks it, and a live one keeps it live.
func (n *node) status() (model.Status, string) {
	if n.outcome != nil && !n.hasLiveChildren() {
		return n.outcome.Status, n.outcome.Reason
	}
	if n.run.Role == model.RoleBatch {
		status, reason := n.run.BatchStatus(n.workers)
		if status.Ended() && n.exhausted {
			return model.StatusFailed, n.budget().Reason()
		}
		return status, cmp.Or(reason, n.outageReason())
	}
	if reason := n.blockage(); reason != "" {
		return model.StatusBlocked, reason
	}
	switch {
	case n.worker != nil:
		return n.workerStatus()
	case n.workflow != nil:
		return model.StatusRunning, n.outageReason()
	}
	return model.StatusRunning, model.ReasonSubagent
}

func (n *node) workerStatus() (model.Status, string) {
	switch n.worker.phase {
	case phaseQueued, phaseStarting:
		return model.StatusPending, ""
	case phaseBackoff:
		return model.StatusPending, n.worker.retryReason
	case phaseSuspended:
		return model.StatusPending, reasonSuspended
	case phaseWaiting:
		return model.StatusPending, n.outage().reason
	case phaseResting:
		if reason := n.outageReason(); reason != "" { // so that a lead's clock stands still too
			return model.StatusPending, reason
		}
		if len(n.queue) > 0 || slices.ContainsFunc(n.active, func(child *node) bool { return child.run.Status != model.StatusIdle }) {
			return model.StatusRunning, model.ReasonSubagent
		}
		return model.StatusIdle, ""
	case phaseStopping, phaseFinishing:
		if n.run.Status != model.StatusBlocked {
			return n.run.Status, n.run.Reason
		}
	}
	return model.StatusRunning, ""
}

// blockage says what in the subtree waits for a person, or returns "".
func (n *node) blockage() string {
	if len(n.asks) > 0 {
		return n.asks[0].Reason()
	}
	candidates := n.active
	if n.workers[model.StatusBlocked] > 0 { // a queued worker may have a blocked child of its own
		candidates = slices.Concat(n.active, n.queue)
	}
	for _, child := range candidates {
		switch {
		case child.run.Status != model.StatusBlocked:
		case child.run.IsWorker():
			return cmp.Or(child.run.Handle, child.run.Title) + ": " + child.run.Reason
		default:
			return child.blockage()
		}
	}
	return ""
}
