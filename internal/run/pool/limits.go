package pool

import (
	"cmp"
	"fmt"
	"iter"
	"time"

	"covey/internal/model"
	"covey/internal/policy/budget"
	"covey/internal/store"
)

// chargeLocked counts reports of a worker's model calls for it and all its ancestors, and stops whatever is over a limit.
func (p *Pool) chargeLocked(n *node, reports ...model.Call) {
	for _, report := range reports {
		p.countLocked(n, report)
	}
	if budget.OfWorker(n.run, time.Now()).Exceeded() {
		p.stopAtLimitLocked(n)
	}
	for owner := range n.budgetOwners() {
		if owner.budget().Exceeded() {
			p.enforceBudgetLocked(owner)
		}
	}
	p.enforceDayLocked()
}

func (p *Pool) countLocked(n *node, report model.Call) {
	call, added := n.worker.meter.Count(report, p.store.Prices())
	n.run.Usage = n.run.Usage.Add(added)
	p.day.Spent += added.Spent()
	for each := range n.lineage() {
		each.run.TreeUsage = each.run.TreeUsage.Add(added)
		if added.UncostedCalls() > 0 && each.run.Limits.MaxCost > 0 {
			p.warnLocked(n, fmt.Sprintf(`the cost limit cannot be enforced on %s, which has no known price: add it to "prices" in covey.json`, call.Model))
		}
	}
	if added.Counted() > 0 {
		n.worker.stepsSinceCall = 0
	}
	runID := n.run.ID
	p.journal.Add(func(tx *store.Tx) { tx.AddCall(runID, report) })
}

// watchClockLocked has a worker stopped when its time is up, if its clock is running.
func (p *Pool) watchClockLocked(n *node) {
	w := n.worker
	stopTimer(w.deadline)
	if n.run.Clock.Since.IsZero() {
		return
	}
	w.deadline = time.AfterFunc(budget.OfWorker(n.run, time.Now()).TimeLeft(), func() {
		p.withLock(func() {
			if n.worker == w && budget.OfWorker(n.run, time.Now()).Exhausted() {
				p.stopAtLimitLocked(n)
			}
		})
	})
}

// stopAtLimitLocked fails a worker that has used up its own budget.
func (p *Pool) stopAtLimitLocked(n *node) {
	if n.isEnding() {
		return
	}
	reason := func() string { return budget.OfWorker(n.run, time.Now()).Reason() }
	p.audit(model.ActionLimit, n.run.ID, reason())
	p.stopLocked(n, ending{status: model.StatusFailed, reason: reason})
}

// enforceBudgetLocked ends a tree whose budget is exhausted: its queued workers
// are cancelled, and the others fail if the budget is exceeded.
func (p *Pool) enforceBudgetLocked(owner *node) {
	reason := func() string { return owner.budget().Reason() }
	if !owner.exhausted {
		owner.exhausted = true
		p.audit(model.ActionLimit, owner.run.ID, reason())
	}
	for _, n := range owner.subtree() {
		p.stopQueuedLocked(n, atSharedLimit(model.StatusCancelled, reason))
	}
	if owner.budget().Exceeded() {
		p.stopTreeLocked(owner, atSharedLimit(model.StatusFailed, reason))
	}
}

func (n *node) budget() budget.Budget { return budget.OfTree(n.run) }

// budgetOwners yields those of the node and its ancestors that have limits on their tree. Each binds all below it.
// A session's workflow has none of its own: it shares the session's.
func (n *node) budgetOwners() iter.Seq[*node] {
	return func(yield func(*node) bool) {
		for each := range n.lineage() {
			isOwner := each.run.Role == model.RoleBatch || each.parent == nil && each.run.Limits != model.Limits{}
			if isOwner && !yield(each) {
				return
			}
		}
	}
}

// exhaustedBudget returns the owner of a budget that leaves the node no room, or nil.
func (n *node) exhaustedBudget() *node {
	for owner := range n.budgetOwners() {
		if owner.budget().Exhausted() {
			return owner
		}
	}
	return nil
}

// defaultSessionLimits gives limits to the watched session that the node works for, unless it has some.
// A person's batch under a session brings its own, and sets none for the session.
func (n *node) defaultSessionLimits(limits model.Limits) {
	for each := range n.lineage() {
		if each.run.Role == model.RoleBatch {
			return
		}
		if each.run.IsWatched() && each.run.Limits == (model.Limits{}) {
			each.run.Limits = limits
		}
	}
}

// withTreeLimits returns a run with those of the limits on tokens and dollars that are set.
func withTreeLimits(run model.Run, to model.Limits) model.Run {
	run.Limits = to.OfTree().Or(run.Limits)
	return run
}

// ownersWithLimits yields the node's budget owners, each with its run as some new limits would leave it. They replace
// those of the nearest. The others bind more than the work that the limits were given for, so theirs are only raised.
func (n *node) ownersWithLimits(to model.Limits) iter.Seq2[*node, model.Run] {
	return func(yield func(*node, model.Run) bool) {
		isNearest := true
		for owner := range n.budgetOwners() {
			limits, own := to, owner.run.Limits
			if !isNearest {
				limits = model.Limits{MaxTotalTokens: raised(own.MaxTotalTokens, to.MaxTotalTokens), MaxCost: raised(own.MaxCost, to.MaxCost)}
			}
			if !yield(owner, withTreeLimits(owner.run, limits)) {
				return
			}
			isNearest = false
		}
	}
}

// raised returns the higher of two limits, unless the first is not set, and so bounds nothing.
func raised[T ~int64](limit, to T) T {
	if limit == 0 {
		return 0
	}
	return max(limit, to)
}

// exhaustedWith returns the budget that would leave the node's tree no room even with some new limits, or else the zero one.
func (n *node) exhaustedWith(to model.Limits) budget.Budget {
	for _, run := range n.ownersWithLimits(to) {
		if b := budget.OfTree(run); b.Exhausted() {
			return b
		}
	}
	return budget.Budget{}
}

// exhaustedLimitLocked names the limit of the node's tree or of the day that leaves no room, or returns "".
func (p *Pool) exhaustedLimitLocked(n *node) string {
	return cmp.Or(n.exhaustedWith(model.Limits{}).Reason(), budget.OfDay(p.day).Reason())
}

// setTreeLimitsLocked gives new limits to the budgets that bind a node.
func (p *Pool) setTreeLimitsLocked(n *node, to model.Limits) {
	for owner, run := range n.ownersWithLimits(to) {
		before := owner.run.Limits
		owner.run, owner.exhausted = run, false
		if owner.run.Limits != before && owner.run.IsGroup() {
			p.journal.PutRun(owner.run)
		}
	}
}
