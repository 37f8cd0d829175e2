package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/model"
)

// awkwardMessage would run a command, open a list of files and stay in the composer, if it were typed as it is.
const awkwardMessage = "/clear; $(id) is the first errand\nof two lines, about @"

// TestSteeringByKeys has nothing set up, and no protocol in reach.
func TestSteeringByKeys(t *testing.T) {
	rigtest.EachInParallel(t, rig.Versions, func(t *testing.T, m *rigtest.Machine, h rig.Harness) {
		s := startOutOfReach(t, m, h)
		id := eventually(t, m, func(runs []model.Run) bool { return len(runs) == 1 }, "ps")[0].ID
		m.Model.Script("first errand", scripted.Say("Ran it."))
		expect(t, m.Covey("send", "--wait", id, awkwardMessage), 0, "Ran it.")
		contains(t, strings.Join(m.Model.Ledger().For("first errand")[0].Texts(scripted.User), "\n"), awkwardMessage)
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
		expect(t, m.Covey("audit", id), 0, "from a person, through keys: last errand", "cancelled by the user, through keys")
	})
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
