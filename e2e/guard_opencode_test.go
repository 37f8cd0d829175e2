package e2e

import (
	"errors"
	"strings"
	"testing"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/model"
)

// loosenOpenCode lets OpenCode run any command but touch, and lifts its own limit by which a subagent starts none.
func loosenOpenCode(m *rigtest.Machine, h rig.Harness) {
	depth, ok := map[rig.Harness]string{rig.OpenCode: `"subagent_depth": 3`, rig.OpenCode2: `"experimental": {"subagent_depth": 3}`}[h]
	if ok {
		m.WriteFile("opencode.json", `{`+depth+`,
			"permission": {"bash": {"*": "allow", "touch *": "ask"}},
			"agent": {"general": {"permission": {"task": "allow"}}}}`)
	}
}

// This is not parallel, since a session goes on if a busy machine keeps the daemon from responding.
func TestOpenCodeIsSteeredAndHeldOutsideTmux(t *testing.T) {
	rigtest.Each(t, openCodeVersions, func(t *testing.T, m *rigtest.Machine, h rig.Harness) {
		m.Env = m.Env.With("OPENCODE_EXPERIMENTAL_BACKGROUND_SUBAGENTS", "true")
		setUpGuard(t, m, h, `{}`)
		s := session{m.PlainTerminal(100, 35, "opencode"), t, m}
		s.pane.WaitFor("· " + scripted.LargeModel)
		m.Model.Script("say hello", scripted.Say("Hello."))
		s.say("say hello")
		s.pane.WaitFor("Hello.")
		root := s.awaitStatus(model.StatusIdle, "")[0]

		s.takesMessages(root)
		s.endsSubagents(root, h)
		s.closesADialog(root)
		if h == rig.OpenCode2 {
			s.stopsALoopOfScripts(root)
		}
		s.leavesAWorkerToItsPool(root)
		s.neverLapsesFromAHold(root)
	})
}

func (s session) takesMessages(root model.Run) {
	t, m, busy := s.t, s.m, scripted.NewGate()
	m.Model.Script("first errand", scripted.Shell("echo one").HeldBy(busy))
	m.Model.Script("second errand", scripted.Say("Ran both."))
	expect(t, m.Covey("send", root.ID, awkwardMessage), 0)
	contains(t, strings.Join(m.WaitForModel(held("first errand")).For("first errand")[0].Texts(scripted.User), "\n"), awkwardMessage)
	expect(t, m.Covey("send", root.ID, "second errand"), 0)
	busy.Release()
	s.pane.WaitFor("Ran both.")
	expect(t, m.Covey("audit", root.ID), 0, "through protocol: second errand")
}

func (s session) endsSubagents(root model.Run, h rig.Harness) {
	t, m, never := s.t, s.m, scripted.NewGate()
	inBackground := func(prompt string) scripted.Turn {
		if h == rig.OpenCode {
			return scripted.Tool("task", arguments{"description": prompt, "prompt": prompt, "subagent_type": "general", "background": true})
		}
		return scripted.Tool("subagent", arguments{"description": prompt, "prompt": prompt, "agent": "general", "background": true})
	}
	ponder := scripted.Say("Pondering.").HeldBy(never)
	m.Model.Script("split up", inBackground("go aside").And(spawnAll("stay near")), ponder)
	m.Model.Script("go aside", inBackground("go below"), ponder)
	m.Model.Script("go below", ponder)
	m.Model.Script("stay near", ponder)
	expect(t, m.Covey("send", root.ID, "split up"), 0)
	near := m.WaitForModel(func(l scripted.Ledger) bool { return len(l.Held()) == 3 }).For("stay near")[0].Session
	eventually(t, m, func(runs []model.Run) bool { return len(runs) == 4 }, "ps")

	expect(t, m.Covey("cancel", near), 0)
	before := m.WaitForModel(func(l scripted.Ledger) bool { return held("split up")(l) && !held("stay near")(l) })
	if len(before.Held()) != 3 {
		t.Errorf("with one subagent cancelled, %d calls go on", len(before.Held()))
	}
	expect(t, m.Covey("cancel", root.ID), 0)
	m.WaitForModel(noneHeld)
	s.awaitStatus(model.StatusIdle, "")

	// The end of a subagent in the background would have woken its parent.
	m.Model.Script("still there", scripted.Say("Still here."))
	expect(t, m.Covey("send", "--wait", root.ID, "still there"), 0, "Still here.")
	if since := m.Model.Ledger()[len(before):]; len(since) != 1 {
		t.Errorf("the cancel and a message led to %d calls", len(since))
	}
}

