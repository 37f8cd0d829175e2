// Package progress shows a tree of runs until it ends: as live rows on a
// terminal, and as plain lines anywhere else.
package progress

import (
	"maps"
	"slices"

	"covey/internal/model"
	"covey/internal/ui/view"
)

// Tree is the state of a run and its children, built from events.
type Tree struct {
	rootID string
	runs   map[string]*model.Run
	asks   []model.Ask // the open ones, the oldest first
	// children holds each run's in their order, and tally counts the rows, so that a frame need not go through all runs.
	children map[string][]*model.Run
	tally    model.Tally
	hosts    view.Hosts
}

// NewTree returns the tree of a run, of which nothing is known yet.
func NewTree(rootID string) *Tree {
	return &Tree{rootID: rootID, runs: map[string]*model.Run{}, children: map[string][]*model.Run{}, tally: model.Tally{}}
}

func (t *Tree) apply(event model.Event) {
	if event.Run != nil {
		t.put(event.Run)
	}
	if event.Ask != nil {
		t.asks = model.TrackAsk(t.asks, *event.Ask)
	}
	if event.Hosts != nil {
		t.hosts = event.Hosts
	}
}

func (t *Tree) put(run *model.Run) {
	t.count(run, +1)
	if old := t.runs[run.ID]; old != nil {
		t.count(old, -1)
		if old.ParentID == run.ParentID && model.CompareSiblings(old, run) == 0 { // it keeps its place
			*old = *run
			return
		}
		t.children[old.ParentID] = slices.DeleteFunc(t.children[old.ParentID], func(sibling *model.Run) bool { return sibling == old })
	}
	kept, siblings := new(*run), t.children[run.ParentID]
	i, _ := slices.BinarySearchFunc(siblings, kept, model.CompareSiblings)
	t.children[run.ParentID], t.runs[run.ID] = slices.Insert(siblings, i, kept), kept
}

// run returns a run, or the zero value for one that is not known.
func (t *Tree) run(id string) model.Run {
	if run := t.runs[id]; run != nil {
		return *run
	}
	return model.Run{}
}

func (t *Tree) count(run *model.Run, sign int) {
	if !run.IsGroup() {
		t.tally[run.Status] += sign
	}
}

// visibleRows returns all rows if they are within a limit, and else the first of the live ones. A batch or a workflow has no row.
func (t *Tree) visibleRows(limit int) []model.Run {
	allFit := t.tally.Total() <= limit
	return t.first(limit, func(run *model.Run) bool { return !run.IsGroup() && (allFit || !run.Status.Ended()) })
}

// first returns at most limit runs that match, each before its children.
func (t *Tree) first(limit int, matches func(*model.Run) bool) []model.Run {
	runs := make([]model.Run, 0, max(min(limit, len(t.runs)), 0))
	var add func(siblings ...*model.Run)
	add = func(siblings ...*model.Run) {
		for _, run := range siblings {
			if len(runs) >= limit {
				return
			}
			if matches(run) {
				runs = append(runs, *run)
			}
			add(t.children[run.ID]...)
		}
	}
	if root := t.runs[t.rootID]; root != nil {
		add(root)
	}
	return runs
}

// Root returns the run itself.
func (t *Tree) Root() model.Run { return t.run(t.rootID) }

// Children returns the runs right below the root, in task order.
func (t *Tree) Children() []model.Run {
	return t.first(len(t.children[t.rootID]), func(run *model.Run) bool { return run.ParentID == t.rootID })
}

// Workers returns the runs that do the root's work: a batch's children, or else the root itself.
func (t *Tree) Workers() []model.Run {
	if root := t.runs[t.rootID]; root != nil && root.Role != model.RoleBatch {
		return []model.Run{*root}
	}
	return t.Children()
}

// All returns all runs of the tree, each before its children.
func (t *Tree) All() []model.Run { return t.first(len(t.runs), func(*model.Run) bool { return true }) }

// Tally counts the runs of the tree but its batches and workflows.
func (t *Tree) Tally() model.Tally { return maps.Clone(t.tally) }

// finished reports whether there is nothing more to wait for. The root's event
// comes after those of its descendants, so all is known by then.
func (t *Tree) finished() bool {
	root := t.Root()
	return root.Status.Ended() || root.Status == model.StatusIdle && root.IsWatched()
}
