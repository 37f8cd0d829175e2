package team

import (
	"context"
	"strings"

	"covey/internal/model"
)

// begin titles a member by a task that it has claimed, makes its worktree ready, and returns what it must be told, if anything.
func (t *team) begin(ctx context.Context, member string, task model.Task) (note string) {
	if member != leadName {
		t.work.pool.Retitle(t.runs[member], model.TitleOf(member, task.Subject))
	}
	return strings.TrimSpace(t.work.outOfSight(member, dependencies(task, t.state.board())) + t.work.catchUp(ctx, member))
}

// complete shares a member's work, and only then completes its task.
func (t *team) complete(ctx context.Context, member, id, result string) (task model.Task, err error) {
	if err := checkSize("result", result); err != nil {
		return task, err
	}
	task, err = t.state.held(member, id)
	if err != nil {
		return task, err
	}
	err = t.work.share(ctx, member, task, func(commit string) (err error) {
		task, err = t.state.complete(ctx, member, task.ID, result, commit)
		return err
	})
	return task, err
}
