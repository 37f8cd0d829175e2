package pool

import (
	"iter"
	"slices"

	"covey/internal/model"
)

// node is a run in the pool's trees: a worker, a batch, a workflow, or a watched session that has workers.
// It is live while it has work of its own or a live child, so every ancestor of a live node is live.
// The pool's mutex guards a live node, and all that it points to.
type node struct {
	// run's usage is kept up here, ahead of the store's. For a watched session it is a private copy,
	// which is never stored: it has the limits of the session's workers, and only their usage.
	run    model.Run
	parent *node // nil for a root
	// The live children are in queue while they wait for a slot, and otherwise in active.
	queue, active []*node

	// One of these is set while the run has work of its own.
	worker   *worker
	workflow *Workflow
	// outcome is set once that work is over. The run has it whenever it has no live child.
	outcome *model.Outcome

	asks []openAsk
	// earlyAnswers are those to its parked asks, until it raises them again.
	earlyAnswers []earlyAnswer
	// done is closed when the node is no longer live.
	done chan struct{}

	// workers counts the children that are workers by status, the ended ones too.
	workers model.Tally
	// slots counts the workers that hold one of its max_workers.
	slots int
	// exhausted is set once its budget has stopped a worker.
	exhausted bool
	// lease is that of a batch, if it has one.
	lease lease
	// setupFaults counts the children in a row that failed for want of set-up.
	setupFaults int
	// outages are those of its workers' harnesses, at most one of each.
	outages []*outage
}

func newNode(run model.Run) *node { return &node{run: run, workers: model.Tally{}} }

func (n *node) hasOwnWork() bool      { return n.worker != nil || n.workflow != nil }
func (n *node) hasLiveChildren() bool { return len(n.queue)+len(n.active) > 0 }

// isEnding reports whether the run's own work has been told to stop, or is being wound up.
func (n *node) isEnding() bool {
	return n.worker != nil && n.worker.ending != nil || n.workflow != nil && n.workflow.ending != nil
}

// children returns the live children, the queued ones first.
func (n *node) children() []*node { return slices.Concat(n.queue, n.active) }

// lineage yields the node and then its ancestors.
func (n *node) lineage() iter.Seq[*node] {
	return func(yield func(*node) bool) {
		for at := n; at != nil && yield(at); {
			at = at.parent
		}
	}
}

// subtree returns the live descendants, each before its parent, and then the node.
func (n *node) subtree() (nodes []*node) {
	for _, child := range n.children() {
		nodes = append(nodes, child.subtree()...)
	}
	return append(nodes, n)
}

// pendingEnds returns channels that are all closed once the work that is now under way in the subtree has ended.
func (n *node) pendingEnds() (ends []<-chan struct{}) {
	for _, each := range n.subtree() {
		if each.hasOwnWork() {
			ends = append(ends, each.done)
		}
	}
	return ends
}

// isLiveLocked tells a node that is in the pool from one that has left it, or has only been read from the store.
func (p *Pool) isLiveLocked(n *node) bool { return p.nodes[n.run.ID] == n }

// attachLocked makes a node and its ancestors live. The caller gives it work, and then refreshes it.
func (p *Pool) attachLocked(n *node) {
	for each := range n.lineage() {
		if p.isLiveLocked(each) {
			return
		}
		p.nodes[each.run.ID], each.done = each, make(chan struct{})
		if each.parent != nil {
			each.parent.active = append(each.parent.active, each)
		}
	}
}

func (p *Pool) detachLocked(n *node) {
	delete(p.nodes, n.run.ID)
	p.leaseLocked(n, 0)
	if n.parent != nil {
		n.parent.active = without(n.parent.active, n)
	}
	close(n.done)
}

// without removes a node from a list. That is quick for the first, as a queue needs.
func without(nodes []*node, n *node) []*node {
	i := slices.Index(nodes, n)
	if i == 0 {
		return nodes[1:]
	}
	return slices.Delete(nodes, i, i+1)
}
