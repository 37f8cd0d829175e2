package pool

import (
	"slices"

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

// hasLostLead reports whether the group's parent is a worker that has ended, or is about to.
func (g *group) hasLostLead() bool {
	return g.lead != nil && (g.lead.ending != nil || g.lead.run.Status.Ended())
}

func (p *Pool) group(id string) *group {
	if i := slices.IndexFunc(p.groups, func(g *group) bool { return g.run.ID == id }); i >= 0 {
		return p.groups[i]
	}
	return nil
}

// groupsUnder returns a run's own group, and its batches and workflows.
func (p *Pool) groupsUnder(id string) []*group {
	if id == "" { // every root has this for its parent
		return nil
	}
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
