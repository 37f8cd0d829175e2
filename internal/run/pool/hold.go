package pool

import (
	"slices"
)

// Hold keeps a worker from ending when its turn does: it rests, without a
// process, until it is told something or no holder is left.
func (p *Pool) Hold(runID, holder string) {
	p.withLock(func() {
		if n := p.workerLocked(runID); n != nil && !slices.Contains(n.worker.holders, holder) {
			n.worker.holders = append(n.worker.holders, holder)
		}
	})
}

// Release ends a hold.
func (p *Pool) Release(runID, holder string) {
	p.withLock(func() {
		n := p.workerLocked(runID)
		if n == nil {
			return
		}
		n.worker.holders = slices.DeleteFunc(n.worker.holders, func(other string) bool { return other == holder })
		if n.worker.phase == phaseResting {
			p.advanceLocked(n)
		}
	})
}

// HasWorker reports whether a run is a worker that has not ended.
func (p *Pool) HasWorker(runID string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.workerLocked(runID) != nil
}

// Resting reports whether a worker's turn is over and it has nothing to answer.
func (p *Pool) Resting(runID string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	n := p.workerLocked(runID)
	return n != nil && n.worker.phase == phaseResting
}

// Ending reports whether a run has been told to stop, or is no longer live.
func (p *Pool) Ending(runID string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	n := p.nodes[runID]
	return n == nil || n.isEnding()
}

// Tell gives a live worker a message of covey's own, and reports whether it took it.
func (p *Pool) Tell(runID, message string) (took bool) {
	p.withLock(func() {
		n := p.workerLocked(runID)
		took = n != nil && !n.isEnding() && n.checkRoomForMessage() == nil
		if took {
			p.deliverMessageLocked(n, message)
		}
	})
	return took
}
