package land

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"covey/internal/model"
)

// choice is the runs of a tree that are to land.
type choice struct {
	runs []model.Run
	// unpicked are the other candidates of a best-of batch.
	unpicked []string
	warnings []string
}

func (c choice) runIDs() (ids []string) {
	for _, run := range c.runs {
		ids = append(ids, run.ID)
	}
	return ids
}

func (s *Service) choose(ctx context.Context, runID string, pick int) (choice, error) {
	named, err := s.Store.Run(ctx, runID)
	if err := cmp.Or(err, named.CheckWorktreeLocal()); err != nil {
		return choice{}, err
	}
	id := model.ShortID(runID)
	switch {
	case named.BestOf > 0:
		return pickCandidate(named, pick)
	case pick != 0:
		return choice{}, model.Invalid("run %s is no best-of batch, so there is nothing to pick from", id).WithFix("Land it without a pick.").WithFlag("--pick").At("pick")
	case named.Worktree != nil:
		return s.chooseOne(ctx, named)
	}
	tree, err := s.Store.Tree(ctx, runID)
	if err != nil {
		return choice{}, err
	}
	if slices.ContainsFunc(tree, func(run model.Run) bool { return run.Worktree != nil }) {
		return chooseOwners(named.Run, tree)
	}
	return choice{}, noWorktree(named)
}

func noWorktree(run model.RunDetail) error {
	id := model.ShortID(run.ID)
	switch {
	case run.IsOnFleet() && !run.Status.Ended():
		return stillLive(run.Run)
	case run.IsOnFleet():
		return model.Conflict("run %s has pushed no changes", id).WithFix(`"covey wait %s" prints its replies.`, id)
	}
	for _, ancestor := range run.Ancestors {
		if owner := model.ShortID(ancestor.ID); ancestor.Worktree.Holds(run.Cwd) {
			return model.Invalid("run %s shares the worktree of %s", id, owner).WithFix(`"covey land %s" lands all the work in it.`, owner)
		}
	}
	return model.Invalid("run %s has no worktree: its edits are in %s already", id, run.Cwd).
		WithFix("Commit them there. Start a run in a worktree to land it.").WithFlag("covey run --worktree")
}

// chooseOne chooses a run that was named itself, however it has ended.
func (s *Service) chooseOne(ctx context.Context, named model.RunDetail) (choice, error) {
	if !named.Status.Ended() {
		return choice{}, stillLive(named.Run)
	}
	if named.ParentID != "" {
		parent, err := s.Store.Run(ctx, named.ParentID)
		if err != nil {
			return choice{}, err
		}
		if parent.BestOf > 0 {
			return pickCandidate(parent, named.Position)
		}
	}
	return choice{runs: []model.Run{named.Run}}, nil
}

func pickCandidate(batch model.RunDetail, pick int) (c choice, err error) {
	var candidates []string
	for _, run := range batch.Children {
		candidates = append(candidates, fmt.Sprintf("%d is %s (%s, %s)", run.Position, model.ShortID(run.ID), run.Harness, run.Status))
		switch {
		case run.Position == pick && !run.Status.Ended():
			return c, stillLive(run)
		case run.Position == pick:
			c.runs = []model.Run{run}
		case run.Worktree != nil && !run.Worktree.Removed:
			c.unpicked = append(c.unpicked, run.ID)
		}
	}
	if id := model.ShortID(batch.ID); len(c.runs) == 0 {
		return c, model.Invalid("batch %s has %d candidates, and one of them is to be picked: %s", id, len(candidates), strings.Join(candidates, "; ")).
			WithFix(`Pick the one to land. "covey show %s" compares them.`, id).WithFlag("--pick N").At("pick")
	}
	return c, nil
}

// chooseOwners chooses the highest runs of a tree that have worktrees. What is below one, such as a team's members, is its to bring in.
func chooseOwners(root model.Run, tree []model.Run) (c choice, err error) {
	covered := map[string]bool{}
	var live []model.Run
	for _, run := range tree {
		id := model.ShortID(run.ID)
		covered[run.ID] = covered[run.ParentID] || run.Worktree != nil || run.BestOf > 0 || run.IsOnFleet() && run.IsWorker() && !run.Status.Ended()
		switch {
		case covered[run.ParentID] || !covered[run.ID]:
		case run.BestOf > 0:
			c.warnings = append(c.warnings, fmt.Sprintf(`skipped %s, a best-of batch; "covey land %[1]s --pick N" lands one of it`, id))
		case !run.Status.Ended():
			live = append(live, run)
			c.warnings = append(c.warnings, fmt.Sprintf(`skipped %s, which is %s; land it after "covey wait %[1]s"`, id, run.Status))
		case run.Status == model.StatusCompleted || run.Worktree.HasLanded():
			c.runs = append(c.runs, run)
		default:
			c.warnings = append(c.warnings, fmt.Sprintf(`skipped %s, which is %s; "covey land %[1]s" lands what it did`, id, run.Status))
		}
	}
	id := model.ShortID(root.ID)
	switch {
	case len(c.runs) > 0:
		return c, nil
	case len(live) > 0:
		return c, stillLive(live[0])
	}
	return c, model.Conflict("run %s has no completed work: %s", id, strings.Join(c.warnings, "; ")).WithFix(`"covey diff %s" shows what there is.`, id)
}

func stillLive(run model.Run) error {
	id := model.ShortID(run.ID)
	return model.Conflict("run %s is still %s", id, run.Status).WithFix(`Wait for it with "covey wait %s", or stop it with "covey cancel %[1]s".`, id)
}
