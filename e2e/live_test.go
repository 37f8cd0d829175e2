package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/model"
)

func TestLiveStatus(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		harness rig.Harness
		setUp   bool
		route   string
	}{
		"claude":                    {rig.Claude, false, "through keys"},
		"claude with hooks":         {rig.Claude, true, "through its hook"},
		"opencode":                  {rig.OpenCode, false, "through keys"},
		"opencode2":                 {rig.OpenCode2, false, "through keys"},
		"opencode2 with the plugin": {rig.OpenCode2, true, "through protocol"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := rigtest.New(t, c.harness)
			expect(t, m.Covey("ps"), 0)
			if c.setUp {
				expect(t, m.Covey("setup", "--yes", c.harness.Name()), 0)
			}
			s := startTUI(t, m, c.harness)
			s.worksAsksAndIdles(c.setUp && c.harness == rig.Claude)
			expect(t, m.Covey("audit"), 0, "allowed by a person in the CLI, "+c.route)
			s.delegates(c.harness)
			if c.harness != rig.Claude {
				expectTotals(t, query[model.UsageReport](t, m, "usage").Total, s.recorded())
			}
			s.fails()
			s.isInterruptedAndKilled()
		})
	}
}

func (s session) worksAsksAndIdles(hasHooks bool) {
	t, m, gate := s.t, s.m, scripted.NewGate()
	m.Model.Script("first job", scripted.Say("On it.").And(scripted.Shell("touch made")).HeldBy(gate),
		scripted.Question("Which store?", "Postgres", "SQLite"), scripted.Question("Which name?", "foo", "bar"), scripted.Say("Job done."))
	s.say("first job")
	m.WaitForModel(held("first job"))
	if root := s.awaitStatus(model.StatusRunning, "")[0]; root.Pane.ID != s.pane.ID {
		t.Errorf("the run is in %+v, want pane %s", root.Pane, s.pane.ID)
	}

	gate.Release()
	if hasHooks {
		s.awaitHook(func(ask model.Ask) bool { return ask.Input != nil })
	}
	root, ask := s.awaitStatus(model.StatusBlocked, "touch made")[0], s.awaitAsk("touch made")
	if verdicts := query[[]model.Verdict](t, m, "scan", "--blocked"); len(verdicts) != 1 || len(verdicts[0].Actions) < 2 {
		t.Errorf("scan reports %+v", verdicts)
	}
	expect(t, m.Covey("ps", "--summary"), 0, "1 blocked")
	expect(t, m.Covey("open", root.ID), 0, "attach -t '"+s.pane.ID+"'")
	expect(t, m.Covey("answer", ask.ID, "allow"), 0)
	question := s.awaitAsk("Which store?")
	expect(t, m.Covey("answer", ask.ID, "allow"), 2, "no longer waits")
	expect(t, m.Covey("answer", question.ID, "2"), 0)
	expect(t, m.Covey("answer", s.awaitAsk("Which name?").ID, "quux; $(id)"), 0)

	s.pane.WaitFor("Job done.")
	s.awaitStatus(model.StatusIdle, "")
	contains(t, strings.Join(m.Model.Ledger().For("first job")[3].Texts(scripted.ToolResult), "\n"), "SQLite", "quux; $(id)")
	if _, err := os.Stat(filepath.Join(m.Project, "made")); err != nil {
		t.Error(err)
	}
}

func (s session) delegates(h rig.Harness) {
	m, gate := s.m, scripted.NewGate()
	m.Model.Script("second job", scripted.Subagent("scouting", "look around"), scripted.Say("Delegated."))
	m.Model.Script("look around", scripted.Say("Looking.").And(scripted.Shell("touch found")).HeldBy(gate), scripted.Say("Found it."))
	s.say("second job")
	m.WaitForModel(held("look around"))
	reason := model.ReasonSubagent
	if h != rig.Claude {
		reason = "" // it waits for its subagent in mid-turn
	}
	s.awaitStatus(model.StatusRunning, reason)
	eventually(s.t, m, func(runs []model.Run) bool { return len(runs) == 2 && runs[1].Status == model.StatusRunning }, "ps")

	gate.Release()
	blocked := s.awaitStatus(model.StatusBlocked, "touch found")[0]
	if h == rig.OpenCode2 && strings.HasPrefix(blocked.Reason, "permission") {
		s.t.Errorf("the reason %q names no child", blocked.Reason)
	}
	if blocked.Evidence != string(model.SourcePlugin) { // which needs no dialog
		s.awaitAsk("touch found")
	}
	expect(s.t, m.Covey("answer", nextAsk(s.t, m).ID, "allow"), 0)
	s.awaitStatus(model.StatusIdle, "")
	eventually(s.t, m, func(runs []model.Run) bool {
		return runs[1].Status == model.StatusCompleted && runs[1].Result == "Found it."
	}, "ps")
}

