package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/model"
)

// awkwardMessage would run a command, attach a file, open a list of files and stay in the composer, if it were typed as it is.
const awkwardMessage = "/clear; $(id) is the first errand\nof two lines, about @private.txt and @"

// TestSteeringByKeys has nothing set up, and no protocol in reach.
func TestSteeringByKeys(t *testing.T) {
	rigtest.EachInParallel(t, rig.Versions, func(t *testing.T, m *rigtest.Machine, h rig.Harness) {
		s := startOutOfReach(t, m, h)
		id := eventually(t, m, func(runs []model.Run) bool { return len(runs) == 1 }, "ps")[0].ID
		m.WriteFile("private.txt", "marmalade")
		m.Model.Script("first errand", scripted.Say("Ran it."))
		expect(t, m.Covey("send", "--wait", id, awkwardMessage), 0, "Ran it.")
		heard := strings.Join(m.Model.Ledger().For("first errand")[0].Texts(scripted.User), "\n")
		contains(t, heard, strings.ReplaceAll(awkwardMessage, "@", `\@`))
		if strings.Contains(heard, "marmalade") {
			t.Error("the message attached the file that it names")
		}
		id = s.awaitStatus(model.StatusIdle, "")[0].ID

		m.Model.Script("endless errand", scripted.Say("Thinking aloud.\n\n").HeldBy(scripted.NewGate()))
		waiting := m.Start("covey", "send", "--wait", id, "endless errand")
		m.WaitForModel(held("endless errand"))
		s.pane.WaitFor("Thinking aloud.")
		s.awaitStatus(model.StatusRunning, "")
		expect(t, m.Covey("cancel", id), 0)
		expect(t, waiting.Wait(), 1, "interrupted")
		m.WaitForModel(noneHeld)

		s.pane.Type("half a thought")
		s.pane.WaitFor("half a thought")
		expect(t, m.Covey("send", id, "second errand"), 2, "holds a draft")
		s.pane.Press("C-u")
		s.awaitGone("half a thought")

		m.Model.Script("last errand", scripted.Say("Still here."))
		if reply := m.Covey("send", "--wait", id, "last errand"); reply.Status != 0 || reply.Stdout != "Still here.\n" {
			t.Errorf("the reply is %v", reply)
		}
		expectNoneQueued(t, m, id)
		expect(t, m.Covey("audit", id), 0, "from a person, through keys: last errand", "cancelled by the user, through keys")
	})
}

func TestCancelStopsClaudesBackgroundSubagentsByKeys(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.Claude)
	s := startTUI(t, m, rig.Claude)
	m.Model.Script("split up", scripted.Subagent("Far", "look far"), scripted.Say("Thinking aloud.\n\n").HeldBy(scripted.NewGate()))
	m.Model.Script("look far", scripted.Say("Looking.").HeldBy(scripted.NewGate()))
	m.Model.Script("<task-notification>", scripted.Say("Trying again.\n\n").HeldBy(scripted.NewGate()))
	id := s.awaitStatus(model.StatusIdle, "")[0].ID
	expect(t, m.Covey("send", id, "split up"), 0)
	m.WaitForModel(func(l scripted.Ledger) bool { return len(l.Held()) == 2 })

	expect(t, m.Covey("cancel", id), 0)

	m.WaitForModel(noneHeld)
	subagentTitled(t, m, "Far", model.StatusCancelled)
	s.awaitStatus(model.StatusIdle, "")
}

// startOutOfReach starts a TUI that only keys reach.
func startOutOfReach(t *testing.T, m *rigtest.Machine, h rig.Harness) session {
	t.Helper()
	switch h {
	case rig.Claude:
		m.WriteFile(filepath.Join(m.Home, ".claude/settings.json"), `{"crossSessionInbound": "refuse"}`)
	case rig.Codex:
		pane := m.Terminal(100, 35, "codex", "--no-daemon")
		pane.WaitFor("Ask Codex")
		pane.WaitFor("? for shortcuts")
		return session{pane, t, m}
	}
	return startTUI(t, m, h)
}

