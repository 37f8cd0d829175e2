package workflow

import (
	"slices"

	"covey/internal/model"
	"covey/internal/text"
)

// result joins those of the steps that no other needs. A check only passes on those that it needs.
func (e *execution) result() string {
	workflow := e.stored.Workflow
	var last []section
	for _, step := range workflow.Steps {
		isCarried := slices.ContainsFunc(workflow.From(step.ID)[1:], func(id string) bool { return !workflow.Steps[workflow.Index(id)].Check })
		if !isCarried && !step.Check {
			last = append(last, section{step.ID, joinJobs(e.progress[step.ID].Jobs)})
		}
	}
	if workflow.HasCheck() && e.live.Check() == nil {
		return text.Head(joinSteps(last), model.MaxResultSize-len(uncheckedNote)) + uncheckedNote
	}
	return text.Head(joinSteps(last), model.MaxResultSize)
}

// resultOfFailure is the output of the commands and landings that have failed. After a failed check it is the work's report, as a worker's is.
func (e *execution) resultOfFailure() string {
	var failed []section
	for _, step := range e.stored.Workflow.Steps {
		if p := e.progress[step.ID]; !step.HasWorkers() && !step.Check && !p.Done && len(p.Jobs) > 0 {
			failed = append(failed, section{step.ID, joinJobs(p.Jobs)})
		}
	}
	if len(failed) == 0 && hasFailed(e.live.Check()) {
		return e.result()
	}
	return text.Head(joinSteps(failed), model.MaxResultSize)
}
