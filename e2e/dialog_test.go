package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/model"
)

// startWideClaude starts Claude Code in a pane that has room for its diff panel.
func startWideClaude(t *testing.T, m *rigtest.Machine, mode string) session {
	t.Helper()
	pane := m.Terminal(150, 45, "claude", "--permission-mode", mode)
	pane.WaitFor("❯")
	return session{pane, t, m}
}

// allowsOneAndRefusesOne answers the two calls of a turn, and checks that only the first one ran.
func (s session) allowsOneAndRefusesOne() {
	t, m := s.t, s.m
	expect(t, m.Covey("answer", s.awaitAsk("touch allowed").ID, "allow"), 0)
	m.Model.Script("leave it be", scripted.Say("Left alone."))
	expect(t, m.Covey("answer", s.awaitAsk("touch refused").ID, "deny", "leave it be"), 0)
	s.pane.WaitFor("Left alone.")
	if made := m.Run("git", "status", "--short").Stdout; !strings.Contains(made, "allowed") || strings.Contains(made, "refused") {
		t.Errorf("the project has:\n%s", made)
	}
}

func TestPermissionBesideTheDiffPanel(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.Claude)
	expect(t, m.Run("git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--allow-empty", "-m", "Start"), 0)
	m.Model.Script("take notes", scripted.Write(filepath.Join(m.Project, "NOTES.md"), "new\n"), scripted.Say("Written."))
	m.Model.Script("run them", scripted.Shell("touch allowed"), scripted.Shell("touch refused"))
	s := startWideClaude(t, m, "manual")
	s.say("take notes")
	expect(t, m.Covey("answer", s.awaitAsk("NOTES.md").ID, "allow"), 0)
	s.pane.WaitFor("Written.")
	s.pane.WaitFor("1 file changed")
	s.awaitStatus(model.StatusIdle, "")

	s.say("run them")
	s.awaitAsk("touch allowed")
	if screen := s.pane.WaitFor("1. Yes"); !regexp.MustCompile(`1\. Yes +│`).MatchString(screen) {
		t.Errorf("the dialog is not beside the panel:\n%s", screen)
	}
	expect(t, m.Covey("asks"), 0, "  touch allowed\n  1 Yes\n  2 high risk: Yes, and ", "  4 No\n")
	s.allowsOneAndRefusesOne()
}

// Auto mode asks a person when the API gives no safety verdict, after a notice that covey does not know.
func TestAutoModeAsksWithNoFirst(t *testing.T) {
	t.Parallel()
	for name, setUp := range map[string]bool{"without set-up": false, "after set-up": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := rigtest.New(t, rig.Claude)
			expect(t, m.Covey("ps"), 0)
			if setUp {
				expect(t, m.Covey("setup", "--yes", "claude"), 0)
			}
			m.Model.Script("run them",
				scripted.Shell("sh -c 'touch allowed'").Judged(scripted.Unchecked), scripted.Shell("sh -c 'touch refused'").Judged(scripted.Unchecked))
			s := startWideClaude(t, m, "auto")
			s.say("run them")

			notice := s.awaitAsk("Auto mode can't check")
			s.awaitStatus(model.StatusBlocked, "dialog: Auto mode can't check")
			expect(t, m.Covey("asks"), 0, "safety check", " to stay in auto mode\n  2 ", " to cancel\n")
			expect(t, m.Covey("answer", notice.ID, "allow"), 2, "does not know this dialog")
			expect(t, m.Covey("answer", notice.ID, "deny"), 2, "does not know this dialog")
			expect(t, m.Covey("answer", notice.ID, "1"), 0, "stay in auto mode")

			s.awaitAsk("touch allowed")
			expect(t, m.Covey("asks"), 0, "  1 No\n  2 Yes\n")
			s.allowsOneAndRefusesOne()
		})
	}
}

func TestWebAnswersAnUnknownDialog(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.Claude)
	browser := m.Browser()
	expect(t, m.Covey("ps"), 0)
	m.Model.Script("run it", scripted.Shell("sh -c 'touch made'").Judged(scripted.Unchecked))
	s := startWideClaude(t, m, "auto")
	s.say("run it")
	s.awaitAsk("Auto mode can't check")

	if _, err := browser.Run(m.Context(), "dialog.ts", "SCREENSHOTS="+os.Getenv("SCREENSHOTS")); err != nil {
		t.Fatal(err)
	}
	expect(t, m.Covey("audit"), 0, "stay in auto mode")
}

// The suite of the drivers has the same for each harness's workers.
func TestSessionsWriteShowsWhatItReplaces(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.Claude)
	expect(t, m.Covey("setup", "--yes", "claude"), 0)
	expect(t, m.Covey("ps"), 0)
	notes := filepath.Join(m.Project, "notes.txt")
	m.WriteFile(notes, "kept\nold\n")
	m.Model.Script("take notes", scripted.Read(notes), scripted.Write(notes, "kept\nnew\n"))
	s := startTUI(t, m, rig.Claude)
	s.say("take notes")
	s.awaitHook(func(ask model.Ask) bool { return ask.Input != nil })
	expect(t, m.Covey("asks"), 0, "@@ -1,2 +1,2 @@\n   kept\n  -old\n  +new\n")
}
