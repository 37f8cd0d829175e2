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
	"covey/internal/model"
)

func TestCopilotWorkers(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.Copilot)
	m.Env = m.Env.With("COPILOT_ALLOW_ALL", "true") // which must not reach a worker
	exists := func(name string) bool {
		_, err := os.Stat(filepath.Join(m.Project, name))
		return err == nil
	}

	t.Run("a worker asks, goes on after a refusal, and takes a follow-up", func(t *testing.T) {
		m := m.For(t)
		m.Model.Script("plant the beds", scripted.Shell("touch planted"), scripted.Shell("touch uprooted"))
		m.Model.Script("Leave the roses", scripted.Say("Error: no roses were touched."))
		m.Model.Script("water them", scripted.Say("Watered."))
		run := m.Start("covey", "run", "--json", "--agent", "coder", "--harness", "copilot", "plant the beds")

		expect(t, m.Covey("answer", nextAsk(t, m).ID, "allow"), 0, "touch planted")
		expect(t, m.Covey("answer", nextAsk(t, m).ID, "deny", "Leave the roses"), 0, "touch uprooted")
		worker := decode[model.Batch](t, run.Wait(), 0).Workers[0]
		if !exists("planted") || exists("uprooted") || worker.Result != "Error: no roses were touched." {
			t.Errorf("planted: %t, uprooted: %t, result %q", exists("planted"), exists("uprooted"), worker.Result)
		}
		expectTotals(t, worker.Usage, m.Model.Ledger())

		expect(t, m.Covey("send", "--wait", worker.ID, "water them"), 0, "Watered.")
		expectTotals(t, query[model.RunDetail](t, m, "show", worker.ID).Usage, m.Model.Ledger())
	})

	t.Run("a lead delegates to a read-only worker", func(t *testing.T) {
		m := m.For(t)
		m.WriteFile("orchard.txt", "seven pears\n")
		m.Model.Script("survey the orchard",
			scripted.Covey("task_start", arguments{"agent": "explorer", "task": "count the pears"}),
			scripted.Covey("task_await", arguments{}), scripted.Say("Surveyed."))
		m.Model.Script("count the pears", scripted.Shell("touch picked"), scripted.Grep("pears"), scripted.Say("Seven pears."))
		m.WriteFile(m.SettingsFile(), `{"agents": {"lead": {"prompt": "Lead briskly."}, "explorer": {"prompt": "Explore slowly."}}}`)

		expect(t, m.Covey("run", "--agent", "lead", "--harness", "copilot", "survey the orchard"), 0, "Surveyed.")

		lead, explorer := m.Model.Ledger().For("survey the orchard")[2], m.Model.Ledger().For("count the pears")[2]
		contains(t, strings.Join(lead.Texts(scripted.ToolResult), "\n"), "Seven pears.")
		contains(t, strings.Join(explorer.Texts(scripted.ToolResult), "\n"), "seven pears")
		if offered := slices.Sorted(slices.Values(explorer.Tools)); exists("picked") || !slices.Equal(offered, []string{"glob", "grep", "view"}) || slices.Contains(lead.Tools, "task") {
			t.Errorf("the worker was offered %q, and its lead %q", offered, lead.Tools)
		}
		if !strings.Contains(lead.System, "Lead briskly.") || !strings.Contains(explorer.System, "Explore slowly.") || strings.Contains(explorer.System, "Lead briskly.") {
			t.Errorf("each agent must have its own instructions alone:\n%s\n%s", lead.System, explorer.System)
		}
	})

	t.Run("a token limit stops a loop", func(t *testing.T) {
		m := m.For(t)
		// The third call crosses the limit. Copilot may begin a fourth before it has recorded that.
		rake := scripted.Shell("touch raked")
		m.Model.Loop("rake for ever", rake, rake, rake, rake.HeldBy(scripted.NewGate()))
		worker := decode[model.Batch](t, m.Covey("run", "--json", "--agent", "coder", "--harness", "copilot", "--permissions", "allow", "--max-tokens", "1000", "rake for ever"), 1).Workers[0]
		expectRun(t, worker, model.StatusFailed, "token limit: used 1,050 of 1,000")
		expectTotals(t, worker.Usage, m.Model.Ledger().For("rake for ever"))
	})

	t.Run("history adds nothing", func(t *testing.T) {
		m := m.For(t)
		expectTotals(t, query[model.UsageReport](t, m, "usage").Total, m.Model.Ledger())
		runs := query[[]model.Run](t, m, "ps", "--all")
		if i := slices.IndexFunc(runs, func(run model.Run) bool { return run.Role == model.RoleSession }); i >= 0 {
			t.Errorf("a worker's session is also the watched run %+v", runs[i])
		}
		if trace := m.Covey("show", m.Model.Ledger()[0].Session); strings.Count(trace.Stdout, "bash touch planted") != 1 {
			t.Errorf("want each step once, got %v", trace)
		}
	})
}
