package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/watch/hook"
)

func TestSetupMergesAndUndoes(t *testing.T) {
	t.Parallel()
	const theirs = "{\n\t\"z\": 1,\n\t\"hooks\": {\n\t\t\"Stop\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"true\"}]}],\n\t\t\"PreCompact\": [ ]\n\t}\n}"
	m := rigtest.New(t, rig.Claude)
	link, file := filepath.Join(m.Home, ".claude", "settings.json"), filepath.Join(m.Home, "dotfiles", "claude.json")
	m.WriteFile(file, theirs)
	expect(t, m.Run("sh", "-c", `mkdir -p ~/.claude && ln -s ../dotfiles/claude.json "$0" && chmod 640 "$1"`, link, file), 0)
	content := func(path string) string {
		data, _ := os.ReadFile(path)
		return string(data)
	}

	expect(t, m.Covey("setup", "--dry-run"), 0, "+\t\t\"TeammateIdle\": [", `+mcpServers.covey: {"type":"stdio"`, "codex is not on PATH")
	expect(t, m.Covey("setup"), 2, "--yes")
	expect(t, m.Covey("setup", "clod"), 2, "unknown harness")
	pane := m.CoveyInTerminal(100, 30, "setup")
	pane.WaitFor("[y/N]")
	pane.Press("Enter")
	pane.WaitFor("Make this change?")
	pane.Press("Enter")
	pane.WaitFor("Nothing was changed")
	if content(file) != theirs {
		t.Fatalf("changed without consent:\n%s", content(file))
	}

	report := query[struct{ Changes []struct{ Backup string } }](t, m, "setup", "--yes")
	if info, err := os.Stat(file); err != nil || info.Mode() != 0o640 || content(report.Changes[0].Backup) != theirs {
		t.Errorf("the file is %v (%v), and the backup %q", info, err, content(report.Changes[0].Backup))
	}
	contains(t, content(file), "hook claude", `[{"hooks": [{"type": "command", "command": "true"}]},`)
	expect(t, m.Covey("setup"), 0, "Nothing to change")

	// The real harness calls the hooks, which find no daemon and start none.
	m.Model.Script("say hello", scripted.Shell("echo hello"), scripted.Say("Hello."))
	expect(t, m.Run("claude", "-p", "say hello"), 0, "Hello.")
	var names []string
	for _, spooled := range hook.Drain(m.State()) {
		names = append(names, spooled.Event.Name)
	}
	want := []string{"SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolBatch", "Stop", "SessionEnd"}
	if !slices.Equal(names, want) {
		t.Errorf("the spool has %v, want %v", names, want)
	}
	expect(t, m.Covey("daemon", "status"), 1)
	expect(t, m.Covey("doctor"), 0, "hooks installed", "tmux", "notifier")

	installed := content(file)
	m.WriteFile(file, strings.ReplaceAll(installed, "/covey hook", "/gone hook"))
	expect(t, m.Covey("doctor"), 0, "hooks stale", "covey setup claude")
	if result := m.Run("claude", "-p", "--verbose", "--output-format", "stream-json", "say hello"); !strings.Contains(result.Stdout, `"exit_code":0`) ||
		strings.Contains(result.Stdout+result.Stderr, "not found") {
		t.Errorf("hooks are not silent without covey: %v", result)
	}
	expect(t, m.Covey("setup", "--yes"), 0, "Changed")
	expect(t, m.Covey("setup", "--remove", "--yes"), 0, "backup")
	if target, _ := os.Readlink(link); content(file) != theirs || target != "../dotfiles/claude.json" {
		t.Errorf("the link leads to %q, and the file is:\n%s", target, content(file))
	}

	m.WriteFile(file, "{\n\"a\": 1\n\"b\": 2}")
	expect(t, m.Covey("setup", "--yes"), 2, "left alone", "line 3")
	for _, script := range []string{"covey hook", "covey hook --json claude", "yes | covey hook claude", "covey hook claude <&-"} {
		if result := m.Run("sh", "-c", script); result.Status != 0 || result.Stdout+result.Stderr != "" {
			t.Errorf("%s: %v", script, result)
		}
	}
}

func TestSetupNeitherShowsNorCopiesClaudeCodesState(t *testing.T) {
	t.Parallel()
	const state = "{\n  \"key\": \"%s\"\n}\n"
	m := rigtest.New(t, rig.Claude)
	file := filepath.Join(m.Home, ".claude.json")
	m.WriteFile(file, fmt.Sprintf(state, "private-1"))
	pane := m.CoveyInTerminal(200, 400, "setup", "--statusline")
	shown := pane.WaitFor("[y/N]")
	m.WriteFile(file, fmt.Sprintf(state, "private-2")) // as a running session does
	pane.Type("y")
	pane.Press("Enter")
	pane.WaitFor("Changed ~/.claude.json")
	expect(t, m.Run("cat", file), 0, "private-2", `"mcp"`)
	expect(t, m.Covey("doctor"), 0, "MCP server installed")

	shown += m.Covey("setup", "--remove", "--yes").String()
	if left := m.Run("cat", file).Stdout; left != fmt.Sprintf(state, "private-2") {
		t.Errorf("removal left %q", left)
	}
	m.WriteFile(file, `{"key": private-3}`)
	broken := m.Covey("setup", "--yes")
	expect(t, broken, 2, "left alone")
	shown += broken.String() + m.Run("grep", "-r", "private-", string(m.State())).Stdout
	if strings.Contains(shown, "private-") {
		t.Errorf("the state was shown or copied:\n%s", shown)
	}
}

func TestTheDaemonRunsTheNotificationCommand(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.Claude)
	m.WriteFile(m.SettingsFile(), `{"notifications": {"command": "cat >> ~/notified"}}`)
	m.WriteFile(filepath.Join(m.Home, "notified"), "")
	notified := m.Start("tail", "-f", filepath.Join(m.Home, "notified"))
	m.Model.Script("make a file", scripted.Shell("touch made"), scripted.Say("Made."))
	expect(t, m.Covey("run", "--detach", "make a file"), 0)
	contains(t, notified.WaitFor(`"kind":"blocked"`), "needs you", "touch made")
	expect(t, m.Covey("answer", nextAsk(t, m).ID, "allow"), 0)
	notified.WaitFor(`"kind":"finished"`)
}
