package pool

import (
	"cmp"
	"context"
	"slices"
	"time"

	"covey/internal/model"
)

// group is the live workers of one parent. The pool's lock guards it.
type group struct {
	// run is a batch or a workflow, or else a private copy of the parent that holds the group's limits.
	run model.Run
	// lead is the parent, if that is a live worker.
	lead *worker
	// payer is the group whose limits on tokens and dollars bind this one: itself,
	// or its lead's. Its run's TreeUsage is kept up here, ahead of the store's.
	payer *group
	// host is the group whose slots this one's workers take: itself, or a workflow's parent's.
	host *group
	// above, unless nil, stays live with this one: the group of a workflow's parent, or the one that an ended lead was in.
	above *group
	// flow is set while run is a live workflow.
	flow *Flow
	// kept counts the workers, flows and groups that keep the group live.
	kept int

	tally  model.Tally // of all its workers, the ended ones too
	queue  []*worker
	active []*worker // those that have left the queue
	slots  int       // how many hold one of its slots
	// spent is set once a payer's limit has stopped a worker.
	spent bool
	// setupFaults counts the workers in a row that failed for want of set-up.
	setupFaults int
}

func newGroup(run model.Run) *group {
	g := &group{run: run, tally: model.Tally{}}
	g.payer, g.host = g, g
	return g
}

// blockage says what in the group waits for a person, or returns "".
func (g *group) blockage() string {
	if g.flow != nil && len(g.flow.pauses) > 0 {
		return g.flow.pauses[0].Reason()
	}
	for _, w := range g.active {
		if w.run.Status == model.StatusBlocked {
			return cmp.Or(w.run.Handle, w.run.Title) + ": " + w.run.Reason
		}
	}
	return ""
}

func (p *Pool) group(id string) *group {
	if i := slices.IndexFunc(p.groups, func(g *group) bool { return g.run.ID == id }); i >= 0 {
		return p.groups[i]
	}
	return nil
}

// groupsUnder returns a run's own group, and its batches and workflows.
func (p *Pool) groupsUnder(id string) []*group {
	return slices.DeleteFunc(slices.Clone(p.groups), func(g *group) bool {
		return g.run.ID != id && (!g.run.IsGroup() || g.run.ParentID != id)
	})
}

// keep makes a group live until letGo, whether or not it has workers.
func (p *Pool) keep(g *group) {
	if g.kept++; g.kept == 1 {
		if g.above != nil {
			p.keep(g.above)
		}
		p.groups = append(p.groups, g)
	}
}

func (p *Pool) letGo(g *group) {
	if g.kept--; g.kept == 0 {
		p.groups = slices.DeleteFunc(p.groups, func(other *group) bool { return other == g })
		if g.above != nil {
			p.letGo(g.above)
		}
	}
}

// link puts a group that is not live yet under the limits of the tree above it.
func (p *Pool) link(ctx context.Context, g *group, limits model.Limits) error {
	isWorkflow := g.run.Role == model.RoleWorkflow
	if g.run.ParentID == "" || !isWorkflow && !g.run.IsWorker() {
		return nil
	}
	above, err := p.loadGroup(ctx, g.run.ParentID, limits)
	if err != nil {
		return err
	}
	if g.above, g.payer = above, above.payer; isWorkflow {
		g.lead, g.host = above.lead, above
	}
	return nil
}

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
				w.rouse()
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

// stopGroup stops all workers of a group for one reason, and returns those that have yet to end.
func (p *Pool) stopGroup(g *group, why ending) []*worker {
	if g.flow != nil {
		g.flow.stop(why)
	}
	p.stopQueued(g, why)
	for _, w := range g.active {
		p.stop(w, why)
	}
	return slices.Clone(g.active)
}

func (p *Pool) stopQueued(g *group, why ending) {
	queue := g.queue
	g.queue = nil
	for _, w := range queue {
		p.stop(w, why)
	}
}

// setStatus moves a worker to a status, and its batch, workflow or lead to the one that follows.
func (p *Pool) setStatus(w *worker, to model.Status, reason string) {
	g, from, now := w.group, w.run.Status, time.Now()
	if !w.run.SetStatus(to, reason, now) {
		return
	}
	g.tally[from]--
	g.tally[to]++
	p.watchClock(w)
	p.journal.putRun(w.run)
	if g.lead != nil {
		p.refresh(g.lead)
	}
	if g.flow != nil {
		g.flow.refresh()
	}
	if g.run.Role != model.RoleBatch {
		return
	}
	status, reason := g.tally.Status()
	if status.Ended() && g.spent {
		status, reason = model.StatusFailed, g.limitReached(atLimit)
	}
	if g.run.Status.Ended() {
		g.run.SetStatus(model.StatusPending, "", now)
	}
	g.run.SetStatus(status, reason, now)
	p.journal.putRun(g.run)
}

// warn tells the user something, once: on a worker's batch or workflow, or else on the worker.
func (p *Pool) warn(w *worker, warning string) {
	run := &w.run
	for _, g := range []*group{w.group, w.group.payer} {
		if g.run.IsGroup() {
			run = &g.run
		}
	}
	p.addWarning(run, warning)
}

func (p *Pool) addWarning(run *model.Run, warning string) {
	if !slices.Contains(run.Warnings, warning) {
		run.Warnings = append(slices.Clip(run.Warnings), warning)
		p.journal.putRun(*run)
	}
}
