package model

import (
	"cmp"
	"slices"
)

// InTreeOrder puts each run before its children, and those in task order or
// else by age. Runs whose parent is not among them are roots: the live ones
// first, and the latest first.
func InTreeOrder(runs []Run) []Run { return InTreeOrderFunc(runs, compareRoots) }

// InTreeOrderFunc is InTreeOrder with another order of the roots.
func InTreeOrderFunc(runs []Run, compareRoots func(a, b *Run) int) []Run {
	children := make(map[string][]*Run, len(runs))
	for i := range runs {
		children[runs[i].ID] = nil
	}
	var roots []*Run
	for i := range runs {
		if siblings, hasParent := children[runs[i].ParentID]; hasParent {
			children[runs[i].ParentID] = append(siblings, &runs[i])
		} else {
			roots = append(roots, &runs[i])
		}
	}
	slices.SortFunc(roots, compareRoots)

	ordered := make([]Run, 0, len(runs))
	var add func([]*Run)
	add = func(siblings []*Run) {
		for _, run := range siblings {
			ordered = append(ordered, *run)
			add(slices.SortedFunc(slices.Values(children[run.ID]), CompareSiblings))
		}
	}
	add(roots)
	return ordered
}

// CompareSiblings puts the children of one run in task order, or else by age.
func CompareSiblings(a, b *Run) int {
	return cmp.Or(a.Position-b.Position, a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.ID, b.ID))
}

func compareRoots(a, b *Run) int {
	switch {
	case a.EndedAt == nil && b.EndedAt == nil:
		return cmp.Or(b.CreatedAt.Compare(a.CreatedAt), cmp.Compare(a.ID, b.ID))
	case a.EndedAt == nil:
		return -1
	case b.EndedAt == nil:
		return 1
	}
	return cmp.Or(b.EndedAt.Compare(*a.EndedAt), cmp.Compare(a.ID, b.ID))
}
