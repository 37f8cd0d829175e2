package delegate

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"covey/internal/config"
	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/run/pool/pooltest"
	"covey/internal/run/tools"
)

// driver goes by a prompt's first word. It works until it is stopped on any but "quick".
type driver struct{ pooltest.Harness }

func (driver) Run(ctx context.Context, spec harness.Spec, _ <-chan harness.Command, emit func(harness.Event)) error {
	emit(pooltest.Started(spec))
	switch strings.Fields(spec.Prompt)[0] {
	case "quick":
		emit(harness.Event{Result: strings.Repeat("é", resultsSize)})
		return nil
	case "nap":
		time.Sleep(time.Minute)
		return nil
	case "overloaded":
		return harness.Faultf(harness.CauseTransient, "overloaded")
	case "spend":
		emit(harness.Event{Call: &model.Call{ID: model.NewID(), Time: time.Now(), Tokens: model.Tokens{Input: 50_000}}})
	case "ask":
		emit(harness.Event{Ask: &model.Ask{Kind: model.AskPermission, Summary: "rm x"}})
	}
	<-ctx.Done()
	return ctx.Err()
}

type noTranscripts struct{}

func (noTranscripts) Sync(context.Context) error { return nil }

func (noTranscripts) Texts(context.Context, string, func(string) bool) (map[string]model.StepText, error) {
	return nil, nil
}

// fixture is a service on fake time.
type fixture struct {
	*testing.T
	*Service
	machine  *pooltest.Machine
	settings *config.Settings
	// lead is set by withLead.
	lead string
}

func withService(t *testing.T, recursion model.Recursion, test func(f fixture)) {
	synctest.Test(t, func(t *testing.T) {
		m := pooltest.Open(t, driver{})
		f := fixture{T: t, machine: m, settings: &config.Settings{Limits: model.DefaultLimits, Agents: []model.Agent{
			{Name: "coder", Permissions: model.PolicyAllow},
			{Name: "lead", Recursion: recursion, Tools: model.Tools{NoWeb: true}},
			{Name: "other", Fallback: "coder"},
		}}}
		f.Service = Start(t.Context(), Config{
			Store: m.Store, Pool: m.Pool, Planner: m.Planner, Trace: pooltest.Untraced, Log: m.Log,
			Index:    noTranscripts{},
			Settings: func(context.Context, model.Env, string) (*config.Settings, error) { return f.settings, nil },
		})
		defer f.Close()
		test(f)
	})
}

// withLead gives a test a lead that is at work.
func withLead(t *testing.T, recursion model.Recursion, test func(f fixture)) {
	withService(t, recursion, func(f fixture) {
		_, f.lead = f.startBatch(model.StartRequest{Agent: "lead"}, "lead")
		test(f)
	})
}

func (f fixture) startBatch(req model.StartRequest, task string) (batch, worker string) {
	f.Helper()
	req.Tasks, req.Dir, req.Env = []string{task}, f.machine.Dir, f.machine.Env
	batch, err := f.StartBatch(f.Context(), req, f.settings)
	f.check(err)
	return batch, f.run(batch).Children[0].ID
}

// run returns a run as it is a second from now.
func (f fixture) run(id string) model.RunDetail {
	f.Helper()
	time.Sleep(time.Second)
	run, err := f.store.Run(f.Context(), id)
	f.check(err)
	return run
}

func (f fixture) expect(id string, status model.Status, reason string) {
	f.Helper()
	if run := f.run(id); run.Status != status || !strings.Contains(run.Reason, reason) {
		f.Fatalf("%s %q is %s, want %s (%s)", run.Role, run.Title, run.Outcome(), status, reason)
	}
}

func (f fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) callAs(runID, tool, arguments string) model.ToolResult {
	return f.Call(f.Context(), tool, model.ToolCall{Arguments: json.RawMessage(arguments), Env: f.machine.Env.With(model.RunVariable, runID)}, true)
}

// use has the lead call a tool.
func (f fixture) use(tool, arguments string) (a answer) {
	f.Helper()
	result := f.callAs(f.lead, tool, arguments)
	if err := json.Unmarshal([]byte(result.Text), &a); err != nil {
		f.Fatalf("%s gave %s", tool, result.Text)
	}
	return a
}

func (f fixture) wantRefusal(runID, tool, arguments, want string) {
	f.Helper()
	if result := f.callAs(runID, tool, arguments); !result.IsError || !strings.Contains(result.Text, want) {
		f.Errorf("%s %s gave %s, want a refusal with %q", tool, arguments, result.Text, want)
	}
}

