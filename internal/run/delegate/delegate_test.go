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

// driver answers a prompt that starts with "quick" at once, and works on any other until it is stopped.
type driver struct{ pooltest.Harness }

func (driver) Run(ctx context.Context, spec harness.Spec, _ <-chan harness.Command, emit func(harness.Event)) error {
	emit(pooltest.Started(spec))
	if !strings.HasPrefix(spec.Prompt, "quick") {
		<-ctx.Done()
	}
	emit(harness.Event{Result: strings.Repeat("é", resultsSize)})
	return ctx.Err()
}

// fixture is a service on fake time, with a lead that is at work.
type fixture struct {
	*testing.T
	*Service
	env  model.Env
	lead string
}

func withLead(t *testing.T, recursion model.Recursion, test func(f fixture)) {
	synctest.Test(t, func(t *testing.T) {
		m := pooltest.Open(t, driver{})
		f := fixture{T: t, env: m.Env}
		settings := &config.Settings{Limits: model.DefaultLimits, MaxProcesses: model.DefaultMaxProcesses, Agents: []model.Agent{
			{Name: "coder", Permissions: model.PolicyAllow}, {Name: "lead", Recursion: recursion, Tools: model.Tools{NoWeb: true}}, {Name: "other"},
		}}
		f.Service = Start(t.Context(), Config{
			Store: m.Store, Pool: m.Pool, Harnesses: m.Harnesses, Log: m.Log,
			Settings: func(context.Context, model.Env, string) (*config.Settings, error) { return settings, nil },
		})
		defer f.Close()
		started, err := f.StartBatch(t.Context(), model.StartRequest{Agent: "lead", Tasks: []string{"lead"}, Dir: m.Dir, Env: f.env}, settings)
		f.check(err)
		f.lead = started.Workers[0]
		test(f)
	})
}

func (f fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) callAs(runID, tool, arguments string) model.ToolResult {
	return f.Call(f.Context(), tool, model.ToolCall{Arguments: json.RawMessage(arguments), Env: f.env.With(model.RunVariable, runID)}, true)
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
		run, err := f.Store.Run(f.Context(), workers[0].ID)
		f.check(err)
		terms, err := f.Store.Assignment(f.Context(), run.ID)
		f.check(err)
		if want := (model.Limits{MaxTokens: 1000, Timeout: model.Duration(30 * time.Second)}); run.Limits != want {
			f.Errorf("the limits are %+v, want %+v", run.Limits, want)
		}
		if terms.Agent.Permissions != model.PolicyAsk || !terms.Agent.Tools.NoWeb || len(terms.CoveyTools) > 0 {
			f.Errorf("the worker has more rights than its lead: %+v", terms)
		}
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
		if f.use(tools.TaskAwait, `{"seconds": 9999999999}`); time.Since(began).Truncate(time.Second) != AwaitLimit {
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