// paste submits a prompt as a terminal pastes it: Codex takes an Enter after fast typing for a new line.
func (s session) paste(prompt string) {
	s.t.Helper()
	s.pane.Type("\x1b[200~" + prompt + "\x1b[201~")
	s.pane.WaitFor(prompt)
	s.pane.Press("Enter")
}

func (s session) awaitGone(text string) {
	s.t.Helper()
	s.m.Eventually(func() error {
		screen, err := s.pane.Screen(s.m.Context())
		if err == nil && strings.Contains(screen, text) {
			err = fmt.Errorf("the pane still shows %q", text)
		}
		return err
	})
}

// startPlainTUI starts a TUI that no keys reach, and that may call covey's tools.
func startPlainTUI(t *testing.T, m *rigtest.Machine, h rig.Harness, codexFlags ...string) session {
	t.Helper()
	if h == rig.Claude {
		pane := m.PlainTerminal(100, 40, "claude", "--permission-mode", "manual", "--allowedTools", "mcp__covey")
		pane.WaitFor("❯")
		return session{pane, t, m}
	}
	config := filepath.Join(m.Home, ".codex/config.toml")
	const server = "[mcp_servers.covey]\n"
	m.WriteFile(config, strings.Replace(contentOf(t, config), server, server+"default_tools_approval_mode = \"approve\"\n", 1))
	m.TrustCodexHooks()
	pane := m.PlainTerminal(100, 40, "codex", codexFlags...)
	pane.WaitFor("? for shortcuts")
	return session{pane, t, m}
}

func subagentTitled(t *testing.T, m *rigtest.Machine, title string, status model.Status) model.Run {
	t.Helper()
	matches := func(run model.Run) bool { return run.Title == title && run.Status == status }
	runs := eventually(t, m, func(runs []model.Run) bool { return slices.ContainsFunc(runs, matches) }, "ps")
	return runs[slices.IndexFunc(runs, matches)]
}

func TestSteeringClaudeOutsideTmux(t *testing.T) {
	t.Parallel()
	m := newDelegatingMachine(t, rig.Claude)
	s := startPlainTUI(t, m, rig.Claude)
	id := s.awaitStatus(model.StatusIdle, "")[0].ID
	s.pane.Type("half a thought")
	s.pane.WaitFor("half a thought")

	m.Model.Script("first errand", scripted.Shell("covey cancel "+id+"; covey send "+id+" hello"), scripted.Say("Ran it."))
	waiting := m.Start("covey", "send", "--wait", id, awkwardMessage)
	s.awaitHook(func(ask model.Ask) bool { return ask.Input != nil })
	expect(t, m.Covey("answer", nextAsk(t, m).ID, "allow"), 0)
	expect(t, waiting.Wait(), 0, "Ran it.")
	last := m.Model.Ledger().For("first errand")[1]
	contains(t, strings.Join(last.Texts(scripted.User), "\n"), awkwardMessage)
	contains(t, strings.Join(last.Texts(scripted.ToolResult), "\n"), "may not end a session's turn", "may not give a session a message")
	s.pane.WaitFor("half a thought")

	near, far := scripted.NewGate(), scripted.NewGate()
	m.Model.Script("split up", scripted.Subagent("Near", "look near").And(scripted.Subagent("Far", "look far")), scripted.Say("Sent."))
	m.Model.Script("look near", scripted.Shell("echo near").HeldBy(near))
	m.Model.Script("look far", scripted.Shell("echo far").HeldBy(far))
	expect(t, m.Covey("send", "--wait", id, "split up"), 0, "Sent.")
	expectNoneQueued(t, m, id)
	m.WaitForModel(func(l scripted.Ledger) bool { return len(l.Held()) == 2 })
	one := subagentTitled(t, m, "Near", model.StatusRunning)
	expect(t, m.Covey("send", one.ID, "hello"), 2, "the session above")
	expect(t, m.Covey("cancel", one.ID), 0, "stops when its model call")
	near.Release()
	subagentTitled(t, m, "Near", model.StatusCancelled)
	subagentTitled(t, m, "Far", model.StatusRunning)

	m.Model.Script("endless errand", scripted.Say("Thinking aloud.\n\n").HeldBy(scripted.NewGate()))
	expect(t, m.Covey("send", id, "endless errand"), 0)
	m.WaitForModel(held("endless errand"))
	calls := len(m.Model.Ledger())
	expect(t, m.Covey("cancel", id), 0)
	far.Release()
	subagentTitled(t, m, "Far", model.StatusCancelled)
	s.awaitStatus(model.StatusIdle, "")
	expect(t, m.Covey("asks"), 0, "Nothing waits")
	if later := m.WaitForModel(noneHeld)[calls:]; len(later) > 0 {
		t.Errorf("after the cancellation, the model was called for %q", later[0].Script)
	}
	expect(t, m.Covey("audit", id), 0, "cancelled by the user, through its hook", "from a person, through protocol")

	s.pane.Press("C-u")
	s.awaitGone("half a thought")
	s.isWokenAfter(func() {
		s.say("/clear")
		eventually(t, m, func(runs []model.Run) bool {
			return slices.ContainsFunc(runs, func(run model.Run) bool { return run.ID == id && !run.HasProcess() })
		}, "ps")
	})
}

