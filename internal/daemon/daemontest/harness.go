package daemontest

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
)

// The names of the fake harness and of its model.
const (
	HarnessName = "fake"
	Model       = "fake-model"
)

// The tasks that the fake harness knows. It answers any other at once, with "Done: " and the task.
const (
	// TaskHang runs until it is stopped.
	TaskHang = "hang"
	// TaskSpend uses 1,000 input tokens of Model.
	TaskSpend = "spend"
	// TaskAsk asks for a permission, and answers "allowed: true" or "allowed: false".
	TaskAsk = "ask"
)

// ScriptVariable names a worker's variable that holds a shell script. The fake harness runs that first, with the prompt as $1.
const ScriptVariable = "FAKE_SCRIPT"

type fakeHarness struct{}

func (fakeHarness) Info() harness.Info {
	return harness.Info{Name: HarnessName, Kinds: []model.Kind{model.KindServer}}
}

func (fakeHarness) Check(context.Context, harness.Spec) error { return nil }

func (fakeHarness) Run(ctx context.Context, spec harness.Spec, commands <-chan harness.Command, emit func(harness.Event)) error {
	emit(harness.Event{Started: &harness.Started{SessionID: "session-" + spec.RunID}})
	if script := spec.Env.Get(ScriptVariable); script != "" {
		cmd := exec.CommandContext(ctx, "/bin/sh", "-ec", script, "sh", spec.Prompt)
		cmd.Dir, cmd.Env = spec.Dir, spec.Env
		if out, err := cmd.CombinedOutput(); err != nil {
			return cmp.Or(ctx.Err(), fmt.Errorf("%w: %s", err, out))
		}
	}
	switch spec.Prompt {
	case TaskHang:
		<-ctx.Done()
	case TaskSpend:
		emit(harness.Event{Call: &model.Call{ID: spec.RunID, Model: Model, Time: time.Now(), Tokens: model.Tokens{Input: 1000}}})
	case TaskAsk:
		emit(harness.Event{Ask: &model.Ask{ID: "1", Kind: model.AskPermission, Tool: "shell", Summary: "make"}})
		select {
		case command := <-commands:
			emit(harness.Event{Result: fmt.Sprint("allowed: ", command.Reply != nil && command.Reply.Answer.Allow)})
		case <-ctx.Done():
		}
	default:
		emit(harness.Event{Result: "Done: " + spec.Prompt})
	}
	return ctx.Err()
}
