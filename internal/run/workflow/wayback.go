package workflow

import (
	"context"
	"fmt"
	"maps"
	"strings"

	"covey/internal/model"
	"covey/internal/store"
	"covey/internal/text"
)

// stepReturn is the error of a step whose failure sends the workflow back to an earlier one.
type stepReturn struct {
	from     model.WorkflowStep
	feedback string
}

func (r *stepReturn) Error() string {
	return fmt.Sprintf("step %s goes back to %s", r.from.ID, r.from.OnFailure.BackTo)
}

// maxReturns returns how often the step may send the workflow back, in all.
func (s *stepRun) maxReturns() int {
	back := s.step.OnFailure
	if check := s.execution.live.Check(); s.step.Check && back.BackTo != "" && back.Times == 0 && check != nil {
		return check.Retries
	}
	return back.Times
}

// feedback tells an earlier step's worker how this step has failed.
func (s *stepRun) feedback(failure error) string {
	output := "It printed nothing."
	if result := joinJobs(s.progress.Jobs); result != "" {
		output = "Its output:\n\n" + text.Head(result, max(s.execution.stored.Workflow.MaxCarry, model.DefaultMaxCarry))
	}
	return fmt.Sprintf("covey: the later step %q has failed on this work: %s\n\n%s\n\n"+
		"Mend the cause, without weakening a test or a check. Then reply in full as your task asks: this reply replaces any earlier one.",
		s.step.ID, model.AsError(failure).Message, output)
}

// repeatedBy returns the steps that run again after some returns, by id.
func (e *execution) repeatedBy(returns []*stepReturn) map[string]bool {
	repeated := map[string]bool{}
	for _, r := range returns {
		for _, id := range e.stored.Workflow.From(r.from.OnFailure.BackTo) {
			repeated[id] = true
		}
	}
	return repeated
}

// goBack reopens the steps that some returns repeat, none of which may be running. It stores that and the counts in one write.
func (e *execution) goBack(ctx context.Context, returns []*stepReturn) error {
	reopened := progress{}
	for id := range e.repeatedBy(returns) {
		reopened[id] = store.StepProgress{Returns: e.progress[id].Returns}
	}
	for _, r := range returns {
		from := reopened[r.from.ID]
		from.Returns++
		reopened[r.from.ID] = from

		id := r.from.OnFailure.BackTo
		target := reopened[id]
		target.Feedback = strings.TrimSpace(target.Feedback + "\n\n" + r.feedback)
		if jobs := e.progress[id].Jobs; len(jobs) == 1 && jobs[0].Item == "" { // a fan-out's items may differ this time
			target.Former = jobs[0]
		}
		reopened[id] = target
		e.live.Note(r.Error(), false)
	}
	return e.reopen(ctx, reopened)
}

// reopen replaces the progress of some steps.
func (e *execution) reopen(ctx context.Context, steps progress) error {
	maps.Copy(e.progress, steps)
	return e.service.store.Write(ctx, func(tx *store.Tx) {
		for id, p := range steps {
			tx.PutStepProgress(e.run.ID, id, p)
		}
	})
}
