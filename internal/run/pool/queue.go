package pool

import (
	"errors"
	"fmt"
	"slices"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/text"
)

// maxSetupFaults is how many workers may show that a batch cannot work, before the rest are spared.
const maxSetupFaults = 3

// dispatchLocked starts all workers for which there is room: each parent's in
// their order, and those of the parent that has waited longest first.
func (p *Pool) dispatchLocked() {
	p.enforceDayLocked()
	for _, parent := range slices.Clone(p.waiting) {
		if owner := parent.exhaustedBudget(); owner != nil && len(parent.queue) > 0 {
			p.enforceBudgetLocked(owner)
		}
		for len(parent.queue) > 0 {
			if next := parent.queue[0]; next.isHeldBack() {
				p.setPhaseLocked(next, phaseWaiting)
			} else if p.hasRoomLocked(next) {
				p.startAttemptLocked(next)
			} else {
				break
			}
		}
	}
	p.waiting = slices.DeleteFunc(p.waiting, func(parent *node) bool { return len(parent.queue) == 0 })
}

func (p *Pool) hasRoomLocked(n *node) bool {
	maxWorkers := n.worker.maxWorkers
	if n.parent.run.IsGroup() {
		maxWorkers = n.parent.run.Limits.MaxWorkers
	}
	return n.parent.slotOwner().slots < maxWorkers && (!n.worker.countsAsProcess || p.processes < p.maxProcesses)
}

// slotOwner returns the node whose slots this one's workers take: a session's workflow shares the session's.
func (n *node) slotOwner() *node {
	if n.run.Role == model.RoleWorkflow && n.parent != nil {
		return n.parent
	}
	return n
}

// spareQueueLocked takes in how a worker has failed, and cancels its parent's queued ones once it is plain that they would all fail.
func (p *Pool) spareQueueLocked(n *node, err error) {
	parent := n.parent
	fault, ok := errors.AsType[*harness.Fault](err)
	if ok && (fault.Cause == harness.CauseQuota || fault.Cause == harness.CauseUpgrade) {
		p.spareHarnessLocked(n, fault)
		return
	}
	if !ok || fault.Cause != harness.CauseSetup || parent.hasSpent() {
		parent.setupFaults = 0
		return
	}
	parent.setupFaults++
	if parent.setupFaults >= maxSetupFaults {
		reason := fmt.Sprintf("not started, after %d workers failed with: %s", parent.setupFaults, text.Line(fault.Reason, reasonLength))
		p.stopQueuedLocked(parent, cancelled(reason))
	}
}

// hasSpent reports whether a descendant has made a model call.
func (n *node) hasSpent() bool {
	if n.run.IsWorker() {
		return n.run.TreeUsage.Calls > n.run.Usage.Calls
	}
	return n.run.TreeUsage.Calls > 0
}
