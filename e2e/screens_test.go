package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/model"
)

// TestLandingOnScreen lands one worker of a batch from the dashboard, and the others from web/e2e/landing.ts.
func TestLandingOnScreen(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.Claude)
	browser := m.Browser()
	m.WriteFile("Makefile", "test:\n\t@cat src/greeting.txt\nnotes:\n\t@grep notes notes.txt || { echo '<b>no notes</b>'; exit 1; }\n")
	m.WriteFile(m.SettingsFile(), `{"permissions": "allow"}`)
	firstCommit(t, m)
	shell(t, m, "git branch -M main")
	m.Model.Script("Add a licence", scripted.Shell("echo free > licence.txt"), scripted.Say("Added."))
	m.Model.Script("Greet in French", scripted.Shell("echo bonjour > src/greeting.txt"), scripted.Say("Greeted."))
	m.Model.Script("Greet in Italian", scripted.Shell("echo ciao > src/greeting.txt"), scripted.Say("Greeted."))
	m.Model.Script("These files have conflicts", scripted.Shell("echo bonjour ciao > src/greeting.txt"), scripted.Say("Merged."))
	// Only the candidate that comes first gets it right.
	writeNotes := fmt.Sprintf("if mkdir %q; then echo notes; else echo nothing; fi > notes.txt", filepath.Join(m.Home, "first"))
	m.Model.Script("Write the notes", scripted.Shell(writeNotes), scripted.Say("They are **written**."))
	batch := query[model.Batch](t, m, "run", "--worktree", "--check", "make test", "Add a licence", "Greet in French", "Greet in Italian")

	pane := m.Terminal(80, 24, "covey")
	contains(t, pane.WaitFor("TO LAND"), "1 to land", "check ✓")
	pane.Press("j", "j", "d")
	contains(t, pane.WaitFor("+free"), "check passed · make test")
	pane.Press("L")
	pane.WaitFor("Land on main: Add a licence?")
	pane.Press("y")
	pane.WaitFor("landed on main as")
	pane.Press("h", "Enter")
	pane.WaitFor("▸ check: make test")

	if _, err := browser.Run(m.Context(), "landing.ts", "BATCH="+batch.ID, "SCREENSHOTS="+os.Getenv("SCREENSHOTS")); err != nil {
		t.Fatal(err)
	}
	want := "Greet in Italian\nGreet in French\nAdd notes\nAdd a licence\nfirst\nfree\nnotes\nbonjour ciao"
	if got := shell(t, m, "git log --format=%s; git status --porcelain; cat licence.txt notes.txt src/greeting.txt"); got != want {
		t.Errorf("the checkout has:\n%s", got)
	}
}
