package e2e

import (
	"regexp"
	"testing"
	"time"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/model"
)

func TestDashboard(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.Claude)
	m.Model.Script("make a marker", scripted.Shell("touch marker; echo made $((6 * 7))"), scripted.Say("The marker is there."))
	m.Model.Script("think for ever", scripted.Say("Hmm.").HeldBy(scripted.NewGate()))
	m.Model.ReportQuota(scripted.Subscription{FiveHours: 85, FiveHoursReset: time.Now().Add(time.Hour), SevenDaysReset: time.Now().Add(time.Hour)})
	m.Env = rig.Subscription(m.Env).With("NO_COLOR", "1")
	pane := m.Terminal(120, 35, "covey")
	pane.WaitFor("No agent has run here yet")
	pane.WaitFor("quota unknown")
	submit := func(key, prompt, text string) {
		pane.Press(key)
		pane.WaitFor(prompt)
		pane.Type(text)
		pane.Press("Enter")
	}

	submit("n", "New task for coder", "make a marker")
	contains(t, pane.WaitFor("NEEDS YOU"), "touch marker", "! 1 blocked")
	pane.Press("j")
	pane.WaitFor("1 allow")
	pane.Press("1")
	pane.WaitFor("✓ completed")
	contains(t, pane.WaitFor("YOUR TURN"), "│ The marker is there.", "◆ 1 unread", "HISTORY")
	pane.WaitFor("▲ claude 5h 85%")

	pane.Press("Enter")
	pane.WaitFor("Result")
	eventually(t, m, func(runs []model.Run) bool { return !runs[0].Unread }, "ps", "--all")
	pane.Press("g", "j", "Enter")
	contains(t, pane.WaitFor("│ made 42"), "make a marker › ")
	pane.Press("h")

	submit("m", "Message to make a marker", "think for ever")
	m.WaitForModel(held("think for ever"))
	pane.WaitFor("● running")
	pane.Press("x")
	pane.WaitFor("Cancel make a marker?")
	pane.Press("y")
	pane.WaitFor("– cancelled")
	if coloured, _ := m.Tmux(m.Context(), "capture-pane", "-e", "-p", "-t", pane.ID); regexp.MustCompile(`\[3[0-8]`).MatchString(coloured) {
		t.Errorf("colours in spite of NO_COLOR: %q", coloured)
	}

	submit("/", "Search", "there marker")
	pane.WaitFor("claude · reply")
	pane.Press("Enter")
	pane.WaitFor("enter expand")
	if screen := pane.WaitFor("▸ Bash"); !regexp.MustCompile(`▌\S+ • The marker is there`).MatchString(screen) {
		t.Errorf("the trace is not at the hit:\n%s", screen)
	}
	pane.Press("i")
	contains(t, pane.WaitFor("Dearest turns"), "Context ", "make a marker")
	pane.Press("i", "h")

	// Outside tmux, a resumed session has the terminal until it ends.
	plain := m.PlainTerminal(100, 35, "covey")
	plain.WaitFor("O resume")
	plain.Press("O")
	plain.WaitFor("❯")
	session{plain, t, m}.paste("/exit")
	plain.WaitFor("You have left the session.")
	pane.Press("O")
	pane.WaitFor("Resumed in pane")
	expect(t, m.Run("tmux", "kill-window", "-a", "-t", pane.ID), 0)

	killDaemon(t, m)
	pane.WaitFor("The daemon is gone")
	pane.Press("r")
	pane.WaitFor("today")
	expect(t, m.Covey(), 0, "Nothing is live")
}
