package acp

import (
	"context"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"covey/internal/harness"
	"covey/internal/model"
)

// A recorder emits a worker's calls and steps. It is told what the protocol shows, and may have a better source.
type recorder interface {
	prompted(message string)
	replied(text string)
	usedTool(ctx context.Context, call action) error
	// costs takes what the session has cost so far.
	costs(dollars float64)
	// turnEnded takes the usage that came with a prompt's end, or nil. isCut says that a model call may have been cut short.
	turnEnded(ctx context.Context, usage *sdk.Usage, isCut bool) error
	// catchUp emits what is new in the better source.
	catchUp(ctx context.Context) error
	hasOpenTools() bool
	// finish emits the rest, once the agent is gone.
	finish(ctx context.Context, isCut bool) error
}

func (w *worker) newRecorder(ctx context.Context, s session) (recorder, error) {
	steps := stepper{emit: w.emit, open: map[string]bool{}}
	if w.agent.Historian == nil {
		return &listener{stepper: steps, total: model.Call{ID: w.agent.Info().Name + ":" + string(s.id), Model: s.model, Partial: true}}, nil
	}
	return newFollower(ctx, w.agent, w.spec, s, steps)
}

// stepper emits steps, and sees that every tool's has an end.
type stepper struct {
	emit func(harness.Event)
	// open holds the ids of the tool steps that have not ended.
	open map[string]bool
}

func (s stepper) step(step model.Step) {
	s.emit(harness.Event{Step: &step})
	switch {
	case step.Kind != model.StepTool:
	case step.EndedAt.IsZero():
		s.open[step.ID] = true
		if step.Label != "" {
			s.emit(harness.Event{Activity: step.Label})
		}
	default:
		delete(s.open, step.ID)
	}
}

func (s stepper) hasOpenTools() bool { return len(s.open) > 0 }

func (s stepper) endOpenTools() {
	now := time.Now()
	for id := range s.open {
		s.step(model.Step{ID: id, Kind: model.StepTool, Output: "Stopped before it returned", Failed: true, Time: now, EndedAt: now})
	}
}

// step is the call as a step of that id.
func (a action) step(id string) model.Step {
	step := model.Step{ID: id, Kind: model.StepTool, Time: time.Now()}
	if a.hasEnded() {
		step.Output, step.Failed, step.EndedAt = harness.Preview(a.Text()), a.Status == sdk.ToolCallStatusFailed, step.Time
	}
	return step
}
