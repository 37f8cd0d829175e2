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
}

// NewTree returns the tree of a run, of which nothing is known yet.
func NewTree(rootID string) *Tree { return &Tree{rootID: rootID, runs: map[string]model.Run{}} }

func (t *Tree) apply(event model.Event) {
	if event.Run != nil {
		t.runs[event.Run.ID] = *event.Run
	}
	if event.Ask != nil {
		t.asks = model.TrackAsk(t.asks, *event.Ask)
	}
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
