package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/model"
)

func addHarnesses(m *rigtest.Machine, entries string) {
	m.WriteFile(filepath.Join(m.Home, ".config/covey/covey.json"), `{"harnesses": {`+entries+`}}`)
}

func TestAnAgentAddedBySettingsRunsWithinItsCapabilities(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.OpenCode2)
	m.WriteFile("notes.txt", "some notes\n")
	expect(t, m.Covey("run", "--harness", "mine", "read the notes"), 2, `cannot run workers on "mine"`, `add it under "harnesses"`)
	addHarnesses(m, `"mine": {"acp": ["opencode", "acp"]}`) // the daemon is running

	expect(t, m.Covey("run", "--harness", "mine", "--max-cost", "1", "read the notes"), 2, "cannot enforce max_cost on mine")
	expect(t, m.Covey("run", "--harness", "mine", "--agent", "reviewer", "read the notes"), 2, "cannot keep agent reviewer read-only on mine")
	expect(t, m.Covey("team", "run", "--member", "coder@mine", "--max-total-tokens", "1M", "read the notes"), 2, "cannot enforce max_total_tokens on mine")
	expect(t, m.Covey("workflow", "run", "build", "--harness", "mine", "read the notes"), 2, "read-only on mine")

	m.Model.Script("read the notes", scripted.Read("notes.txt"), scripted.Say("they are short"))
	run := m.Covey("run", "--harness", "mine", "read the notes")
	expect(t, run, 0, "they are short", "+ tokens")
	if n := strings.Count(run.Stderr, "limits on tokens and cost do not hold"); n != 1 {
		t.Errorf("it warns %d times:\n%s", n, run.Stderr)
	}
	// OpenCode's history has the session too, which must not count again.
	batch, usage := query[[]model.Run](t, m, "ps", "--all", "--harness", "mine")[0], query[model.UsageReport](t, m, "usage")
	if !batch.TreeUsage.IsLowerBound() || !usage.LowerBound || usage.Total != batch.TreeUsage {
		t.Errorf("the batch has used %+v, and all runs %+v", batch.TreeUsage, usage.Total)
	}
	worker := query[model.Batch](t, m, "wait", batch.ID).Workers[0]
	expect(t, m.Covey("send", "--max-tokens", "1M", worker.ID, "go on"), 2, "cannot enforce max_tokens on mine")

	// The fallback gives the worker a token limit, which the second step must not ask to raise.
	m.WriteFile(m.SettingsFile(), `{"harnesses": {"mine": {"acp": ["opencode", "acp"]}},
		"agents": {"first": {"harness": "mine", "fallback": "spare"}, "spare": {"harness": "opencode"}},
		"workflows": {"twice": {"steps": [{"id": "a", "agent": "first", "prompt": "{task}"}, {"id": "b", "continues": "a", "prompt": "once more"}]}}}`)
	m.Model.Script("say hello", scripted.Say("hello"))
	m.Model.Script("once more", scripted.Say("hello again"))
	expect(t, m.Covey("workflow", "run", "twice", "say hello"), 0, "hello again", "1 completed")
}

func TestAnAddedAgentThatDoesNotSpeakACPFailsItsWorker(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t)
	addHarnesses(m, `"junk": {"acp": ["/bin/sh", "-c", "echo Welcome to junk; read -r line; echo Bye"]}, "gone": {"acp": ["gone"]}`)

	expect(t, m.Covey("run", "--harness", "junk", "greet"), 1, "Welcome to junk")
	expect(t, m.Covey("run", "--harness", "gone", "greet"), 2, `the program of gone, "gone", is not on PATH`, "harnesses.gone.acp")
	expect(t, m.Covey("team", "run", "--lead", "lead@junk", "--member", "coder@junk", "greet"), 1, "warning: on junk")
	expect(t, m.Covey("__complete", "run", "--harness", "j"), 0, "junk")

	expect(t, m.Covey("doctor"), 0, "✓ junk", "! gone", "token and cost limits")
	doctor := query[struct {
		Checks    []model.Diagnosis
		Harnesses []model.HarnessFeatures
	}](t, m, "doctor")
	if !slices.Contains(doctor.Harnesses, model.HarnessFeatures{Name: "junk", Workers: true}) {
		t.Errorf("what works: %+v", doctor.Harnesses)
	}
	if slices.ContainsFunc(doctor.Checks, func(check model.Diagnosis) bool { return check.Subject == "gemini" }) {
		t.Errorf("doctor speaks of an optional harness that is not installed: %+v", doctor.Checks)
	}
}
