package acp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/google/uuid"

	"covey/internal/harness"
	"covey/internal/model"
)

// outcomeTimeout is how long after the end of a turn its transcript may still be written.
const outcomeTimeout = 2 * time.Second

// follower is the recorder of an agent that keeps a transcript. Its reader is history's, so the two agree on every id.
type follower struct {
	stepper
	agent   Agent
	spec    harness.Spec
	session session

	source   string
	position []byte
	earlier  harness.Earlier
	// calls and ended hold the ids of the calls, and of the ended tools, so far. A transcript may write either again.
	calls, ended map[string]bool
	// model is that of the latest call.
	model string
	// awaitsModel says that a prompt or a tool's output has yet to be answered by a model call.
	awaitsModel bool
	// hasReplied says that the model has been seen at work.
	hasReplied bool
	// turn and result are the transcript's account of the latest prompt.
	turn   model.Turn
	result string
}

// newFollower skips what a transcript already holds.
func newFollower(ctx context.Context, agent Agent, spec harness.Spec, s session, steps stepper) (*follower, error) {
	f := &follower{
		stepper: steps, agent: agent, spec: spec, session: s, model: s.model,
		calls: map[string]bool{}, ended: map[string]bool{}, earlier: harness.Earlier{},
	}
	return f, f.read(ctx, f.earlier.Add)
}

func (f *follower) read(ctx context.Context, take func(harness.Session)) error {
	if f.source == "" {
		f.source = f.agent.Transcript(f.spec, string(f.session.id))
	}
	if f.source == "" {
		return nil
	}
	err := f.agent.Historian.Read(ctx, f.source, f.position, func(chunk harness.Chunk) error {
		f.position = chunk.Position
		for _, session := range chunk.Sessions {
			take(session)
		}
		return nil
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("read its transcript: %w", err)
	}
	return nil
}

func (f *follower) catchUp(ctx context.Context) error { return f.read(ctx, f.report) }

func (f *follower) report(delta harness.Session) {
	f.earlier.Drop(&delta)
	if delta.Parent.Key == "" {
		f.turn, f.result = delta.Turn, cmp.Or(delta.Result, f.result)
	}
	steps := delta.Steps
	for _, call := range delta.Calls {
		for ; len(steps) > 0 && steps[0].Time.Before(call.Time); steps = steps[1:] {
			f.reportStep(steps[0])
		}
		if !f.calls[call.ID] {
			f.calls[call.ID], f.model, f.awaitsModel = true, call.Model, false
		}
		f.emit(harness.Event{Call: &call})
	}
	for _, step := range steps {
		f.reportStep(step)
	}
}

func (f *follower) reportStep(step model.Step) {
	if f.ended[step.ID] && step.EndedAt.IsZero() {
		return
	}
	if !step.EndedAt.IsZero() && !f.ended[step.ID] {
		f.ended[step.ID], f.awaitsModel = true, true
	}
	f.step(step)
}

func (f *follower) prompted(string) {
	f.awaitsModel, f.turn, f.result = true, model.Turn{State: model.TurnWorking}, ""
}

func (f *follower) replied(string) { f.hasReplied = true }
func (*follower) costs(float64)    {}

// usedTool ends the step of a failed call that has the same id in the transcript, which may never learn of a refusal.
func (f *follower) usedTool(ctx context.Context, call action) error {
	f.hasReplied = true
	err := f.catchUp(ctx)
	if call.Status == sdk.ToolCallStatusFailed && f.open[call.ID] {
		f.reportStep(call.step(call.ID))
	}
	return err
}

func (f *follower) turnEnded(ctx context.Context, _ *sdk.Usage, isCut bool) error {
	err := f.catchUp(ctx)
	if f.agent.ExplainTurn != nil {
		if err != nil || isCut {
			return err
		}
		return f.awaitOutcome(ctx)
	}
	hidesCalls := f.agent.HidesCalls != nil && f.agent.HidesCalls(f.session.model) && len(f.calls) > 0
	if hidesCalls || isCut && f.awaitsModel && !f.hasOpenTools() {
		f.markLowerBound()
	}
	return err
}

// awaitOutcome returns the fault of a turn that has ended, once the transcript says how it did.
func (f *follower) awaitOutcome(ctx context.Context) error {
	for overdue := time.After(outcomeTimeout); f.turn.Open(); {
		select {
		case <-overdue:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(followInterval / 10):
		}
		if err := f.catchUp(ctx); err != nil {
			return err
		}
	}
	if f.turn.State == model.TurnFailed {
		return f.agent.ExplainTurn(f.spec, f.turn.Reason)
	}
	if f.result != "" {
		f.emit(harness.Event{Result: f.result})
	}
	return nil
}

func (f *follower) finish(ctx context.Context, isCut bool) error {
	var err error
	if isCut {
		err = f.turnEnded(ctx, nil, true)
	} else {
		err = f.catchUp(ctx)
	}
	// A transcript that marks the end of a turn also has the call that this cut short.
	if f.agent.ExplainTurn != nil && f.turn.Open() && f.awaitsModel && !f.hasOpenTools() {
		f.markLowerBound()
	}
	f.endOpenTools()
	if f.hasReplied && f.source == "" {
		f.markLowerBound()
		return harness.Faultf(harness.CauseSetup, "covey found no transcript of %s's session, so it cannot count its calls or hold it to a limit", f.agent.Title)
	}
	return err
}

// markLowerBound stands in for calls that have neither an id nor a usage.
func (f *follower) markLowerBound() {
	id := f.agent.Info().Name + ":" + uuid.NewString()
	f.emit(harness.Event{Call: &model.Call{ID: id, Model: f.model, Time: time.Now(), Partial: true}})
}
