package e2e

import (
	"strings"
	"testing"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/model"
)

func TestAnUpgradeCarriesALeadItsWorkerAndAnAskOver(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.Claude)
	m.WriteFile(m.SettingsFile(), `{"agents": {"boss": {"recursion": {"enabled": true}}}}`)
	count := scripted.Shell("touch made && echo ran >> tally")
	m.Model.Script("have it counted", startTasks("coder", "count it"), scripted.Covey("task_await", nil))
	m.Model.Script("count it", count)
	m.Model.Script("covey has restarted", scripted.Say("Waiting."))
	m.Model.Script("Make exactly that call again", count, scripted.Say("Counted."))
	m.Model.Script(wakePhrase, scripted.Say("All counted."))
	follower := m.Start("covey", "run", "--agent", "boss", "have it counted")
	ask := nextAsk(t, m)
	dashboard := m.Terminal(120, 40, "covey", "top")
	dashboard.WaitFor("touch made")
	old := query[model.DaemonInfo](t, m, "daemon", "status")

	expect(t, m.Run("sh", "-c", `cp "$(command -v covey)" "$HOME/newer" && "$HOME/newer" ps`), 0, "An older daemon is running")
	if again := m.Run("sh", "-c", `"$HOME/newer" ps`); strings.Contains(again.Stderr, "older") {
		t.Errorf("it says so twice: %s", again)
	}
	expect(t, m.Run("sh", "-c", `"$HOME/newer" daemon restart`), 0, "Restarted", "2 workers")

	if next := query[model.DaemonInfo](t, m, "daemon", "status"); next.PID == old.PID {
		t.Error("the old daemon is still running")
	}
	expect(t, m.Covey("answer", ask.ID, "allow"), 0)
	expect(t, follower.Wait(), 0, "All counted.")
	dashboard.WaitFor("0 blocked")
	if tally := m.Run("cat", "tally").Stdout; tally != "ran\n" {
		t.Errorf("the tool left %q", tally)
	}
	expectTotals(t, query[model.UsageReport](t, m, "usage").Total, m.Model.Ledger())
}
