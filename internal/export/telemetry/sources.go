package telemetry

import (
	"slices"
	"time"

	"covey/internal/model"
)

// spanSource is what one span stands for: a run, or one of its model calls or tool calls.
type spanSource struct {
	id spanID
	// step is nil for the run itself.
	step       *model.Step
	start, end time.Time
	// complete says that it will not change any more, and completedAt since about when.
	complete    bool
	completedAt time.Time
	// awaitsTool says that a tool call which it made has yet to return, and will then move completedAt.
	awaitsTool bool
	// prompts and replies are the steps that its content comes from.
	prompts, replies []*model.Step
}

// endOf returns when a run ended, or else its last sign of life.
func endOf(run model.Run) time.Time {
	if run.EndedAt != nil {
		return *run.EndedAt
	}
	return run.UpdatedAt
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func startOf(run model.Run) time.Time {
	if run.StartedAt != nil && !run.StartedAt.IsZero() {
		return *run.StartedAt
	}
	if !run.CreatedAt.IsZero() {
		return run.CreatedAt
	}
	return endOf(run)
}

// spanSources returns a run's calls and tool calls, and last the run. If the run has ended, they are all complete.
func spanSources(t model.Traced, ended bool) []spanSource {
	run := t.Run()
	steps := ownSteps(t)
	self := spanSource{id: runSpanID(run.ID), start: startOf(run), end: later(startOf(run), endOf(run)), complete: ended, completedAt: endOf(run)}
	if i := slices.IndexFunc(steps, func(s *model.Step) bool { return s.Kind == model.StepPrompt }); i >= 0 {
		self.prompts = steps[i : i+1]
	}
	sources := callSources(run, steps, ended)
	var turnEnd time.Time // of the turn that a step is in, unless that is the last
	// A tool call of a transcript is abandoned if the model has answered a later prompt.
	var isAnswered, isAbandoned bool
	for i, step := range slices.Backward(steps) {
		isAnswered = isAnswered || step.Kind == model.StepCall
		if step.Kind == model.StepPrompt && i > 0 {
			turnEnd = steps[i-1].Time
			isAbandoned = isAnswered && run.IsWatched()
		}
		if step.Kind != model.StepTool {
			continue
		}
		end := step.EndedAt
		if end.IsZero() { // it has not returned
			end = turnEnd
			if end.IsZero() {
				end = self.end
			}
		}
		end = later(step.Time, end)
		sources = append(sources, spanSource{
			id: idOf("tool", run.ID+":"+step.ID), step: step, start: step.Time, end: end,
			complete: ended || isAbandoned || !step.EndedAt.IsZero(), completedAt: end,
		})
	}
	return append(sources, self)
}

// ownSteps returns a run's steps, less its notes and those that a fork has inherited: the copied calls, and what they brought about.
func ownSteps(t model.Traced) []*model.Step {
	run := t.Run()
	var steps []*model.Step
	inherited := false
	for i := range t.Steps {
		step := &t.Steps[i]
		switch step.Kind {
		case model.StepPrompt:
			inherited = false
		case model.StepCall:
			inherited = t.Payers[step.ID] != run.ID
			for inherited && len(steps) > 0 && steps[len(steps)-1].Kind != model.StepCall {
				steps = steps[:len(steps)-1]
			}
		}
		if step.Time.IsZero() {
			step.Time = startOf(run)
		}
		if !inherited && step.Kind != model.StepNote {
			steps = append(steps, step)
		}
	}
	return steps
}

// callSources gives each model call its times. Harnesses record one moment of a
// call, so it lasts from the prompt or tool result that it answers until the
// last message or tool call that it makes.
func callSources(run model.Run, steps []*model.Step, ended bool) []spanSource {
	var (
		sources []spanSource
		// between has the steps since the last call.
		between []*model.Step
	)
	// attachOutputs gives the last call what it made: the steps that follow it up to a time, and before any prompt.
	attachOutputs := func(until time.Time) {
		for _, step := range between {
			if len(sources) == 0 || step.Kind == model.StepPrompt || step.Time.After(until) {
				return
			}
			sources[len(sources)-1].addOutput(step)
		}
	}
	isWaiting := run.Status == model.StatusIdle || run.Status == model.StatusBlocked
	var lastReturn time.Time // of a tool call, which a harness may record ahead of the model call that made it
	for _, step := range steps {
		if step.Kind != model.StepCall {
			between = append(between, step)
			continue
		}
		call := spanSource{
			id: idOf("call", step.ID), step: step, end: step.Time, completedAt: step.Time,
			complete: ended || isWaiting && step.Usage.PartialCalls == 0,
			start:    callStart(step.Time, startOf(run), lastReturn, between),
		}
		attachOutputs(call.start)
		lastReturn = time.Time{}
		for _, earlier := range between {
			if earlier.Kind == model.StepPrompt {
				call.prompts = append(call.prompts, earlier)
			} else if earlier.Time.After(call.start) {
				call.addOutput(earlier)
				lastReturn = later(lastReturn, earlier.EndedAt)
			}
		}
		if last := len(sources) - 1; last >= 0 && (run.IsWatched() || sources[last].step.Usage.PartialCalls == 0) {
			sources[last].complete = true // a worker's transcript may yet complete a call that its stream left partial
		}
		sources = append(sources, call)
		between = nil
	}
	if len(between) > 0 {
		attachOutputs(between[len(between)-1].Time)
	}
	for i := range sources {
		sources[i].awaitsTool = sources[i].awaitsTool && !ended
	}
	return sources
}

// callStart returns when the model was last given something before a call was recorded, though not before its run began.
func callStart(recorded, began, lastReturn time.Time, before []*model.Step) (start time.Time) {
	given := []time.Time{lastReturn}
	for _, step := range before {
		given = append(given, step.EndedAt)
		if step.Kind == model.StepPrompt {
			given = append(given, step.Time)
		}
	}
	for _, t := range given {
		if !t.After(recorded) {
			start = later(start, t)
		}
	}
	switch {
	case start.IsZero():
		return recorded
	case began.After(recorded):
		return start
	}
	return later(start, began)
}

// addOutput adds a message or a tool call to the model call that made it.
func (s *spanSource) addOutput(step *model.Step) {
	s.end = later(s.end, step.Time)
	s.completedAt = later(s.completedAt, later(s.end, step.EndedAt))
	if step.Kind == model.StepTool && step.EndedAt.IsZero() {
		s.awaitsTool = true
	}
	if step.Kind == model.StepMessage {
		s.replies = append(s.replies, step)
	}
}
