package e2e

import (
	"regexp"
	"testing"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
)

func TestDashboard(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.Claude)
	m.Model.Script("make a marker", scripted.Shell("touch marker; echo made $((6 * 7))"), scripted.Say("The marker is there."))
	m.Model.Script("think for ever", scripted.Say("Hmm.").HeldBy(scripted.NewGate()))
	m.Env = m.Env.With("NO_COLOR", "1")
	pane := m.Terminal(120, 35, "covey")
	pane.WaitFor("No agent has run here yet")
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
	pane.WaitFor("HISTORY")

	pane.Press("Enter")
	pane.WaitFor("Result")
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

	killDaemon(t, m)
	pane.WaitFor("The daemon is gone")
	pane.Press("r")
	pane.WaitFor("today")
	expect(t, m.Covey(), 0, "Nothing is live")
}
