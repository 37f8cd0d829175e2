package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/export/telemetry/otlptest"
	"covey/internal/model"
)

func TestBuildAcrossThreeHarnessesIsResumedAfterAKill(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.Claude, rig.OpenCode2, rig.Codex)
	m.WriteFile(m.SettingsFile(),
		`{"agents": {"explorer": {"harness": "opencode"}, "coder": {"harness": "claude"}, "reviewer": {"harness": "codex"}}}`)
	const plan, implement, review, fix = "Plan this change", "Implement this change", "Review the change", "Fix what this review found"
	gate, file := scripted.NewGate(), filepath.Join(m.Project, "export.txt")
	m.Model.Script(plan, scripted.Say("Write export.txt."))
	m.Model.Script(implement, scripted.Write(file, "a,b\n"), scripted.Say("Wrote export.txt."))
	m.Model.Script(review, scripted.Say("It lacks a header.").HeldBy(gate))
	m.Model.Script(fix, scripted.Say("Export added, with a header."))

	expect(t, m.Covey("workflow", "run", "biuld", "add an export"), 2, `Did you mean "build"?`)
	id := query[model.Run](t, m, "workflow", "run", "--detach", "--permissions", "allow", "build", "add an export").ID
	m.WaitForModel(held(review))
	expect(t, m.Covey("ps"), 0, "build add an export", "step 3 of 5: review")
	expect(t, m.Covey("workflow", "resume", id), 2, "still running")
	killDaemon(t, m)
	m.WaitForModel(noneHeld)
	gate.Release()
	expect(t, m.Covey("workflow", "list"), 0, "continues implement", model.ShortID(id), "failed")

	m.InstallCovey()
	collector := otlptest.Start(t)
	resumed := m.Run("env", otlpEndpoint+collector.URL, "covey", "workflow", "resume", id)
	if resumed.Status != 0 || !strings.HasPrefix(resumed.Stdout, "Export added, with a header.\n\ncovey: no check was run") {
		t.Fatal(resumed)
	}
	spans := collector.WaitFor(func(s otlptest.Spans) bool { return len(s.Of("invoke_workflow")) > 0 && len(s.Of("invoke_agent")) > 1 })
	if len(spans.Of("invoke_agent").With("covey.status", "completed")) != 2 || len(spans.With("covey.harness", "opencode")) > 0 {
		t.Errorf("want the spans of the last two steps alone, got %+v", spans)
	}
	ledger := m.Model.Ledger().Where(func(r scripted.Request) bool { return !r.Side })
	for phrase, want := range map[string]int{plan: 1, implement: 2, review: 2, fix: 1} {
		if got := len(ledger.For(phrase)); got != want {
			t.Errorf("%q took %d model calls, want %d", phrase, got, want)
		}
	}
	told := func(phrase string) string {
		requests := ledger.For(phrase)
		return strings.Join(requests[len(requests)-1].Texts(scripted.User), "\n")
	}
	contains(t, told(review), "add an export", "Wrote export.txt.")
	contains(t, told(fix), "It lacks a header.", "Write export.txt.") // the plan is in the conversation that it keeps
	if content, _ := os.ReadFile(file); string(content) != "a,b\n" {
		t.Errorf("the file holds %q", content)
	}
	var steps []string
	run := query[model.RunDetail](t, m, "show", id)
	for _, w := range run.Children {
		steps = append(steps, w.Handle+" "+w.Harness+" "+string(w.Status))
	}
	if want := []string{"plan opencode completed", "implement claude completed", "review codex failed", "review codex completed"}; !slices.Equal(steps, want) {
		t.Errorf("the workers are %q, want %q", steps, want)
	}
	if got, want := run.TreeUsage.Output, ledger.Where(func(r scripted.Request) bool { return r.Completed }).Totals().Output; got != want {
		t.Errorf("the tree has %d output tokens, and the model served %d", got, want)
	}
}

func TestBuildGoesBackFromAFailingCheck(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.Claude)
	checkedProject(t, m)
	expect(t, m.Covey("trust"), 0)
	m.Model.Script("Plan this change", scripted.Say("Edit the greeting."))
	m.Model.Script("Implement this change", scripted.Shell("echo hallo > src/greeting.txt"), scripted.Say("Greeted."))
	m.Model.Script("Review the change", scripted.Say("No findings."))
	m.Model.Script("Fix what this review found", scripted.Say("Nothing to fix."))
	m.Model.Script("not French: hallo", scripted.Shell("echo bonjour > src/greeting.txt"), scripted.Say("It greets in French."))

	run := query[model.Batch](t, m, "workflow", "run", "--worktree", "--permissions", "allow", "build", "Greet in French")
	if run.Check.Status != model.CheckPassed || run.Check.Attempts != 2 || run.Result != "It greets in French." || run.Worktree.Files != 1 {
		t.Errorf("got %+v, with %+v and %+v", run.Run, run.Check, run.Worktree)
	}
	contains(t, strings.Join(m.Model.Ledger().For("not French: hallo")[0].Texts(scripted.User), ""), "Implement this change", "No findings.")
	expect(t, m.Covey("show", run.ID), 0, "passed (run 2) · make test", "✗ check: make test", "step check goes back to fix")
	if landed := query[model.LandReport](t, m, "land", run.ID).Landings[0]; landed.Check.Status != model.CheckPassed {
		t.Errorf("got %+v", landed)
	}
	contains(t, contentOf(t, filepath.Join(m.Project, "src/greeting.txt")), "bonjour")
}
