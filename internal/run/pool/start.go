package pool

import (
	"context"

	"covey/internal/model"
	"covey/internal/run/plan"
	"covey/internal/store"
)

// Start queues a plan's workers, and stores them along with the changes in alsoStore.
// If it returns an error, it has started nothing.
func (p *Pool) Start(ctx context.Context, planned plan.Plan, alsoStore ...func(*store.Tx)) error {
	release, err := p.acquireLinking(ctx)
	if err != nil {
		return err
	}
	defer release()
	parent, err := p.link(ctx, planned.Parent.Run)
	if err != nil {
		return err
	}
	var changes []func(*store.Tx)
	var nodes []*node
	p.withLock(func() { nodes, changes, err = p.admitLocked(parent, planned) })
	if err != nil {
		return err
	}
	// Not by the journal: what cannot be stored must not start.
	if err := p.store.Write(ctx, inOrder(append(changes, alsoStore...))); err != nil {
		return err
	}
	p.withLock(func() { err = p.launchLocked(parent, nodes, planned) })
	return err
}

// admitLocked makes the nodes of a plan's workers, and the changes that store them, unless the tree has no room.
func (p *Pool) admitLocked(parent *node, planned plan.Plan) (nodes []*node, changes []func(*store.Tx), err error) {
	if p.closed {
		return nil, nil, model.ErrStopping()
	}
	if err := p.checkDayLocked(); err != nil {
		return nil, nil, err
	}
	parent.defaultSessionLimits(planned.Limits)
	if owner := parent.exhaustedBudget(); owner != nil {
		return nil, nil, model.Conflict("there is no room for another worker (%s)", owner.budget().Reason()).
			WithFix("The limit is max_total_tokens or max_cost in the settings.")
	}
	if batch := planned.Parent.Run; batch.Role == model.RoleBatch {
		changes = append(changes, func(tx *store.Tx) { tx.PutRun(batch) })
	}
	planned.Number(parent.workers.Total())
	for _, w := range planned.Workers {
		n := newNode(w.Run)
		n.parent, n.worker = parent, newWorker(w.Terms, w.Run.Role, planned.Limits.MaxWorkers)
		if !w.Dormant {
			n.worker.prompts = []string{w.Terms.Assignment.Task}
		}
		if w.HeldBy != "" {
			n.worker.holders = []string{w.HeldBy}
		}
		assignment := n.assignment()
		nodes = append(nodes, n)
		changes = append(changes, func(tx *store.Tx) {
			tx.PutRun(w.Run)
			tx.PutAssignment(w.Run.ID, assignment)
		})
	}
	return nodes, changes, nil
}

// launchLocked makes new workers live. They are stopped at once if what they work for has ended while they were being stored.
func (p *Pool) launchLocked(parent *node, nodes []*node, planned plan.Plan) error {
	why, isTooLate := p.lateEndingLocked(parent, planned.Parent.Session)
	parent.workers[model.StatusPending] += len(nodes)
	for _, n := range nodes {
		p.attachLocked(n)
		if len(n.worker.prompts) > 0 {
			p.setPhaseLocked(n, phaseQueued)
		} else {
			p.setPhaseLocked(n, phaseResting)
		}
	}
	if planned.Lease > 0 {
		p.leaseLocked(parent, planned.Lease)
	}
	if isTooLate {
		for _, n := range nodes {
			p.stopLocked(n, why)
		}
	}
	if p.closed {
		return model.ErrStopping()
	}
	return nil
}

// lateEndingLocked says why new work must not run under a parent, if so. session is as its caller saw it, and may be nil.
func (p *Pool) lateEndingLocked(parent *node, session *model.Run) (why ending, isTooLate bool) {
	if p.closed {
		return cancelled(model.ReasonDaemonStopped), true
	}
	isTooLate = session != nil && session.IsWorker() && !session.Status.Ended() && p.nodes[session.ID] == nil
	for ancestor := range parent.lineage() {
		isTooLate = isTooLate || ancestor.isEnding()
	}
	return cancelled(model.ReasonParentEnded), isTooLate
}

func inOrder(changes []func(*store.Tx)) func(*store.Tx) {
	return func(tx *store.Tx) {
		for _, change := range changes {
			change(tx)
		}
	}
}
