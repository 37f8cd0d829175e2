package plan

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/store"
)

// plainDriver is a harness that the settings add, with no capability.
type plainDriver struct {
	harness.Driver
	name    string
	command []string
}

func (d plainDriver) Info() harness.Info {
	return harness.Info{
		Name: d.name, Program: d.command[0], Kinds: []model.Kind{model.KindServer},
		Lacks: []harness.Capability{harness.CapabilityUsage, harness.CapabilityReadOnly, harness.CapabilityDepth},
	}
}

func (plainDriver) Check(context.Context, harness.Spec) error { return nil }

var openPlanner = Planner{
	Harnesses:  planner.Harnesses,
	NewHarness: func(name string, command []string) harness.Driver { return plainDriver{name: name, command: command} },
}

func requestOnGoose(t *testing.T, agents ...model.Agent) Request {
	req := request(t, agents...)
	req.Settings.Harnesses, req.Harness = harness.Commands{"goose": {"fake", "acp"}}, "goose"
	return req
}

func TestWhatWasAskedForAndCannotBeEnforcedIsRefused(t *testing.T) {
	for wanted, c := range map[string]struct {
		agent       model.Agent
		asked, tree model.Limits
	}{
		"enforce max_tokens on goose":       {asked: model.Limits{MaxTokens: model.DefaultLimits.MaxTokens}},
		"enforce max_total_tokens on goose": {asked: model.Limits{MaxTotalTokens: 9}},
		"enforce max_cost on goose":         {asked: model.Limits{MaxCost: 9}},
		"agent coder's max_tokens":          {agent: model.Agent{Limits: model.Limits{MaxTokens: 9}}},
		"the tree's max_cost":               {tree: model.Limits{MaxCost: 9}.Or(model.DefaultLimits)},
		"keep agent coder read-only":        {agent: model.Agent{Tools: model.Tools{NoEdit: true, NoShell: true}}},
		"withhold tools from agent coder":   {agent: model.Agent{Tools: model.Tools{NoWeb: true}}},
		"recursion.enabled":                 {agent: model.Agent{Recursion: model.Recursion{IsForbidden: true}}},
		"recursion.allowed_agents":          {agent: model.Agent{Recursion: model.Recursion{Enabled: true, AllowedAgents: []string{"coder"}}}},
	} {
		c.agent.Name = "coder"
		req, parent := requestOnGoose(t, c.agent), NewTree()
		req.Limits, parent.Limits = c.asked, c.tree
		if _, err := openPlanner.Plan(t.Context(), parent, req); err == nil || !strings.Contains(err.Error(), wanted) || model.AsError(err).Fix == "" {
			t.Errorf("wanted %q with a fix, got %v", wanted, err)
		}
		req.Harness = "" // an added harness is never preferred
		if planned, err := openPlanner.Plan(t.Context(), parent, req); err != nil || len(planned.Warnings) > 0 {
			t.Errorf("on a harness that can %q: %v, %q", wanted, err, planned.Warnings)
		}
	}
}

func TestDefaultsThatCannotBeEnforcedAreWarnedOfOnce(t *testing.T) {
	req, parent := requestOnGoose(t, model.Agent{Name: "coder"}), NewTree()
	req.Settings.Limits.MaxCost = model.Dollar
	// As a delegation has them.
	parent.Limits, req.Limits, req.AskedLimits = req.Settings.Limits, req.Settings.Limits, &model.Limits{Timeout: 1}
	planned, err := openPlanner.Plan(t.Context(), parent, req)
	if err != nil {
		t.Fatal(err)
	}
	if len(planned.Warnings) != 1 || !strings.Contains(planned.Warnings[0], "lower bound") || !strings.Contains(planned.Warnings[0], "may start agents") {
		t.Errorf("the warnings are %q", planned.Warnings)
	}
	if limits := planned.Workers[0].Run.Limits; limits != (model.Limits{Timeout: model.DefaultLimits.Timeout}) {
		t.Errorf("a worker's limits are %+v", limits)
	}
}

func TestAFallbackIsNoWayRoundALimit(t *testing.T) {
	req := requestOnGoose(t, model.Agent{Name: "coder", Fallback: "spare", Limits: model.Limits{MaxTokens: 9}}, model.Agent{Name: "spare", Harness: "goose"})
	req.Harness = ""
	planned, err := openPlanner.Plan(t.Context(), NewTree(), req)
	if err != nil {
		t.Fatal(err)
	}
	if len(planned.Workers[0].Terms.Profiles) != 1 || !strings.Contains(strings.Join(planned.Warnings, ""), "spare cannot take over") {
		t.Errorf("the warnings are %q", planned.Warnings)
	}
}

func TestAnAddedHarnessNeedsItsProgram(t *testing.T) {
	req := requestOnGoose(t, model.Agent{Name: "coder"})
	for program, problem := range map[string]string{"gone": `"gone", is not on PATH`, req.Dir: "is no executable file", filepath.Join(req.Dir, "fake"): ""} {
		req.Settings.Harnesses["goose"] = []string{program}
		if _, err := openPlanner.Plan(t.Context(), NewTree(), req); (err == nil) != (problem == "") || err != nil && !strings.Contains(err.Error(), problem) {
			t.Errorf("with %s: %v", program, err)
		}
	}
}

func TestAWorkerGoesOnByTodaysSettingsButIsHandedOverAsItWas(t *testing.T) {
	req := requestOnGoose(t, model.Agent{Name: "coder"})
	planned, err := openPlanner.Plan(t.Context(), NewTree(), req)
	if err != nil {
		t.Fatal(err)
	}
	worker, env := planned.Workers[0], req.Env.With("XDG_CONFIG_HOME", req.Dir)
	assignment := store.Assignment{Agent: worker.Terms.Profiles[0].Agent}

	if _, err := openPlanner.Continue(t.Context(), worker.Run, assignment, env); err == nil {
		t.Error("it goes on although the settings lack its harness")
	}
	terms, err := openPlanner.TakeOver(assignment, worker.Terms.AddedHarnesses(), env)
	if err != nil || !slices.Equal(terms.AddedHarnesses()["goose"], []string{"fake", "acp"}) {
		t.Errorf("after a restart: %v, %v", terms.AddedHarnesses(), err)
	}

	if err := os.CopyFS(req.Dir, fstest.MapFS{"covey/covey.json": {Data: []byte(`{"harnesses": {"goose": {"acp": ["fake", "mended"]}}}`)}}); err != nil {
		t.Fatal(err)
	}
	terms, err = openPlanner.Continue(t.Context(), worker.Run, assignment, env)
	if err != nil || !slices.Equal(terms.AddedHarnesses()["goose"], []string{"fake", "mended"}) {
		t.Errorf("in a follow-up: %v, %v", terms.AddedHarnesses(), err)
	}
}
