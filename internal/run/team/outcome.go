package team

import (
	"context"
	"strings"

	"covey/internal/model"
	"covey/internal/text"
)

// reasonLength bounds why a team has failed.
const reasonLength = 300

// outcomeAtRest decides about a team in which nobody has anything to do. A stalled one gets one warning.
func (v *supervisor) outcomeAtRest(ctx context.Context, lead model.Run, board []model.Task) (*model.Outcome, error) {
	done := countCompleted(board)
	left := text.Plural(len(board)-done, "task")
	switch done {
	case len(board):
		return v.outcomeOfResult(ctx, lead, done)
	case v.ToldStalled:
		return &model.Outcome{Status: model.StatusFailed, Reason: "all are idle, with " + left + " left"}, nil
	}
	return nil, v.tellLeadOnce(ctx, &v.ToldStalled, done, "All are idle, with "+left+" left. Get the work going, or the team fails.\n"+formatTasks(board))
}

// outcomeOfResult decides about a team at rest whose board is done. The lead hears once of each flaw in the result.
func (v *supervisor) outcomeOfResult(ctx context.Context, lead model.Run, done int) (*model.Outcome, error) {
	if err := v.team.work.completeResult(ctx); err != nil {
		switch {
		case ctx.Err() != nil:
			return nil, err
		case v.ToldUnmerged == done:
			return &model.Outcome{Status: model.StatusFailed, Reason: text.Line(err.Error(), reasonLength)}, nil
		}
		return nil, v.tellLeadOnce(ctx, &v.ToldUnmerged, done, model.AsError(err).Sentences()+" Mend that, or the team fails.")
	}
	completed := v.completed(ctx)
	if completed.Reason != "" && v.ToldLeftOut != done {
		return nil, v.tellLeadOnce(ctx, &v.ToldLeftOut, done,
			"Some "+completed.Reason+". To take them in, give their member a task to complete. Or else say in your last message that they are left out.")
	}
	// The members are still there, so that the lead can hand out what a failed check asks for.
	if lead.Role == model.RoleTeamLead && lead.IsWorker() && !v.pool.Verify(lead.ID) {
		return nil, nil
	}
	return completed, nil
}

// completed is the outcome of a team that has done its board. Its reason names what the result lacks.
func (v *supervisor) completed(ctx context.Context) *model.Outcome {
	outcome := &model.Outcome{Status: model.StatusCompleted}
	if branches := v.team.work.leftOut(ctx); len(branches) > 0 {
		outcome.Reason = "changes of no completed task are not in the result, but on " + strings.Join(branches, ", ")
	}
	return outcome
}

func (v *supervisor) outcomeWithoutLead(ctx context.Context, tree []model.Run) *model.Outcome {
	board := v.state.board()
	switch {
	case len(tree) > 0 && tree[0].IsWorker():
		return new(tree[0].Outcome())
	case len(board) > 0 && countCompleted(board) == len(board):
		return v.completed(ctx)
	}
	return &model.Outcome{Status: model.StatusCancelled, Reason: "its lead has ended"}
}
