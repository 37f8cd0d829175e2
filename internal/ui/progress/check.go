package progress

import (
	"fmt"

	"covey/internal/model"
	"covey/internal/ui/view"
)

// feedbackLines is how much is shown of the output that goes back to a worker.
const feedbackLines = 5

// checkLines says what an event changes about a run's check.
func (t *Tree) checkLines(event model.Event) []string {
	if event.Run == nil || event.Run.Check == nil {
		return nil
	}
	if lines := t.feedback(event, 0); lines != nil {
		return lines
	}
	check, before := event.Run.Check, t.run(event.Run.ID).Check
	isNews := before != nil && (check.Status != before.Status || check.Attempts != before.Attempts)
	if !isNews || check.Status == model.CheckPending || check.Status == model.CheckFailed { // the run's own status reports the last failure
		return nil
	}
	return []string{model.ShortID(event.Run.ID) + " " + view.Join(view.Check(check), view.Faint.Line(check.Command))}
}

// feedback reports a failure of a check once its worker goes on, which takes the verdict back.
// It also goes by the count of runs, since no event may have shown the verdict.
func (t *Tree) feedback(event model.Event, width int) []string {
	if event.Run == nil || event.Run.Status.Ended() || t.run(event.Run.ID).Status.Ended() {
		return nil
	}
	check, before := event.Run.Check, t.run(event.Run.ID).Check
	if check == nil || before == nil || check.Failure == "" || check.Status == model.CheckFailed {
		return nil
	}
	if check.Attempts == before.Attempts && before.Status != model.CheckFailed {
		return nil
	}
	failure := view.Red.Line(fmt.Sprintf("check failed (%s)", check.Failure))
	lines := []string{model.ShortID(event.Run.ID) + " " + view.Join(failure, "back to the worker")}
	return append(lines, view.OutputTail(check.Output, feedbackLines, width)...)
}
