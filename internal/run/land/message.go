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
	task, err := r.task(ctx)
	if err != nil {
		return "", err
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

// task returns what the worker was told, or "".
func (r *round) task(ctx context.Context) (string, error) {
	switch {
	case r.run.Role != model.RoleTask: // a lead's is covey's own prompt
		return "", nil
	case r.run.IsOnFleet(): // its machine has put it in the checkpoint, and Temporal may have forgotten it
		return worktree.PushedBody(ctx, r.env, r.w, subject(r.run))
	}
	assignment, err := r.service.Store.Assignment(ctx, r.runID)
	return assignment.Task, err
}
