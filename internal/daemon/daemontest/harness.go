package daemontest

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"strings"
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
	// TaskWork makes a call as TaskSpend does, and works until it is suspended.
	TaskWork = "work"
	// TaskQuota makes a call as TaskSpend does, and runs into a quota that resets at once.
	TaskQuota = "quota"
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
	task := spec.Prompt
	if strings.Contains(task, "that call again") { // as a model does that a restart has kept from it
		task = TaskAsk
	}
	spend := func() {
		emit(harness.Event{Call: &model.Call{ID: spec.RunID, Model: Model, Time: time.Now(), Tokens: model.Tokens{Input: 1000}}})
	}
	switch task {
	case TaskHang:
		<-ctx.Done()
	case TaskSpend:
		spend()
	case TaskWork:
		spend()
		if _, ok := await(ctx, commands, func(c harness.Command) bool { return c.Suspend }); ok {
			return &harness.Suspension{}
		}
	case TaskQuota:
		spend()
		return harness.QuotaFault("no more", time.Now())
	case TaskAsk:
		emit(harness.Event{Ask: &model.Ask{ID: "1", Kind: model.AskPermission, Tool: "shell", Summary: "make"}})
		if command, ok := await(ctx, commands, func(c harness.Command) bool { return !c.Suspend }); ok {
			emit(harness.Event{Result: fmt.Sprint("allowed: ", command.Reply != nil && command.Reply.Answer.Allow)})
		}
	default:
		emit(harness.Event{Result: "Done: " + spec.Prompt})
	}
	return ctx.Err()
}

// await returns the first command that is wanted, unless ctx ends before.
func await(ctx context.Context, commands <-chan harness.Command, isWanted func(harness.Command) bool) (harness.Command, bool) {
	for {
		select {
		case command := <-commands:
			if isWanted(command) {
				return command, true
			}
		case <-ctx.Done():
			return harness.Command{}, false
		}
	}
}
