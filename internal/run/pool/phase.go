package pool

import (
	"slices"

	"covey/internal/model"
)

// phase is where a worker is in its life. docs/architecture.md draws the moves between phases.
// Its slots and its status follow from its phase, so only setPhaseLocked changes that.
type phase int

const (
	phaseNone      phase = iota // not yet live, or no longer
	phaseQueued                 // waits for a slot
	phaseStarting               // its worktree is being made, or its harness is coming up
	phaseWorking                // its harness is at work
	phaseChecking               // its turn is over, and its check runs
	phaseBackoff                // waits for a retry
	phaseWaiting                // waits out an outage of its harness; it has no process
	phaseResting                // its turn is over, and it is held; it has no process
	phaseSuspended              // is put aside for a restart, or waits for a parked ask; it has no process
	phaseStopping               // has been interrupted, and its driver or its check has yet to return
	phaseFinishing              // waits for its children to end, and for its worktree to be cleaned up
)

// isBusy reports whether a goroutine runs the worker's driver or its check, or is about to.
func (ph phase) isBusy() bool {
	return ph == phaseStarting || ph == phaseWorking || ph == phaseChecking || ph == phaseStopping
}

// slotsHeld returns how many of its parent's max_workers and of the machine's max_processes a worker holds: 0 or 1 of each.
func (n *node) slotsHeld() (ofParent, ofMachine int) {
	w := n.worker
	// A team's member lends out its slot while it rests: it may be waiting for one that is queued.
	lendsSlot := w.phase == phaseResting && n.run.Role == model.RoleTeamWorker
	if w.phase != phaseNone && w.phase != phaseQueued && w.phase != phaseWaiting && !lendsSlot {
		ofParent = 1
	}
	if w.countsAsProcess && (w.phase.isBusy() || w.phase == phaseBackoff || w.phase == phaseSuspended) {
		ofMachine = 1
	}
	return ofParent, ofMachine
}

// setPhaseLocked moves a worker to a phase, with its place in the queue, its slots and its status.
// At phaseNone it is no longer a live worker, and its run takes its outcome.
func (p *Pool) setPhaseLocked(n *node, to phase) {
	w, parent := n.worker, n.parent
	p.countSlotsLocked(n, -1)
	if w.phase == phaseQueued {
		parent.queue, parent.active = without(parent.queue, n), append(parent.active, n)
	}
	if to == phaseQueued {
		p.enqueueLocked(n, w.phase == phaseResting || w.phase == phaseWaiting && n.run.Attempts > 0)
	}
	w.phase = to
	p.countSlotsLocked(n, +1)
	if to == phaseNone {
		stopTimer(w.deadline)
		n.worker = nil
	}
	p.refreshLocked(n)
}

func (p *Pool) countSlotsLocked(n *node, sign int) {
	ofParent, ofMachine := n.slotsHeld()
	n.parent.slotOwner().slots += sign * ofParent
	p.processes += sign * ofMachine
}

// enqueueLocked puts a worker at the end of its parent's queue. One that has only rested, or waited after an attempt, goes before those that have yet to start.
func (p *Pool) enqueueLocked(n *node, hasRested bool) {
	parent := n.parent
	at := len(parent.queue)
	if hasRested {
		if i := slices.IndexFunc(parent.queue, func(other *node) bool { return other.run.StartedAt == nil && other.run.Attempts == 0 }); i >= 0 {
			at = i
		}
	}
	parent.active, parent.queue = without(parent.active, n), slices.Insert(parent.queue, at, n)
	if !slices.Contains(p.waiting, parent) {
		p.waiting = append(p.waiting, parent)
	}
}
