package codex

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/google/uuid"

	"covey/internal/harness"
	"covey/internal/harness/format/jsonl"
	"covey/internal/model"
)

// follower reports a worker's calls and steps from its rollout. The server's own
// report of a call has no id, and waits for the call's tools to finish. The rollout
// has it at once, and the reader is history's, so the two agree on every id.
type follower struct {
	path     string
	position []byte
	earlier  harness.Earlier
	emit     func(harness.Event)

	model   string
	working bool
	open    map[string]bool // the tool steps that have not ended
	// awaitsModel says that a prompt or a tool's output has yet to be answered by a model call.
	awaitsModel bool
	// usedTool says that a tool was called since the latest model call was counted.
	usedTool bool
}

// newFollower skips what a rollout already holds.
func newFollower(ctx context.Context, path string, emit func(harness.Event)) (*follower, error) {
	f := &follower{path: path, emit: emit, earlier: harness.Earlier{}, open: map[string]bool{}}
	return f, f.read(ctx, f.earlier.Add)
}

func (f *follower) read(ctx context.Context, take func(harness.Session)) error {
	err := jsonl.Read(ctx, f.path, f.position, func() jsonl.Parser { return &rollout{path: f.path} }, func(chunk harness.Chunk) error {
		f.position = chunk.Position
		for _, session := range chunk.Sessions {
			take(session)
		}
		return nil
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) { // it is made in the first turn
		return fmt.Errorf("read Codex's rollout: %w", err)
	}
	return nil
}

// catchUp emits what is new.
func (f *follower) catchUp(ctx context.Context) error { return f.read(ctx, f.report) }

func (f *follower) report(delta harness.Session) {
	f.earlier.Drop(&delta)
	f.model, f.working = delta.Model, delta.Turn.State == model.TurnWorking
	steps := delta.Steps
	for _, call := range delta.Calls {
		for ; len(steps) > 0 && !steps[0].Time.After(call.Time); steps = steps[1:] {
			f.reportStep(steps[0])
		}
		f.awaitsModel, f.usedTool = f.usedTool, false
		f.emit(harness.Event{Call: &call})
	}
	for _, step := range steps {
		f.reportStep(step)
	}
	if delta.Context != (model.ContextFill{}) {
		f.emit(harness.Event{Context: &delta.Context})
	}
	if delta.Activity != "" {
		f.emit(harness.Event{Activity: delta.Activity})
	}
}

func (f *follower) reportStep(step model.Step) {
	f.emit(harness.Event{Step: &step})
	switch {
	case step.Kind == model.StepPrompt:
		f.awaitsModel = true
	case step.Kind != model.StepTool:
	case step.EndedAt.IsZero():
		f.open[step.ID], f.usedTool = true, true
		f.emit(harness.Event{Activity: step.Label})
	default:
		delete(f.open, step.ID)
	}
}

// isCalling reports whether a model call is under way, as far as the rollout shows.
func (f *follower) isCalling() bool { return f.working && f.awaitsModel && len(f.open) == 0 }

// finish emits the rest, once the server is gone.
func (f *follower) finish(ctx context.Context, cutShort bool) error {
	err := f.catchUp(ctx)
	now := time.Now()
	if cutShort {
		// Codex gives such a call neither an id nor a usage.
		f.emit(harness.Event{Call: &model.Call{ID: callID(uuid.NewString()), Model: f.model, Time: now, Partial: true}})
	}
	for id := range f.open {
		f.emit(harness.Event{Step: &model.Step{ID: id, Kind: model.StepTool, Output: "Stopped before it returned", Failed: true, Time: now, EndedAt: now}})
	}
	return err
}
