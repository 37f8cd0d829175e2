package workflow

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"covey/internal/config"
	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/run/delegate"
	"covey/internal/run/land"
	"covey/internal/run/pool/pooltest"
	"covey/internal/run/tools"
)

// fixture is a service on fake time. It is also the driver: a prompt takes a second and
// 100 tokens, and is answered by its first word's reply, or else with itself in brackets.
type fixture struct {
	*testing.T
	*Service
	pooltest.Harness
	dir string
	env model.Env

	mu      sync.Mutex
	replies map[string]string
	specs   []harness.Spec
}

// Replies that are not results.
const (
	fails = "fails"
	hangs = "hangs"
	// forgets is a result only in a new conversation: an earlier one cannot be opened.
	forgets = "forgets"
)

func withWorkflow(t *testing.T, definition string, replies map[string]string, test func(f *fixture)) {
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{T: t, replies: replies}
		f.open(f, `{"workflows": {"w": {`+definition+`}}}`)
		test(f)
	})
}

// open makes the service, on a machine with a driver and the user's settings.
func (f *fixture) open(driver harness.Driver, userSettings string) {
	m := pooltest.Open(f.T, driver)
	f.dir, f.env = m.Dir, m.Env
	f.check(os.Mkdir(filepath.Join(f.dir, "covey"), 0o700))
	f.check(os.WriteFile(filepath.Join(f.dir, "covey", "covey.json"), []byte(userSettings), 0o600))
	settings := func(_ context.Context, env model.Env, dir string) (*config.Settings, error) {
		return config.Loader{}.Load(env, dir)
	}
	delegation := delegate.Start(f.Context(), delegate.Config{
		Store: m.Store, Pool: m.Pool, Planner: m.Planner, Settings: settings, Trace: pooltest.Untraced, Log: m.Log,
	})
	f.Cleanup(func() { f.check(delegation.Close()) })
	f.Service = New(Config{
		Store: m.Store, Pool: m.Pool, Planner: m.Planner, Delegation: delegation, Settings: settings, Trace: pooltest.Untraced,
		Landings: &land.Service{Store: m.Store, Pool: m.Pool, Worktrees: m.Planner.Worktrees, Delegation: delegation, Settings: settings},
	})
}

func (f *fixture) Run(ctx context.Context, spec harness.Spec, _ <-chan harness.Command, emit func(harness.Event)) error {
	f.mu.Lock()
	f.specs = append(f.specs, spec)
	reply, isSet := f.replies[strings.Fields(spec.Prompt)[0]]
	f.mu.Unlock()
	if reply == forgets && spec.Resume != "" {
		return harness.Faultf(harness.CauseTask, "no such conversation")
	}
	emit(pooltest.Started(spec))
	emit(harness.Event{Call: &model.Call{ID: model.NewID(), Time: time.Now(), Tokens: model.Tokens{Input: 100}}})
	done := time.After(time.Second)
	if reply == hangs {
		done = nil
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-done:
	}
	if !isSet {
		reply = "[" + spec.Prompt + "]"
	}
	if emit(harness.Event{Result: reply}); reply == fails {
		return harness.Faultf(harness.CauseTask, "it broke")
	}
	return nil
}

func (f *fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) settings() *config.Settings {
	settings, err := f.Service.settings(f.Context(), f.env, f.dir)
	f.check(err)
	return settings
}

// mend has the prompts that start with a word answered plainly from now on.
func (f *fixture) mend(word string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.replies, word)
}

func (f *fixture) start(terms model.WorkflowTerms) string {
	f.Helper()
	id, err := f.Service.Run(f.Context(), model.WorkflowRequest{Name: "w", Task: "T", Dir: f.dir, Env: f.env, WorkflowTerms: terms}, f.settings())
	f.check(err)
	return id
}

func (f *fixture) resume(id string, terms model.WorkflowTerms) error {
	return f.Resume(f.Context(), f.eventually(id), model.ResumeRequest{Env: f.env, WorkflowTerms: terms})
}

// eventually returns a run once all that can happen by itself has.
func (f *fixture) eventually(id string) model.RunDetail {
	f.Helper()
	time.Sleep(time.Minute)
	run, err := f.store.Run(f.Context(), id)
	f.check(err)
	return run
}

func (f *fixture) expect(id string, status model.Status, reason string) model.RunDetail {
	f.Helper()
	run := f.eventually(id)
	if run.Status != status || !strings.Contains(run.Reason, reason) {
		f.Fatalf("the run is %s (%s), want %s (%s)", run.Status, run.Reason, status, reason)
	}
	return run
}

func (f *fixture) expectResult(id, want string) model.RunDetail {
	f.Helper()
	run := f.expect(id, model.StatusCompleted, "")
	if run.Result != want {
		f.Errorf("the result is %q, want %q", run.Result, want)
	}
	return run
}

// expectPrompts checks all that workers have been given, in any order.
func (f *fixture) expectPrompts(want ...string) {
	f.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	var got []string
	for _, spec := range f.specs {
		got = append(got, spec.Prompt)
	}
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		f.Errorf("the prompts were %q, want %q", got, want)
	}
}

func (f *fixture) answer(id string, action int) {
	f.Helper()
	f.expect(id, model.StatusBlocked, "pause: step ")
	ask, err := f.store.FindAsk(f.Context(), id)
	f.check(err)
	f.check(f.pool.Answer(f.Context(), ask, model.Answer{Action: action}))
	if f.pool.Answer(f.Context(), ask, model.Answer{Action: action}) == nil {
		f.Error("a pause took two answers")
	}
}

func (f *fixture) callAs(runID, tool, arguments string) model.ToolResult {
	return f.delegation.Call(f.Context(), tool, model.ToolCall{Arguments: json.RawMessage(arguments), Env: f.env.With(model.RunVariable, runID)}, true)
}

func totalTokens(limit int64) model.WorkflowTerms {
	return model.WorkflowTerms{Limits: model.Limits{MaxTotalTokens: limit}}
}

func (f *fixture) send(workerID, message string) error {
	return f.pool.Send(f.Context(), workerID, model.SendRequest{Message: message, Env: f.env}, f.settings().Limits)
}

// startLead starts a lead, whose prompt must hang.
func (f *fixture) startLead(limits model.Limits) string {
	f.Helper()
	batch, err := f.delegation.StartBatch(f.Context(), model.StartRequest{Agent: "lead", Tasks: []string{"lead"}, Dir: f.dir, Env: f.env, Limits: limits}, f.settings())
	f.check(err)
	return f.expect(f.eventually(batch).Children[0].ID, model.StatusRunning, "").ID
}

// startUnderLead has a lead start the workflow.
func (f *fixture) startUnderLead(limits model.Limits) (lead, workflow string) {
	f.Helper()
	lead = f.startLead(limits)
	if result := f.callAs(lead, tools.RunWorkflow, `{"name": "w", "task": "T"}`); result.IsError {
		f.Fatal(result.Text)
	}
	return lead, f.eventually(lead).Children[0].ID
}