func TestRefusalsNameTheirCause(t *testing.T) {
	for want, recursion := range map[string]model.Recursion{
		"agents.lead.recursion.enabled is false": {},
		"agents.lead.recursion.mode is teams":    {Enabled: true, Mode: model.RecursionTeams},
		"agents.lead.recursion.allowed_agents":   {Enabled: true, AllowedAgents: []string{"other"}},
	} {
		withLead(t, recursion, func(f fixture) { f.wantRefusal(f.lead, tools.TaskStart, `{"task": "x", "agent": "coder"}`, want) })
	}
	withLead(t, model.Recursion{Enabled: true}, func(f fixture) {
		child := f.use(tools.TaskStart, `{"task": "x"}`).Workers[0].ID
		f.wantRefusal(child, tools.TaskStart, `{"task": "x"}`, "one level deep")
		f.wantRefusal("", tools.TaskStart, `{"task": "x"}`, "one level deep")
		f.wantRefusal(f.lead, tools.TaskStart, `{}`, "0 tasks")
		f.wantRefusal(f.lead, tools.TaskStart, `{"task": "x", "max_tokens": -1}`, "negative")
		f.wantRefusal(f.lead, tools.TaskStart, `{"task": "x", "permissions": "allow"}`, "unknown field")
		f.wantRefusal(f.lead, tools.TaskCancel, `{"ids": ["`+f.lead+`"]}`, "no worker")
	})
}

func TestWorkersGetNoMoreThanTheirParent(t *testing.T) {
	withLead(t, model.Recursion{Enabled: true, MaxWorkers: 2, MaxTokens: 1000, Timeout: model.Duration(time.Minute)}, func(f fixture) {
		for range 2 {
			f.use(tools.TaskStart, `{"tasks": ["a", "b"], "max_workers": 9, "max_tokens": 9000, "timeout": "30s"}`)
		}
		var statuses []model.Status
		workers := f.use(tools.TaskAwait, `{"seconds": 1}`).Workers
		for _, w := range workers {
			statuses = append(statuses, w.Status)
		}
		if want := []model.Status{"running", "running", "pending", "pending"}; !slices.Equal(statuses, want) {
			f.Errorf("the workers are %v, want %v", statuses, want)
		}
		run, err := f.store.Run(f.Context(), workers[0].ID)
		f.check(err)
		terms, err := f.store.Assignment(f.Context(), run.ID)
		f.check(err)
		if want := (model.Limits{MaxTokens: 1000, Timeout: model.Duration(30 * time.Second)}); run.Limits != want {
			f.Errorf("the limits are %+v, want %+v", run.Limits, want)
		}
		if terms.Agent.Permissions != model.PolicyAsk || !terms.Agent.Tools.NoWeb || len(terms.CoveyTools) > 0 {
			f.Errorf("the worker has more rights than its lead: %+v", terms)
		}
	})
}

func TestATaskChoosesItsHarnessModelAndWorktree(t *testing.T) {
	withLead(t, model.Recursion{Enabled: true, AllowedAgents: []string{"coder"}}, func(f fixture) {
		worker := f.run(f.use(tools.TaskStart, `{"task": "x", "agent": "coder@fake", "model": "small"}`).Workers[0].ID)
		if worker.Agent != "coder" || worker.Model != "small" {
			f.Errorf("the worker is %s with the model %q", worker.Agent, worker.Model)
		}
		for arguments, want := range map[string]string{
			`"agent": "other@fake"`:                    "allowed_agents",
			`"agent": "coder@nope"`:                    `cannot run workers on "nope"`,
			`"harness": "nope"`:                        `cannot run workers on "nope"`,
			`"agent": "coder@fake", "harness": "nope"`: "another harness",
			`"worktree": true`:                         "git",
		} {
			f.wantRefusal(f.lead, tools.TaskStart, `{"task": "x", `+arguments+`}`, want)
		}
	})
	withService(t, model.Recursion{Enabled: true}, func(f fixture) {
		f.settings.Agents[1].Tools.Rules = []model.ToolRule{{Tool: "Bash", Pattern: "rm *", Action: model.PolicyDeny}}
		_, lead := f.startBatch(model.StartRequest{Agent: "lead"}, "lead")
		f.wantRefusal(lead, tools.TaskStart, `{"task": "x", "harness": "elsewhere"}`, "would not obey")
	})
}

func TestFallbackStaysWithinAllowedAgents(t *testing.T) {
	for want, allowed := range map[string][]string{"other": {"other"}, "coder": {"other", "coder"}} {
		withLead(t, model.Recursion{Enabled: true, AllowedAgents: allowed}, func(f fixture) {
			worker := f.run(f.use(tools.TaskStart, `{"task": "overloaded", "agent": "other"}`).Workers[0].ID)
			if worker.Status != model.StatusFailed || worker.Agent != want {
				f.Errorf("with %v allowed, the worker is %s as %s, want failed as %s", allowed, worker.Status, worker.Agent, want)
			}
		})
	}
}

