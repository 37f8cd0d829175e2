package e2e

import (
	"strings"
	"testing"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/model"
)

func expectBoard(t *testing.T, team model.Team, status model.Status, want string) {
	t.Helper()
	var tasks []string
	for _, task := range team.Tasks {
		tasks = append(tasks, task.Owner+" "+string(task.Status))
	}
	if got := strings.Join(tasks, ", "); got != want || team.Status != status {
		t.Errorf("the team is %s (%s) with the board %q, want %s with %q", team.Status, team.Reason, got, status, want)
	}
}

func TestMixedTeam(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.Claude, rig.OpenCode2)
	team := func(goal string) []string {
		return []string{"team", "run", "--json", "--member", "alice=coder@claude", "--member", "bob=coder@opencode", "--permissions", "allow", goal}
	}
	m.Model.Script("The board is done", scripted.Say("Shipped."))

	t.Run("finishes a board", func(t *testing.T) {
		m := m.For(t)
		m.Model.Script("ship the export",
			scripted.Covey("team_add", arguments{"subject": "design the format", "owner": "alice"}),
			scripted.Covey("team_add", arguments{"subject": "write the exporter", "owner": "bob", "blocked_by": []string{"1"}}),
			scripted.Say("Planned."))
		m.Model.Script("yours: design the format",
			scripted.Covey("team_send", arguments{"to": "bobb", "content": "Mind the quotes"}),
			scripted.Covey("team_send", arguments{"to": "lead", "content": "Going with commas"}), completeTask("Use commas."))
		m.Model.Script("Going with commas", scripted.Say("Noted."))
		m.Model.Script("yours: write the exporter", scripted.Covey("team_complete", arguments{"id": "1"}), completeTask("Written."))

		got := decode[model.Team](t, m.Covey(team("ship the export")...), 0)

		expectBoard(t, got, model.StatusCompleted, "alice completed, bob completed")
		ledger := m.Model.Ledger()
		expectTotals(t, got.Usage, ledger)
		alice, bob := ledger.For("yours: design the format"), ledger.For("yours: write the exporter")
		contains(t, strings.Join(alice[1].Texts(scripted.ToolResult), ""), `no member "bobb"`, "lead, alice or bob")
		contains(t, strings.Join(append(bob[1].Texts(scripted.User), bob[1].Texts(scripted.ToolResult)...), ""), "Use commas.", "task 1 is completed")
		if offered := strings.Join(append(alice[0].Tools, bob[0].Tools...), " "); strings.Contains(offered, "_start") || len(ledger.For("")) > 0 {
			t.Errorf("members were offered %s, and %d calls followed no script", offered, len(ledger.For("")))
		}
		expect(t, m.Covey("teams", got.ID), 0, "2 tasks  2✓ 0● 0○", "alice → lead\n  Going with commas", "✓ completed  bob")
	})

	t.Run("outlives a member", func(t *testing.T) {
		m := m.For(t)
		m.Model.Script("ship the import", scripted.Covey("team_add", arguments{"subject": "parse it", "owner": "alice"}), scripted.Say("Planned."))
		m.Model.Script("yours: parse it", scripted.Shell(`[ -z "$CLAUDE_PID" ] || kill -9 "$CLAUDE_PID"`), completeTask("Parsed."))
		m.Model.Script("has left the team", scripted.Say("Bob has it."))

		got := decode[model.Team](t, m.Covey(team("ship the import")...), 0)

		expectBoard(t, got, model.StatusCompleted, "bob completed")
		if got.Members[1].Status != model.StatusFailed || !strings.Contains(got.Messages[0].Content, "alice has left") {
			t.Errorf("got %+v", got)
		}
	})

	t.Run("stalls", func(t *testing.T) {
		m, gate := m.For(t), scripted.NewGate()
		m.Model.Script("ship nothing", scripted.Say("Waiting.").HeldBy(gate))
		m.Model.Script("yours: idle away", scripted.Say("Later."))
		m.Model.Script("All are idle", scripted.Say("So be it."))
		expect(t, m.Covey(append(team("x"), "--max-workers", "1")...), 2, "2 members, and max_workers is 1")
		run := m.Start("covey", "team", "run", "--json", "--name", "idlers", "--member", "coder", "ship nothing")
		m.WaitForModel(held("ship nothing"))
		expect(t, m.Covey("team", "add", "idlers", "idle away"), 0)
		expect(t, m.Covey("team", "send", "idlers", "--to", "codr", "hello"), 2, "lead or coder")
		gate.Release()

		got := decode[model.Team](t, run.Wait(), 1)

		expectBoard(t, got, model.StatusFailed, "coder pending")
		expect(t, m.Covey("teams", "idlers"), 0, "0✓ 0● 1○", "interrupted")
		if told := len(m.Model.Ledger().For("All are idle")); told != 1 || got.Reason != "all are idle, with 1 task left" {
			t.Errorf("the lead was told %d times, and the reason is %q", told, got.Reason)
		}
	})

	t.Run("is led by a session", func(t *testing.T) {
		m := m.For(t)
		expect(t, m.Covey("setup", "--yes", "claude"), 0)
		m.Model.Script("form a team",
			scripted.Covey("team_start", arguments{"goal": "tidy up", "name": "tidy", "members": []string{"explorer"}}),
			scripted.Covey("team_add", arguments{"subject": "count files"}), scripted.Covey("team_await", arguments{}), scripted.Say("Led."))
		m.Model.Script("yours: count files", completeTask("Seven."))

		expect(t, m.Run("claude", "-p", "form a team", "--allowedTools", "mcp__covey"), 0, "Led.")

		contains(t, strings.Join(m.Model.Ledger().For("form a team")[3].Texts(scripted.ToolResult), ""), "The board is done", "Seven.")
		got := eventually(t, m, func(team model.Team) bool { return team.Status.Ended() }, "teams", "tidy")
		expectBoard(t, got, model.StatusCompleted, "explorer completed")
	})
}
