package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/model"
	"covey/internal/run/keeper/keepertest"
)

func TestGeminiWorkers(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.Claude, rig.Gemini)
	firstCommit(t, m)
	// The hooks and the server that this registers must not get in a worker's way.
	expect(t, m.Covey("setup", "--yes", "gemini"), 0)
	run := func(args ...string) []string { return append([]string{"run", "--harness", "gemini"}, args...) }
	told := func(r scripted.Request) string {
		return strings.Join(append(r.Texts(scripted.User), r.Texts(scripted.ToolResult)...), "\n")
	}
	workerOf := func(t *testing.T, title string) model.Run {
		t.Helper()
		runs := query[[]model.Run](t, m, "ps", "--all")
		i := slices.IndexFunc(runs, func(run model.Run) bool { return run.Title == title && run.SessionID != "" })
		if i < 0 {
			t.Fatalf("no worker is titled %q: %+v", title, runs)
		}
		return runs[i]
	}

	t.Run("a batch works in worktrees, with a check and a denied command", func(t *testing.T) {
		m := m.For(t)
		m.Model.Script("greet in French", scripted.Write("src/greeting.txt", "bonjour\n"), scripted.Say("Greeted."))
		m.Model.Script("greet in German", scripted.Shell("echo hallo > src/greeting.txt"), scripted.Say("Refused."))
		m.Model.Script("Use the edit tool", scripted.Write("src/greeting.txt", "hallo\n"), scripted.Say("Edited."))
		batch := m.Start("covey", run("--worktree", "--permissions", "edits", "--check", "! grep -q hello src/greeting.txt", "greet in French", "greet in German")...)

		expect(t, m.Covey("answer", nextAsk(t, m).ID, "deny", "Use the edit tool"), 0, "echo hallo")

		expect(t, batch.Wait(), 0, "Greeted.", "Edited.", "-greet-in-french · 1 file +1 −1", "-greet-in-german · 1 file +1 −1")
		contains(t, told(m.Model.Ledger().For("greet in German")[1]), "canceled by the user")
		if offered := strings.Join(m.Model.Ledger()[0].Tools, " "); strings.Contains(offered, "covey") {
			t.Errorf("a plain worker was offered %s", offered)
		}
		trace := m.Covey("show", workerOf(t, "greet in French").ID).Stdout
		if strings.Count(trace, "write_file src/greeting.txt") != 1 || strings.Contains(trace, "trust") || strings.Contains(trace, "covey_instructions") {
			t.Errorf("want each step once, the prompt as it was given, and a trusted worktree:\n%s", trace)
		}
	})

	t.Run("a limit stops a loop, and a follow-up still has its work", func(t *testing.T) {
		m := m.For(t)
		m.Model.Loop("read for ever", scripted.Read("src/greeting.txt").After(300*time.Millisecond))
		m.Model.Script("sum it up", scripted.Say("It says hello."))

		expect(t, m.Covey(run("--max-tokens", "1000", "read for ever")...), 1, "token limit")

		loop := m.WaitForModel(func(l scripted.Ledger) bool { return !l[len(l)-1].End.IsZero() }).For("read for ever")
		if calls := loop.Totals().Calls; calls > 4 {
			t.Errorf("the model has had %d calls, want the three that reach the limit and at most one more", calls)
		}
		expect(t, m.Covey("send", "--wait", "--max-tokens", "9000", workerOf(t, "read for ever").ID, "sum it up"), 0, "It says hello.")
		contains(t, told(m.Model.Ledger().For("sum it up")[0]), "read for ever", "hello")
	})

	t.Run("a Claude Code lead has a Gemini member", func(t *testing.T) {
		m := m.For(t)
		m.Model.Script("ship the export", scripted.Covey("team_add", arguments{"subject": "write the exporter", "owner": "bob"}), scripted.Say("Planned."))
		m.Model.Script("yours: write the exporter", completeTask("Written."))
		m.Model.Script("The board is done", scripted.Say("Shipped."))
		before := len(m.Model.Ledger())

		got := decode[model.Team](t, m.Covey("team", "run", "--json", "--worktree", "--member", "bob=coder@gemini", "ship the export"), 0)

		expectBoard(t, got, model.StatusCompleted, "bob completed")
		expectTotals(t, got.Usage, m.Model.Ledger()[before:])
	})

	t.Run("an untrusted folder is told of, and a kill leaves nothing", func(t *testing.T) {
		m := m.For(t)
		m.WriteFile(filepath.Join(m.Home, ".gemini", "trustedFolders.json"), "{}")
		expect(t, m.Covey(run("--agent", "lead", "survey")...), 2, "Gemini CLI does not trust "+m.Project)
		orphan := keepertest.NewOrphan(t)
		m.WriteFile("detach.sh", orphan.Command)
		m.Model.Script("dawdle", scripted.Shell("sh detach.sh"), scripted.Say("Half").HeldBy(scripted.NewGate()))
		expect(t, m.Covey(run("--detach", "--permissions", "allow", "dawdle")...), 0)
		m.WaitForModel(held("dawdle"))
		expect(t, m.Covey("show", workerOf(t, "dawdle").ID), 0, "does not trust this folder")
		if !orphan.Alive() {
			t.Fatal("the detached process did not start")
		}

		killDaemon(t, m)

		m.WaitForModel(noneHeld)
		if !orphan.EndsWithin(time.Minute) {
			t.Error("the detached process has outlived the daemon")
		}
	})

	t.Run("history adds no run", func(t *testing.T) {
		m := m.For(t)
		query[model.UsageReport](t, m, "usage")
		runs := query[[]model.Run](t, m, "ps", "--all")
		if i := slices.IndexFunc(runs, func(run model.Run) bool { return run.Role == model.RoleSession }); i >= 0 {
			t.Errorf("a worker's session is also the watched run %+v", runs[i])
		}
	})
}
