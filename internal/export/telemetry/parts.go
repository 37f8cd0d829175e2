package telemetry

import (
	"slices"
	"time"

	"covey/internal/model"
)

// part is what one span stands for: a run, or one of its model calls or tool calls.
type part struct {
	id spanID
	// step is nil for the run itself.
	step       *model.Step
	start, end time.Time
	// whole says that no more is to be learned of it, and wholeAt since about when.
	whole   bool
	wholeAt time.Time
	// waiting says that a tool call which it made has yet to return, and will then move wholeAt.
	waiting bool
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

// partsOf returns a run's calls and tool calls, and last the run. With over, they are all whole.
func partsOf(t model.Traced, over bool) []part {
	run, steps := t.Run(), ownSteps(t)
	self := part{id: runSpanID(run.ID), start: startOf(run), end: later(startOf(run), endOf(run)), whole: over, wholeAt: endOf(run)}
	if i := slices.IndexFunc(steps, func(s *model.Step) bool { return s.Kind == model.StepPrompt }); i >= 0 {
		self.prompts = steps[i : i+1]
	}
	parts := callParts(run, steps, over)
	var turnEnd time.Time // of the turn that a step is in, unless that is the last
	// A tool call of a transcript has been given up if the model has answered a later prompt.
	var isAnswered, isGivenUp bool
	for i, step := range slices.Backward(steps) {
		isAnswered = isAnswered || step.Kind == model.StepCall
		if step.Kind == model.StepPrompt && i > 0 {
			turnEnd, isGivenUp = steps[i-1].Time, isAnswered && run.IsWatched()
		}
		if step.Kind != model.StepTool {
			continue
		}
		end := step.EndedAt
		if end.IsZero() { // it has not returned
			if end = turnEnd; end.IsZero() {
				end = self.end
			}
		}
		end = later(step.Time, end)
		parts = append(parts, part{
			id: idOf("tool", run.ID+":"+step.ID), step: step, start: step.Time, end: end,
			whole: over || isGivenUp || !step.EndedAt.IsZero(), wholeAt: end,
		})
	}
	return append(parts, self)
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

// callParts gives each model call its times. Harnesses record one moment of a
// call, so it lasts from the prompt or tool result that it answers until the
// last message or tool call that it makes.
func callParts(run model.Run, steps []*model.Step, over bool) []part {
	var (
		parts []part
		// between has the steps since the last call.
		between []*model.Step
	)
	// settle gives the last call what it made: the steps that follow it up to a time, and before any prompt.
	settle := func(until time.Time) {
		for _, step := range between {
			if len(parts) == 0 || step.Kind == model.StepPrompt || step.Time.After(until) {
				return
			}
			parts[len(parts)-1].made(step)
		}
	}
	atRest := run.Status == model.StatusIdle || run.Status == model.StatusBlocked
	var lastReturn time.Time // of a tool call, which a harness may record ahead of the model call that made it
	for _, step := range steps {
		if step.Kind != model.StepCall {
			between = append(between, step)
			continue
		}
		p := part{
			id: idOf("call", step.ID), step: step, end: step.Time, wholeAt: step.Time, whole: over || atRest && step.Usage.PartialCalls == 0,
			start: callStart(step.Time, startOf(run), lastReturn, between),
		}
		settle(p.start)
		lastReturn = time.Time{}
		for _, earlier := range between {
			if earlier.Kind == model.StepPrompt {
				p.prompts = append(p.prompts, earlier)
			} else if earlier.Time.After(p.start) {
				p.made(earlier)
				lastReturn = later(lastReturn, earlier.EndedAt)
			}
		}
		if n := len(parts); n > 0 && (run.IsWatched() || parts[n-1].step.Usage.PartialCalls == 0) {
			parts[n-1].whole = true // a worker's transcript may yet complete a call that its stream left partial
		}
		parts, between = append(parts, p), nil
	}
	if len(between) > 0 {
		settle(between[len(between)-1].Time)
	}
	for i := range parts {
		parts[i].waiting = parts[i].waiting && !over
	}
	return parts
}

// callStart returns when the model was last given something before a call was recorded, though not before its run began.
func callStart(recorded, began, lastReturn time.Time, before []*model.Step) (start time.Time) {
	given := []time.Time{lastReturn}
	for _, step := range before {
		if given = append(given, step.EndedAt); step.Kind == model.StepPrompt {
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

// made adds a message or a tool call to the model call that made it.
func (p *part) made(step *model.Step) {
	p.end = later(p.end, step.Time)
	p.wholeAt = later(p.wholeAt, later(p.end, step.EndedAt))
	p.waiting = p.waiting || step.Kind == model.StepTool && step.EndedAt.IsZero()
	if step.Kind == model.StepMessage {
		p.replies = append(p.replies, step)
	}
}