func TestBatchUnderAWorkerIsInItsTreesBudget(t *testing.T) {
	withService(t, model.Recursion{}, func(f fixture) {
		root, parent := f.startBatch(model.StartRequest{Limits: model.Limits{MaxTotalTokens: 1000}}, "work")
		_, child := f.startBatch(model.StartRequest{Parent: parent}, "spend")
		for _, id := range []string{child, parent, root} {
			f.expect(id, model.StatusFailed, "used 50,000 of 1,000 tokens")
		}
	})
}

func TestFollowUpInABatchUnderAWorkerOnlyRaisesItsRootsLimits(t *testing.T) {
	withService(t, model.Recursion{}, func(f fixture) {
		root, parent := f.startBatch(model.StartRequest{Limits: model.Limits{MaxTotalTokens: 1e6}}, "spend")
		batch, child := f.startBatch(model.StartRequest{Parent: parent}, "work")
		for _, step := range []struct{ given, wantAtRoot int64 }{{1000, 1e6}, {2e6, 2e6}} {
			limits := model.Limits{MaxTotalTokens: step.given, MaxCost: 1e9}
			_, err := f.Send(f.Context(), f.run(child), model.SendRequest{Message: "more", Env: f.machine.Env, Limits: limits})
			f.check(err)
			inner, outer := f.run(batch).Limits, f.run(root).Limits
			if inner.MaxTotalTokens != step.given || outer.MaxTotalTokens != step.wantAtRoot || outer.MaxCost != 0 {
				f.Errorf("after %+v, the batch has %+v and the root %+v", limits, inner, outer)
			}
		}
	})
}

func TestAContinuedLeadRestsForItsNewWorkersWhileABatchIsUnderIt(t *testing.T) {
	withLead(t, model.Recursion{Enabled: true}, func(f fixture) {
		f.expect(f.lead, model.StatusRunning, "")
		f.check(f.pool.Cancel(f.Context(), f.lead, "enough"))
		f.startBatch(model.StartRequest{Parent: f.lead}, "work")
		_, err := f.Send(f.Context(), f.run(f.lead), model.SendRequest{Message: "nap", Env: f.machine.Env})
		f.check(err)
		worker := f.use(tools.TaskStart, `{"task": "work"}`).Workers[0].ID
		time.Sleep(2 * time.Minute)
		f.expect(worker, model.StatusRunning, "")
	})
}

func TestBatchUnderAWorkerBlocksItsRoot(t *testing.T) {
	withService(t, model.Recursion{}, func(f fixture) {
		root, parent := f.startBatch(model.StartRequest{}, "work")
		f.startBatch(model.StartRequest{Parent: parent, Permissions: model.PolicyAsk}, "ask")
		f.expect(parent, model.StatusBlocked, "rm x")
		f.expect(root, model.StatusBlocked, "")
	})
}

func TestRestingParentLeavesItsProcessToItsBatch(t *testing.T) {
	withService(t, model.Recursion{}, func(f fixture) {
		f.pool.SetMaxProcesses(1)
		root, parent := f.startBatch(model.StartRequest{}, "nap")
		_, child := f.startBatch(model.StartRequest{Parent: parent}, "quick")
		f.expect(child, model.StatusPending, "")
		time.Sleep(time.Minute)
		f.expect(child, model.StatusCompleted, "")
		f.expect(root, model.StatusCompleted, "")
	})
}

func TestAwaitIsBoundedAndLosesNoResult(t *testing.T) {
	withLead(t, model.Recursion{Enabled: true}, func(f fixture) {
		for range 2 {
			f.use(tools.TaskStart, `{"tasks": [`+strings.Repeat(`"quick", `, 29)+`"quick"]}`)
		}
		heard := map[string]bool{}
		for range 2 {
			size := 0
			for _, w := range f.use(tools.TaskAwait, `{}`).Workers {
				heard[w.ID], size = true, size+len(w.Result)
			}
			if size == 0 || size > resultsSize {
				f.Errorf("an answer has %d bytes of results", size)
			}
		}
		if len(heard) != 60 {
			f.Errorf("the lead heard of %d of 60 workers", len(heard))
		}

		f.use(tools.TaskStart, `{"task": "slow"}`)
		began := time.Now()
		if f.use(tools.TaskAwait, `{"seconds": 9999999999}`); time.Since(began).Truncate(time.Second) != AwaitTimeout {
			f.Errorf("it waited %s", time.Since(began))
		}
	})
}

func TestDigestKeepsTheStartAndTheEndWithinItsBound(t *testing.T) {
	for _, size := range []int{1, 70, entrySize / 2} {
		var entries []string
		for i := range 5000 {
			entries = append(entries, fmt.Sprint("#", i, strings.Repeat("é", size)))
		}
		digest := abridge(entries)
		if len(digest) > digestSize || !utf8.ValidString(digest) || !strings.Contains(digest, entries[0]+"\n(") || !strings.HasSuffix(digest, entries[4999]) {
			t.Errorf("entries of %d letters gave %d bytes:\n%s", size, len(digest), digest)
		}
	}
}
