// Package progress shows a tree of runs until it ends: as live rows on a
// terminal, and as plain lines anywhere else.
package progress

import (
	"maps"
	"slices"

	"covey/internal/model"
)

// Tree is the state of a run and its children, built from events.
type Tree struct {
	rootID string
	runs   map[string]model.Run
	asks   []model.Ask // the open ones, the oldest first
	// children holds each run's in their order, and tally counts the rows, so that a frame need not go through all runs.
	children map[string][]*model.Run
	tally    model.Tally
}

// NewTree returns the tree of a run, of which nothing is known yet.
func NewTree(rootID string) *Tree {
	return &Tree{rootID: rootID, runs: map[string]model.Run{}, children: map[string][]*model.Run{}, tally: model.Tally{}}
}

func (t *Tree) apply(event model.Event) {
	if event.Run != nil {
		t.put(*event.Run)
	}
	if event.Ask != nil {
		t.asks = model.TrackAsk(t.asks, *event.Ask)
	}
}

func (t *Tree) put(run model.Run) {
	if old, isKnown := t.runs[run.ID]; isKnown {
		siblings := t.children[old.ParentID]
		i, _ := slices.BinarySearchFunc(siblings, &old, model.CompareSiblings)
		t.children[old.ParentID] = slices.Delete(siblings, i, i+1)
		t.count(old, -1)
	}
	siblings := t.children[run.ParentID]
	i, _ := slices.BinarySearchFunc(siblings, &run, model.CompareSiblings)
	t.children[run.ParentID] = slices.Insert(siblings, i, &run)
	t.count(run, +1)
	t.runs[run.ID] = run
}

func (t *Tree) count(run model.Run, sign int) {
	if !run.IsGroup() {
		t.tally[run.Status] += sign
	}
}

// visibleRows returns all rows if they are within a limit, and else the first of the live ones.
func (t *Tree) visibleRows(limit int) (rows []model.Run) {
	if t.tally.Total() <= limit {
		return t.Rows()
	}
	var add func(siblings ...*model.Run)
	add = func(siblings ...*model.Run) {
		for _, run := range siblings {
			if len(rows) >= limit {
				return
			}
			if !run.Status.Ended() && !run.IsGroup() {
				rows = append(rows, *run)
			}
			add(t.children[run.ID]...)
		}
	}
	add(new(t.Root()))
	return rows
}

// Root returns the run itself.
func (t *Tree) Root() model.Run { return t.runs[t.rootID] }

// Children returns the runs right below the root, in task order.
func (t *Tree) Children() []model.Run {
	return slices.DeleteFunc(t.All(), func(run model.Run) bool { return run.ParentID != t.rootID })
}

// Workers returns the runs that do the root's work: a batch's children, or else the root itself.
func (t *Tree) Workers() []model.Run {
	if root, known := t.runs[t.rootID]; known && root.Role != model.RoleBatch {
		return []model.Run{root}
	}
	return t.Children()
}

// All returns all runs of the tree, each before its children.
func (t *Tree) All() []model.Run { return model.InTreeOrder(slices.Collect(maps.Values(t.runs))) }

// Rows returns all runs of the tree but its batches and workflows, each before its children.
func (t *Tree) Rows() []model.Run {
	return slices.DeleteFunc(t.All(), model.Run.IsGroup)
}

// finished reports whether there is nothing more to wait for. The root's event
// comes after those of its descendants, so all is known by then.
func (t *Tree) finished() bool {
	root := t.Root()
	return root.Status.Ended() || root.Status == model.StatusIdle && root.IsWatched()
}
