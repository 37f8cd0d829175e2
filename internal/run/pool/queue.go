package pool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"covey/internal/harness"
	"covey/internal/text"
)

// maxSetupFaults is how many workers may show that a batch cannot work, before the rest are spared.
const maxSetupFaults = 3

func (p *Pool) enqueue(w *worker) {
	p.keep(w.group)
	p.workers[w.run.ID] = w
	w.group.queue = append(w.group.queue, w)
}

// dispatch starts all workers for which there is room: each group's in their
// order, and an older group's before a younger one's.
func (p *Pool) dispatch() {
	for _, g := range slices.Clone(p.groups) {
		if len(g.queue) > 0 && g.payer.limitReached(atLimit) != "" {
			p.spend(g.payer, atLimit)
		}
		for _, w := range g.active {
			if w.needsSlot() && p.takeSlot(w) {
				w.roused.Notify()
			}
		}
		for len(g.queue) > 0 && p.takeSlot(g.queue[0]) {
			w := g.queue[0]
			g.queue, g.active = g.queue[1:], append(g.active, w)
			var ctx context.Context
			ctx, w.interrupt = context.WithCancel(context.Background())
			p.working.Go(func() { p.work(ctx, w) })
		}
	}
}

func (w *worker) needsSlot() bool { return !w.hasSlot && len(w.prompts) > 0 && w.ending == nil }

// takeSlot gives a worker a slot, if its parent and the machine have room.
func (p *Pool) takeSlot(w *worker) bool {
	g := w.group
	if g.host.slots >= cmp.Or(w.maxWorkers, g.run.Limits.MaxWorkers) || p.processes+w.processes > p.maxProcesses {
		return false
	}
	w.hasSlot = true
	g.host.slots++
	p.processes += w.processes
	return true
}

func (p *Pool) freeSlot(w *worker) {
	if w.hasSlot {
		w.hasSlot = false
		w.group.host.slots--
		p.processes -= w.processes
	}
}

// release gives up a worker's slot, or its place in the queue.
func (p *Pool) release(w *worker) {
	g := w.group
	delete(p.workers, w.run.ID)
	isIt := func(other *worker) bool { return other == w }
	if w.interrupt != nil {
		g.active = slices.DeleteFunc(g.active, isIt)
		p.freeSlot(w)
	} else {
		g.queue = slices.DeleteFunc(g.queue, isIt)
	}
	p.letGo(g)
}

// spareQueue cancels a tree's queued workers once it is plain that they would all fail.
func (p *Pool) spareQueue(g *group, err error) {
	fault, ok := errors.AsType[*harness.Fault](err)
	if !ok || fault.Cause != harness.CauseSetup || g.run.TreeUsage.Calls > 0 {
		g.setupFaults = 0
		return
	}
	if g.setupFaults++; g.setupFaults >= maxSetupFaults {
		p.stopQueued(g, cancelled(fmt.Sprintf("not started, after %d workers failed with: %s",
			g.setupFaults, text.Line(fault.Reason, reasonLength))))
	}
}
