package land

import (
	"context"
	"slices"
	"strings"

	"covey/internal/model"
	"covey/internal/run/worktree"
)

const maxSubjects = 20

// subject is that of the run's checkpoints, and of its landing.
func subject(run model.Run) string { return worktree.Message(run.BareName(), "") }

// message returns that of the commit: the request's, or else the task and the subjects of the worker's own commits.
func (r *round) message(ctx context.Context) (string, error) {
	if r.req.Message != "" {
		return r.req.Message, nil
	}
	var task string
	if r.run.Role == model.RoleTask && !r.run.IsOnFleet() { // a lead's is covey's own prompt, and the fleet's is in its commits
		assignment, err := r.service.Store.Assignment(ctx, r.runID)
		if err != nil {
			return "", err
		}
		task = assignment.Task
	}
	subjects, err := worktree.Subjects(ctx, r.env, r.w)
	var list []string
	for _, each := range subjects {
		if item := "- " + each; each != subject(r.run) && !slices.Contains(list, item) && len(list) < maxSubjects {
			list = append(list, item)
		}
	}
	return strings.TrimSpace(worktree.Message(r.run.BareName(), task) + "\n\n" + strings.Join(list, "\n")), err
}