func (s session) closesADialog(root model.Run) {
	t, m := s.t, s.m
	m.Model.Script("make a file", scripted.Shell("touch made"))
	expect(t, m.Covey("send", root.ID, "make a file"), 0)
	s.pane.WaitFor("Permission required")
	nextAsk(t, m)
	expect(t, m.Covey("cancel", root.ID), 0)
	s.awaitGone("Permission required")
	s.awaitStatus(model.StatusIdle, "")
	s.expectCalls("make a file", 1)
}

// stopsALoopOfScripts has calls inside "execute" come between those that repeat.
func (s session) stopsALoopOfScripts(root model.Run) {
	t, m := s.t, s.m
	setGuard(t, m, `{"max_repeats": 3, "action": "stop"}`)
	m.Model.Loop("run a script", scripted.Tool("execute", arguments{"code": `return await tools.opencode.session_rename({title: "Renamed"})`}))
	expect(t, m.Covey("send", root.ID, "run a script"), 0)
	s.pane.WaitFor("repeat limit")
	s.expectCalls("run a script", 3)
	contains(t, lastResults(m.Model.Ledger(), "run a script"), `"title": "Renamed"`)
}

func (s session) leavesAWorkerToItsPool(root model.Run) {
	t, m := s.t, s.m
	setGuard(t, m, `{"max_tokens": 900, "action": "stop"}`)
	m.Model.Script("work for covey", dear("echo one"), scripted.Say("Worked."))
	expect(t, m.Covey("run", "--agent", "coder", "--harness", "opencode", "--kind", "subagent", "--parent", root.ID, "work for covey"), 0, "Worked.")
}

func (s session) neverLapsesFromAHold(root model.Run) {
	t, m := s.t, s.m
	setGuard(t, m, `{"max_tokens": 500}`) // OpenCode 1.x would take that for a server's error, and retry
	m.Model.Loop("go round", dear("echo round"))
	expect(t, m.Covey("send", root.ID, "go round"), 0)
	s.pane.WaitFor("It waits for your answer")
	s.awaitAsk("of 500 tokens")
	s.pane.Press("Escape")
	s.pane.WaitFor("again to interrupt")
	s.pane.Press("Escape")
	eventually(t, m, func(asks []model.Ask) bool { return len(asks) == 0 }, "asks")
	s.awaitStatus(model.StatusIdle, "")

	expect(t, m.Covey("send", root.ID, "go round again"), 0)
	s.awaitAsk("of 500 tokens")
	killDaemon(t, m)
	m.Eventually(func() error {
		screen, _ := s.pane.Screen(m.Context()) // empty on an error
		if strings.Contains(strings.ToLower(screen), "retrying") {
			t.Fatal("OpenCode retries the stopped call")
		}
		if !strings.Contains(screen, "has ended") || strings.Contains(screen, "esc interrupt") {
			return errors.New("the turn has not ended with the reason")
		}
		return nil
	})
	s.expectCalls("go round", 1)
}

func (s session) expectCalls(phrase string, want int) {
	s.t.Helper()
	if got := len(s.m.Model.Ledger().For(phrase)); got != want {
		s.t.Errorf("%q made %d calls, want %d", phrase, got, want)
	}
}