func TestSteeringCodexOutsideTmux(t *testing.T) {
	t.Parallel()
	m := newDelegatingMachine(t, rig.Claude, rig.Codex)
	s := startPlainTUI(t, m, rig.Codex)
	s.isWokenAfter(func() {})

	id := s.awaitStatus(model.StatusIdle, "")[0].ID
	m.Model.Script("endless errand", scripted.Say("Thinking aloud.\n\n").HeldBy(scripted.NewGate()))
	m.Model.Script("last errand", scripted.Say("Still here."))
	expect(t, m.Covey("send", id, "endless errand"), 0)
	m.WaitForModel(held("endless errand"))
	expect(t, m.Covey("cancel", id), 0)
	m.WaitForModel(noneHeld)
	expect(t, m.Covey("send", "--wait", id, "last errand"), 0, "Still here.")
	expectNoneQueued(t, m, id)
	expect(t, m.Covey("audit", id), 0, "cancelled by the user, through protocol")
}

func expectNoneQueued(t *testing.T, m *rigtest.Machine, id string) {
	t.Helper()
	if queued := decode[model.Run](t, m.Covey("show", "--json", id), 0).Queued; len(queued) > 0 {
		t.Errorf("messages that were answered or refused are still queued: %+v", queued)
	}
}

// isWokenAfter has a session start a worker and end its turn. The worker ends once something else has been done.
func (s session) isWokenAfter(meanwhile func()) {
	t, m, gate := s.t, s.m, scripted.NewGate()
	m.Model.Script("hand it over", startTasks("plain", "count the herons"), scripted.Say("Handed over."))
	m.Model.Script("count the herons", scripted.Say("Nine herons.").HeldBy(gate))
	m.Model.Script(wakePhrase, scripted.Covey("task_list", nil), scripted.Say("Report read."))
	s.paste("hand it over")
	s.pane.WaitFor("Handed over.")
	m.WaitForModel(held("count the herons"))
	meanwhile()
	gate.Release()

	s.pane.WaitFor("Report read.")
	woken := m.Model.Ledger().For(wakePhrase)[1]
	contains(t, strings.Join(woken.Texts(scripted.User), "\n"), "Nine herons.")
	contains(t, strings.Join(woken.Texts(scripted.ToolResult), "\n"), "count the herons")
}
