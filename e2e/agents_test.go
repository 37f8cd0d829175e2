package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
)

// TestWebEditsAgents runs web/e2e/agents.ts in Chromium.
func TestWebEditsAgents(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.Claude)
	browser := m.Browser()
	m.InstallCovey()
	m.WriteFile(m.SettingsFile(), `{"permissions": "allow", "agents": {"scout": {}}}`)
	m.WriteFile(filepath.Join(m.Home, ".claude/agents/odd.md"), "---\nname: \"r&d/ü: a+b #1? @x, 5%2F\"\ntools: Read\nmodel: opus\n---\nOnly look.\n")
	m.WriteFile(filepath.Join(m.Home, ".config/opencode/agents/team/review.md"), "---\ndescription: Reviews.\n---\nReview.\n")
	m.WriteFile(".covey/covey.json", `{"workflows": {"survey": {"steps": [{"id": "look", "agent": "scout", "prompt": "{task}"}]}}}`)
	m.Model.Script("take notes", scripted.Write(filepath.Join(m.Project, "notes.txt"), "text\n"), scripted.Say("Noted."))

	if _, err := browser.Run(m.Context(), "agents.ts", "SETTINGS="+m.SettingsFile(), "SCREENSHOTS="+os.Getenv("SCREENSHOTS")); err != nil {
		t.Fatal(err)
	}
	wantFiles(t, m, map[string]bool{"notes.txt": true})
	const broken = `names the unknown agent "spy"`
	expect(t, m.Covey("agents"), 0, broken)
	expect(t, m.Covey("workflow", "run", "survey", "look"), 2, broken)
}
