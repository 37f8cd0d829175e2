package plan

import (
	"cmp"
	"context"
	"slices"

	"covey/internal/config"
	"covey/internal/model"
	"covey/internal/store"
)

const worktreeBriefing = `You work in %s, a git worktree of your own, on the branch %s. Stay on that branch. What you leave there is committed for you when you reply.
It was made from the checkout %s, which you must not change: where you are given a path in that checkout, use the same file in your worktree.`

// planWorktrees names a worktree for each worker, if the request or one of its agents asks for that.
func (p Planner) planWorktrees(ctx context.Context, req Request, workers []Worker) (warnings []string, err error) {
	profiles := workers[0].Terms.Profiles
	if req.SharedWorktree == nil && !slices.ContainsFunc(profiles, func(profile Profile) bool { return profile.Worktree }) {
		return nil, nil
	}
	for _, profile := range profiles {
		if profile.Kind == model.KindSubagent && !profile.hasOwnProcess() {
			return nil, model.Invalid("agent %s cannot have a worktree: on %s, a worker of kind subagent works in its parent's directory", profile.Name, profile.Harness).
				WithFix("Choose another kind, or do without a worktree.").At("worktree")
		}
	}
	if req.SharedWorktree != nil {
		for i := range workers {
			workers[i].Terms.Assignment.SharedWorktree = req.SharedWorktree
			workers[i].Run.Project = config.ProjectRoot(req.SharedWorktree.Checkout)
		}
		return nil, nil
	}
	checkout, err := p.Worktrees.Inspect(ctx, req.Env, req.Dir, req.Settings.Worktree)
	if err != nil {
		return nil, model.ErrorAt("worktree", err)
	}
	for i := range workers {
		run := &workers[i].Run
		run.Worktree, run.Cwd = checkout.Plan(run.ID, cmp.Or(req.Handle, run.Title))
	}
	return checkout.Warnings, nil
}

// existingDir returns the directory in which to check that an ended worker can go on: its own, unless that is yet to be made again.
func existingDir(run model.Run, assignment store.Assignment) (string, error) {
	err := CheckDir(run.Cwd)
	switch {
	case err != nil && run.Worktree != nil:
		return run.Project, CheckDir(run.Project)
	case err != nil && assignment.SharedWorktree != nil:
		return "", model.Conflict("the worktree that run %s worked in has been removed", model.ShortID(run.ID)).WithFix("Start a new run.")
	}
	return run.Cwd, err
}
