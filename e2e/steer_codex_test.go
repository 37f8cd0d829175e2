package e2e

import (
	"strings"
	"testing"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/model"
)

// runOfScript returns the live run of the conversation that follows a script.
func runOfScript(t *testing.T, m *rigtest.Machine, script string) (found model.Run) {
	t.Helper()
	thread := m.WaitForModel(held(script)).For(script)[0].Session
	eventually(t, m, func(runs []model.Run) bool {
		for _, run := range runs {
			if run.SessionID == thread && run.Status == model.StatusRunning {
				found = run
			}
		}
		return found.ID != ""
	}, "ps")
	return found
}

func TestSteeringCodexInItsSharedDaemon(t *testing.T) {
	t.Parallel()
	for _, where := range []string{"in tmux", "outside tmux"} {
		t.Run(where, func(t *testing.T) {
			t.Parallel()
			m := newDelegatingMachine(t, rig.Codex)
			expect(t, m.Covey("ps"), 0) // starts the daemon
			var s session
			if where == "in tmux" {
				m.TrustCodexHooks()
				s = startCodexTUI(t, m)
			} else {
				s = startPlainTUI(t, m, rig.Codex)
			}
			busy := scripted.Say("Busy.").HeldBy(scripted.NewGate())
			m.Model.Script("split up", spawnAll("look near", "look far"), waitForCodexSubagents())
			m.Model.Script("look near", busy)
			m.Model.Script("look far", busy)
			m.Model.Script("Do not wait for it", busy)
			m.Model.Script("first errand", scripted.Say("Ran it."))
			s.paste("split up")
			near, far := runOfScript(t, m, "look near"), runOfScript(t, m, "look far")
			s.pane.Type("half a thought")

			expect(t, m.Covey("send", near.ID, "hello"), 2, "the session above")
			expect(t, m.Covey("cancel", near.ID), 0)
			m.WaitForModel(func(l scripted.Ledger) bool {
				return held("Do not wait for it")(l) && held("look far")(l) && !held("look near")(l)
			})

			calls := len(m.Model.Ledger())
			expect(t, m.Covey("cancel", far.ParentID), 0)
			s.pane.WaitFor("cancelled by the user")
			s.awaitStatus(model.StatusIdle, "")
			if later := m.WaitForModel(noneHeld)[calls:]; len(later) > 0 {
				t.Errorf("after the cancellation, the model was called for %q", later[0].Script)
			}

			expect(t, m.Covey("send", "--wait", far.ParentID, awkwardMessage), 0, "Ran it.")
			contains(t, strings.Join(m.Model.Ledger().For("first errand")[0].Texts(scripted.User), "\n"), awkwardMessage)
			contains(t, s.pane.WaitFor("Ran it."), "half a thought")
			expect(t, m.Covey("audit"), 0, "cancelled by the user, through protocol", "from a person, through protocol")
		})
	}
}

func TestSteeringCodexWithNeitherDaemonNorTmux(t *testing.T) {
	t.Parallel()
	m, thinking := newDelegatingMachine(t, rig.Codex), scripted.NewGate()
	expect(t, m.Covey("ps"), 0) // starts the daemon
	s := startPlainTUI(t, m, rig.Codex, "--no-daemon")
	m.Model.Script("keep at it", scripted.Shell("echo one").HeldBy(thinking))
	s.paste("keep at it")
	id := runOfScript(t, m, "keep at it").ID

	expect(t, m.Covey("cancel", id), 0, "until you interrupt it")
	thinking.Release()
	s.pane.WaitFor("held by covey's guard")
	s.pane.Press("Escape")
	s.pane.WaitFor("cancelled by the user")
	expectCalls(t, m, "keep at it", 1)
	expect(t, m.Covey("send", id, "go on"), 2, "without --no-daemon")
}
