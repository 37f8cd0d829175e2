package common

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
)

// Progress emits a worker's steps, activity and reply, but only what has changed.
type Progress struct {
	emit             func(harness.Event)
	steps            map[string]model.Step
	running          []model.Step // tool calls
	activity, result string
	context          model.ContextFill
}

// NewProgress returns that of a worker that has done nothing yet.
func NewProgress(emit func(harness.Event)) *Progress {
	return &Progress{emit: emit, steps: map[string]model.Step{}}
}

// What a worker does outside its tools.
const (
	Thinking   = "Thinking"
	Writing    = "Writing"
	Compacting = "Compacting the conversation"
)

// Step reports a step. The newest tool call that is running becomes the activity.
func (p *Progress) Step(step model.Step) {
	if step == p.steps[step.ID] {
		return
	}
	p.steps[step.ID] = step
	p.emit(harness.Event{Step: &step})
	if step.Kind != model.StepTool {
		return
	}
	p.running = slices.DeleteFunc(p.running, func(s model.Step) bool { return s.ID == step.ID })
	if step.EndedAt.IsZero() {
		p.running = append(p.running, step)
	}
	if len(p.running) > 0 {
		p.Activity(p.running[len(p.running)-1].Label)
	}
}

// Retry reports that OpenCode will try the model call of a message again.
func (p *Progress) Retry(messageID string, attempt int, reason string) {
	label := harness.Label(fmt.Sprintf("Retry %d: %s", attempt, harness.ErrorMessage(reason)))
	p.Step(model.Step{ID: fmt.Sprintf("%s:retry:%d", messageID, attempt), Kind: model.StepNote, Label: label, Time: time.Now().UTC()})
	p.Activity(label)
}

// Activity reports what the worker is doing.
func (p *Progress) Activity(activity string) {
	if activity != p.activity {
		p.activity = activity
		p.emit(harness.Event{Activity: activity})
	}
}

// Context reports what a message says of the context, if anything.
func (p *Progress) Context(fill model.ContextFill) {
	if fill != (model.ContextFill{}) && fill != p.context {
		p.context = fill
		p.emit(harness.Event{Context: &fill})
	}
}

// Reply reports the texts of the latest reply, unless they are blank.
func (p *Progress) Reply(texts []string) {
	if result := strings.TrimSpace(strings.Join(texts, "\n\n")); result != "" && result != p.result {
		p.result = result
		p.emit(harness.Event{Result: result})
	}
}
