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
	parts := slices.DeleteFunc(callParts(run, steps, over), func(p part) bool { return t.Payers[p.step.ID] != run.ID })
	var turnEnd time.Time // of the turn that a step is in, unless that is the last
	for i, step := range slices.Backward(steps) {
		if step.Kind == model.StepPrompt && i > 0 {
			turnEnd = steps[i-1].Time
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
			id: idOf("tool", run.ID+":"+step.ID), step: step, start: step.Time, end: end, whole: over || !step.EndedAt.IsZero(), wholeAt: end,
		})
	}
	return append(parts, self)
}

// ownSteps returns a run's steps, less those that a fork has inherited: the copied calls, and what they brought about.
func ownSteps(t model.Traced) []*model.Step {
	run := t.Run()
	// A worker pays for the calls of its harness's subagents too.
	isOwn := func(payer string) bool {
		return payer == run.ID || run.IsWatched() && slices.ContainsFunc(t.Lineage, func(r model.Run) bool { return r.ID == payer && r.IsWorker() })
	}
	var steps []*model.Step
	inherited := false
	for i := range t.Steps {
		step := &t.Steps[i]
		switch step.Kind {
		case model.StepPrompt:
			inherited = false
		case model.StepCall:
			inherited = !isOwn(t.Payers[step.ID])
			for inherited && len(steps) > 0 && steps[len(steps)-1].Kind == model.StepPrompt {
				steps = steps[:len(steps)-1]
			}
		}
		if step.Time.IsZero() {
			step.Time = startOf(run)
		}
		if !inherited {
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
		parts   []part
		prompts []*model.Step
		// inputs are the times at which the model was given something, since its last call.
		inputs []time.Time
	)
	atRest := run.Status == model.StatusIdle || run.Status == model.StatusBlocked
	for _, step := range steps {
		switch step.Kind {
		case model.StepPrompt:
			prompts, inputs = append(prompts, step), append(inputs, step.Time)
		case model.StepCall:
			p := part{id: idOf("call", step.ID), step: step, end: step.Time, wholeAt: step.Time, prompts: prompts}
			for _, input := range inputs {
				if !input.After(step.Time) {
					p.start = later(p.start, input)
				}
			}
			if p.start.IsZero() {
				p.start = step.Time
			} else if began := startOf(run); !began.After(step.Time) {
				p.start = later(p.start, began)
			}
			p.whole = over || atRest && step.Usage.PartialCalls == 0
			if n := len(parts); n > 0 && (run.IsWatched() || parts[n-1].step.Usage.PartialCalls == 0) {
				parts[n-1].whole = true // a worker's calls may overlap, since they include its subagents'
			}
			parts, prompts, inputs = append(parts, p), nil, slices.DeleteFunc(inputs, func(t time.Time) bool { return !t.After(step.Time) })
		case model.StepMessage, model.StepTool:
			if n := len(parts); n > 0 && len(prompts) == 0 {
				parts[n-1].made(step)
			}
			if !step.EndedAt.IsZero() {
				inputs = append(inputs, step.EndedAt)
			}
		}
	}
	return parts
}

// made adds a message or a tool call to the model call that made it.
func (p *part) made(step *model.Step) {
	p.end = later(p.end, step.Time)
	p.wholeAt = later(p.wholeAt, later(p.end, step.EndedAt))
	if step.Kind == model.StepMessage {
		p.replies = append(p.replies, step)
	}
}
