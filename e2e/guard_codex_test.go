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

func waitForCodexSubagents() scripted.Turn {
	return scripted.Tool("collaboration.wait_agent", arguments{"timeout_ms": 3_600_000})
}

func expectCalls(t *testing.T, m *rigtest.Machine, script string, want int) {
	t.Helper()
	if got := len(m.Model.Ledger().For(script)); got != want {
		t.Errorf("%q made %d calls, want %d", script, got, want)
	}
}

// awaitGap waits until a live session is said to have a gap.
func awaitGap(t *testing.T, m *rigtest.Machine, gap string) {
	t.Helper()
	eventually(t, m, func(report model.GuardReport) bool {
		return slices.ContainsFunc(report.Sessions, func(s model.SessionGuard) bool { return strings.Contains(strings.Join(s.Gaps, "\n"), gap) })
	}, "guard")
}

func TestGuardOfCodexExec(t *testing.T) {
	m := rigtest.New(t, rig.Codex)
	expect(t, m.Covey("setup", "--yes"), 0, "only once you trust them")
	setGuard(t, m, `{"max_tokens": 1500, "action": "stop"}`)

	t.Run("untrusted hooks are no guard, and covey says so", func(t *testing.T) {
		m, looked := m.For(t), scripted.NewGate()
		expect(t, m.Covey("doctor"), 0, "hooks.json, but not trusted in Codex", "/hooks")
		m.Model.Script("slip by", dear("echo one"), dear("echo two"), scripted.Say("Slipped by.").HeldBy(looked))
		session := startHeadless(m, rig.Codex, "slip by")
		m.WaitForModel(held("slip by"))
		awaitGap(t, m, "nothing is enforced")
		looked.Release()
		expect(t, session.Wait(), 0, "Slipped by.")
	})
	m.TrustCodexHooks()
	expect(t, m.Covey("doctor"), 0, "hooks.json, and trusted")

	t.Run("a stop fails with the reason, and so does another prompt", func(t *testing.T) {
		m := m.For(t)
		m.Model.Loop("go round", dear("echo $RANDOM$$"))
		expect(t, m.Run("codex", "exec", "go round"), 1, "covey's guard stopped this turn (token limit")
		expect(t, m.Run("codex", "exec", "resume", "--last", "go round"), 1, "covey's guard stopped this turn (token limit")
		expectCalls(t, m, "go round", 2)
	})

	t.Run("a session with no rollout is counted", func(t *testing.T) {
		m := m.For(t)
		m.Model.Loop("leave no trace", dear("echo $RANDOM$$"))
		expect(t, m.Run("codex", "exec", "--ephemeral", "leave no trace"), 1, "token limit")
		expectAtMostOneCallEach(t, callsAfterCrossing(t, m.Model.Ledger().For("leave no trace"), 1500))
	})

	t.Run("depth is counted through subagents", func(t *testing.T) {
		m := m.For(t)
		setGuard(t, m, `{"max_depth": 2}`)
		m.Model.Script("at the top", spawnAll("one down"), waitForCodexSubagents())
		m.Model.Script("one down", spawnAll("two down"), waitForCodexSubagents())
		m.Model.Script("two down", spawnAll("three down"))
		m.Model.Script("three down", scripted.Say("Too deep."))
		expect(t, m.Run("codex", "exec", "at the top"), 0)
		contains(t, lastResults(m.Model.Ledger(), "two down"), "subagents may be 2 levels deep")
		expectCalls(t, m, "three down", 0)
	})

	t.Run("a subagent is woken only if there is room", func(t *testing.T) {
		m, busy := m.For(t), scripted.NewGate()
		setGuard(t, m, `{"max_live_subagents": 1, "max_subagents": 2}`)
		wake := func(message string) scripted.Turn {
			return scripted.Tool("collaboration.followup_task", arguments{"target": "sleeper", "message": message})
		}
		m.Model.Script("take turns", scripted.Subagent("Sleeper", "nod off"), waitForCodexSubagents(),
			scripted.Subagent("Toiler", "toil away"), wake("rise early"), waitForCodexSubagents(), wake("rise late"), waitForCodexSubagents())
		m.Model.Script("nod off", scripted.Say("Asleep."))
		m.Model.Script("toil away", scripted.Say("Toiled.").HeldBy(busy))
		m.Model.Script("rise early", scripted.Say("Up early."))
		m.Model.Script("rise late", scripted.Say("Up late."))
		session := m.Start("codex", "exec", "take turns")
		expectAudited(t, m, model.ActionLimit, "1 of 1 are at work")
		busy.Release()
		expect(t, session.Wait(), 0)
		expectCalls(t, m, "rise early", 0)
		expectCalls(t, m, "rise late", 1)
	})

	expect(t, m.Covey("setup", "--remove", "--yes"), 0)
	if _, err := os.Stat(filepath.Join(m.Home, ".codex/hooks.json")); !os.IsNotExist(err) {
		t.Errorf("the file of hooks is left (%v)", err)
	}
}

func TestGuardOfCodexTUIs(t *testing.T) {
	m := rigtest.New(t, rig.Codex)
	setUpGuard(t, m, rig.Codex, `{"max_repeats": 2, "max_tokens": 20000, "action": "stop"}`)
	s := startCodexTUI(t, m)

	// A subagent that loops is stopped alone. Its parent is told, and can give it other work.
	m.Model.Script("send a scout", scripted.Subagent("Scout", "pace about"), waitForCodexSubagents())
	m.Model.Loop("pace about", scripted.Shell("echo same"))
	resting := scripted.NewGate()
	m.Model.Script("stopped the subagent /root/scout", scripted.Say("Noted.").HeldBy(resting))
	s.say("send a scout")
	m.WaitForModel(held("stopped the subagent /root/scout"))
	resting.Release()
	s.awaitStatus(model.StatusIdle, "")
	expectCalls(t, m, "pace about", 2)

	// A subagent that reaches a limit of the session ends the turn that waits for it.
	m.Model.Script("wake the scout",
		scripted.Tool("collaboration.followup_task", arguments{"target": "scout", "message": "burn on"}), waitForCodexSubagents())
	m.Model.Loop("burn on", scripted.Shell("echo $RANDOM$$").Using(scripted.Usage{Input: 8000}))
	s.say("wake the scout")
	s.pane.WaitFor("covey's guard stopped this turn (token limit")
	s.awaitStatus(model.StatusIdle, "stopped by its guard")
	expectAtMostOneCallEach(t, callsAfterCrossing(t, m.Model.Ledger(), 20000))

	// Without the shared daemon the call is left to wait.
	alone := startCodexTUI(t, m, "--no-daemon")
	m.Model.Loop("pace alone", scripted.Shell("echo same"))
	alone.say("pace alone")
	eventually(t, m, func(log []model.AuditEntry) bool {
		return len(slices.DeleteFunc(log, func(e model.AuditEntry) bool { return !strings.Contains(e.Detail, "repeat limit") })) == 2
	}, "audit")
	alone.pane.WaitFor("held by covey's guard")
	awaitGap(t, m, "without Codex's shared daemon")
	alone.pane.Press("Escape")
	alone.pane.WaitFor("covey's guard stopped this turn (repeat limit")
	expectCalls(t, m, "pace alone", 2)
}
