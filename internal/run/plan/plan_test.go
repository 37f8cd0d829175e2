package plan

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"covey/internal/config"
	"covey/internal/harness"
	"covey/internal/model"
)

// hostedDriver runs subagents in their parent's process.
type hostedDriver struct{ harness.Driver }

func (hostedDriver) Info() harness.Info {
	kinds := []model.Kind{model.KindAgent, model.KindSubagent}
	return harness.Info{Name: "fake", Kinds: kinds, SharedKinds: kinds}
}

func (hostedDriver) Check(context.Context, harness.Spec) error { return nil }

var (
	planner = Planner{Harnesses: []harness.Harness{hostedDriver{}}}
	session = model.Run{ID: "session", Harness: "fake", SessionID: "s"}
)

func request(t *testing.T, agents ...model.Agent) Request {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "fake"), nil, 0o700); err != nil {
		t.Fatal(err)
	}
	return Request{
		StartRequest: model.StartRequest{Tasks: []string{"a", "b"}, Dir: dir, Env: model.Env{"PATH=" + dir}},
		Settings:     &config.Settings{Limits: model.DefaultLimits, Agents: agents},
	}
}

func TestWorkersHangUnderTheirParent(t *testing.T) {
	for name, c := range map[string]struct {
		parent              Parent
		grandparent, handle string
	}{
		"a new tree":           {NewTree(), "", ""},
		"a session":            {Under(session), "", "coder-4"},
		"a batch of a session": {Under(session).InNewBatch(), session.ID, "coder-4"},
	} {
		planned, err := planner.Plan(t.Context(), c.parent, request(t, model.Agent{Name: "coder"}))
		if err != nil {
			t.Fatal(err)
		}
		planned.Number(2)
		if last := planned.Workers[1].Run; last.ParentID != c.parent.Run.ID || planned.Parent.Run.ParentID != c.grandparent || last.Handle != c.handle {
			t.Errorf("under %s: %+v is under %+v", name, last, planned.Parent.Run)
		}
	}
}

func TestFallbacksEndAtACycleOrAtAnAgentThatIsNotAllowed(t *testing.T) {
	req := request(t, model.Agent{Name: "coder", Fallback: "second"}, model.Agent{Name: "second", Fallback: "third"}, model.Agent{Name: "third", Fallback: "coder"})
	for allowed, warnings := range map[string]int{"coder second third": 0, "coder second": 1, "coder": 1} {
		req.Allowlist.Recursion.AllowedAgents = strings.Fields(allowed)
		planned, err := planner.Plan(t.Context(), NewTree(), req)
		if err != nil {
			t.Fatal(err)
		}
		var names []string
		for _, profile := range planned.Workers[0].Terms.Profiles {
			names = append(names, profile.Name)
		}
		if !slices.Equal(names, strings.Fields(allowed)) || len(planned.Warnings) != warnings {
			t.Errorf("with %s allowed, the profiles are %v and the warnings %q", allowed, names, planned.Warnings)
		}
	}
}

func TestAHostedSubagentHasNoWorktree(t *testing.T) {
	req := request(t, model.Agent{Name: "coder"})
	req.SharedWorktree, req.Kind = &model.Worktree{Path: req.Dir, Checkout: req.Dir}, model.KindSubagent
	if _, err := planner.Plan(t.Context(), Under(session), req); err == nil || !strings.Contains(err.Error(), "its parent's directory") {
		t.Errorf("a subagent by choice: %v", err)
	}
	req.Kind = ""
	req.Adjust = func(agent model.Agent) model.Agent {
		agent.Kind = model.KindSubagent
		return agent
	}
	if planned, err := planner.Plan(t.Context(), Under(session), req); err != nil || planned.Workers[0].Run.Kind != model.KindAgent {
		t.Errorf("a subagent by default: %v", err)
	}
}
