package e2e

import (
	"slices"
	"strings"
	"testing"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/model"
)

func TestCodexWorkers(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.Claude, rig.Codex)
	// The server that this registers must give way to each worker's own.
	expect(t, m.Covey("setup", "--yes", "codex"), 0)

	t.Run("a member finishes its team's board", func(t *testing.T) {
		m := m.For(t)
		m.Model.Script("ship the export",
			scripted.Covey("team_add", arguments{"subject": "design the format", "owner": "alice"}),
			scripted.Covey("team_add", arguments{"subject": "write the exporter", "owner": "bob", "blocked_by": []string{"1"}}),
			scripted.Covey("team_add", arguments{"subject": "test the exporter", "owner": "bob", "blocked_by": []string{"2"}}),
			scripted.Say("Planned."))
		m.Model.Script("yours: design the format", completeTask("Use commas."))
		m.Model.Script("yours: write the exporter", scripted.Write("export.go", "package export\n"), completeTask("Written."))
		m.Model.Script("yours: test the exporter", scripted.Read("export.go"), completeTask("Tested."))
		m.Model.Script("The board is done", scripted.Say("Shipped."))
		run := m.Start("covey", "team", "run", "--json", "--member", "alice=coder@claude", "--member", "bob=coder@codex", "ship the export")

		expect(t, m.Covey("answer", nextAsk(t, m).ID, "allow"), 0, "export.go")
		got := decode[model.Team](t, run.Wait(), 0)

		expectBoard(t, got, model.StatusCompleted, "alice completed, bob completed, bob completed")
		ledger := m.Model.Ledger()
		expectTotals(t, got.Usage, ledger)
		bob := ledger.For("yours: test the exporter")[1]
		contains(t, strings.Join(append(bob.Texts(scripted.User), bob.Texts(scripted.ToolResult)...), "\n"), "Use commas.", "package export")
		if offered := strings.Join(bob.Tools, " "); strings.Contains(offered, "_start") || strings.Contains(offered, "spawn") {
			t.Errorf("the member was offered %s", offered)
		}
	})

	t.Run("a lead delegates, and its worker cannot", func(t *testing.T) {
		m := m.For(t)
		m.Model.Script("survey the orchard",
			scripted.Covey("task_start", arguments{"agent": "explorer", "task": "count the pears"}),
			scripted.Covey("task_await", arguments{}), scripted.Say("Surveyed."))
		m.Model.Script("count the pears", scripted.Covey("task_start", arguments{"agent": "explorer", "task": "go deeper"}), scripted.Say("Seven pears."))
		m.WriteFile(m.SettingsFile(), `{"agents": {"explorer": {"harness": "codex"}}}`)

		expect(t, m.Covey("run", "--agent", "lead", "--harness", "codex", "survey the orchard"), 0, "Surveyed.")

		ledger := m.Model.Ledger()
		contains(t, strings.Join(ledger.For("survey the orchard")[2].Texts(scripted.ToolResult), "\n"), "Seven pears.")
		contains(t, ledger.For("count the pears")[1].Texts(scripted.ToolResult)[0], "is not a function")
	})

	t.Run("history adds nothing", func(t *testing.T) {
		m := m.For(t)
		expectTotals(t, query[model.UsageReport](t, m, "usage").Total, m.Model.Ledger())
		runs := query[[]model.Run](t, m, "ps", "--all")
		if i := slices.IndexFunc(runs, func(run model.Run) bool { return run.Role == model.RoleSession }); i >= 0 {
			t.Errorf("a worker's session is also the watched run %+v", runs[i])
		}
		bob := m.Model.Ledger().For("yours: write the exporter")[0].Session
		if trace := m.Covey("show", bob); strings.Count(trace.Stdout, "Edit export.go") != 1 || strings.Count(trace.Stdout, "covey.team_complete") != 2 {
			t.Errorf("want each step once, got %v", trace)
		}
	})
}