func (s session) fails() {
	s.m.Model.Script("third job", scripted.Fail(400, "that will never do"))
	s.say("third job")
	s.awaitStatus(model.StatusBlocked, "that will never do")
	expect(s.t, s.m.Covey("answer", s.awaitAsk("that will never do").ID, "dismiss"), 0, "dismissed")
	s.awaitStatus(model.StatusIdle, "")
}

func (s session) isInterruptedAndKilled() {
	m := s.m
	m.Model.Script("endless job", scripted.Say("Thinking aloud.\n\n").HeldBy(scripted.NewGate()))
	s.say("endless job one")
	m.WaitForModel(held("endless job"))
	s.awaitStatus(model.StatusRunning, "")
	s.pane.Press("Escape")
	if strings.Contains(s.pane.WaitFor("nterrupt"), "ctrl+p") { // OpenCode wants it twice
		s.pane.WaitFor("again to interrupt")
		s.pane.Press("Escape")
	}
	s.awaitStatus(model.StatusIdle, "")

	s.pane.Press("C-u")
	s.say("endless job two")
	root := s.awaitStatus(model.StatusRunning, "")[0]
	s.kill(root)
	eventually(s.t, m, func(runs []model.Run) bool { return len(runs) == 0 }, "ps")
	expect(s.t, m.Covey("open", root.ID), 0, "cd "+m.Project+" && ", root.SessionID)
}

func TestPanesAreAddressedByServerAndID(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t)
	m.InstallCovey()
	dialog, err := filepath.Glob("../internal/harness/opencode/v1/testdata/screens/permission-bash*")
	if err != nil || len(dialog) == 0 {
		t.Fatal("no fixture", err)
	}
	screen, _ := filepath.Abs(dialog[0])
	// A stand-in that shows a dialog, and tries to answer it from its own shell when told to.
	program := filepath.Join(m.Home, "opencode")
	if err := m.WriteProgram(program, `printf %s "$(cat "$SCREEN")"; stty -echo; read id; covey answer "$id" allow >"$HOME/said" 2>&1; covey trust >>"$HOME/said" 2>&1; cat "$HOME/said"; read never`); err != nil {
		t.Fatal(err)
	}
	m.Env = m.Env.With("SCREEN", screen)
	m.Terminal(120, 35, "sleep", "600")
	pane := m.Terminal(120, 40, program)
	pane.WaitFor("Permission required")
	expect(t, m.Run("tmux", "set", "-g", "pane-base-index", "1", ";", "rename-session", "-t", pane.ID, "my work"), 0)
	expect(t, m.Run("tmux", "-L", "other", "-f", "/dev/null", "new-session", "-d", "-x", "120", "-y", "40", program), 0)
	t.Cleanup(func() { m.Run("tmux", "-L", "other", "kill-server") })

	if verdicts := query[[]model.Verdict](t, m, "scan"); len(verdicts) != 1 || verdicts[0].Pane != pane.ID || verdicts[0].Target != "my work:0.1" {
		t.Errorf("scan reports %+v", verdicts)
	}
	if all := query[[]model.Verdict](t, m, "scan", "--all"); len(all) != 2 || !query[model.Verdict](t, m, "check", "my work:0.1").Blocked {
		t.Errorf("scan --all reports %+v", all)
	}
	expect(t, m.Covey("check", "%99"), 2, "no live pane")
	expect(t, m.Covey("check", "my work:7"), 2, "no live pane")
	expect(t, m.Covey("daemon", "status"), 1)

	ask := nextAsk(t, m)
	other := filepath.Join(m.Env.Get("TMUX_TMPDIR"), "tmux-"+strings.TrimSpace(m.Run("id", "-u").Stdout), "other")
	expect(t, m.Run("env", "TMUX="+other+",1,0", "covey", "ps"), 0)
	eventually(t, m, func(runs []model.Run) bool { return len(runs) == 2 && runs[0].Pane.Socket != runs[1].Pane.Socket }, "ps")

	pane.Type(ask.ID + "\n")
	contains(t, pane.WaitFor("an agent may not change trust"), "an agent may not answer")
}
