package tui

import (
	"slices"

	"covey/internal/model"
)

// children groups runs by their parents. Those of the roots are under "".
type children map[string][]*model.Run

// childrenOf takes runs in tree order. One whose parent is not among them is a root.
func childrenOf(runs []model.Run) children {
	byParent := children{}
	seen := make(map[string]bool, len(runs))
	for i := range runs {
		parent := runs[i].ParentID
		if !seen[parent] {
			parent = ""
		}
		seen[runs[i].ID] = true
		byParent[parent] = append(byParent[parent], &runs[i])
	}
	return byParent
}

// toLand returns the highest runs of a tree whose finished work has yet to land. What is below one, such as
// a team's members, is its to bring in. Once a candidate of a best-of batch has landed, the others are not wanted.
func (c children) toLand(run *model.Run) (owners []*model.Run) {
	switch w := run.Worktree; {
	case w != nil && run.Status.Ended() && !w.Removed && w.Files > 0 && !isDelivered(run):
		return []*model.Run{run}
	case w != nil, run.BestOf > 0 && slices.ContainsFunc(c[run.ID], isDelivered):
		return nil
	}
	for _, child := range c[run.ID] {
		owners = append(owners, c.toLand(child)...)
	}
	return owners
}

// isDelivered reports whether a run's work is on its target, or in a pull request.
func isDelivered(run *model.Run) bool {
	landing := lastLanding(*run)
	return landing != nil && !landing.Status.Refused()
}

func lastLanding(run model.Run) *model.Landing {
	if run.Worktree == nil {
		return nil
	}
	return run.Worktree.Landing
}

// hasWorktree reports whether a run has one, or a descendant has.
func (c children) hasWorktree(run *model.Run) bool {
	return run.Worktree != nil || run.ID != "" && slices.ContainsFunc(c[run.ID], c.hasWorktree)
}

// landable returns the runs that a landing of this one lands: itself however it has ended, or else its completed workers.
func (c children) landable(run *model.Run) []*model.Run {
	if run.ID == "" {
		return nil
	}
	if w := run.Worktree; w != nil && w.Removed && w.Commits > 0 && run.Status.Ended() && !isDelivered(run) {
		return []*model.Run{run} // its branch has the work
	}
	if run.Worktree != nil {
		return c.toLand(run)
	}
	return slices.DeleteFunc(c.toLand(run), func(owner *model.Run) bool { return owner.Status != model.StatusCompleted })
}
