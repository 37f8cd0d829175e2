package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"covey/e2e/rig/rigtest"
)

func TestDoctorJudgesTheInstalledPrograms(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t)
	m.InstallCovey()
	bin := filepath.Join(m.Home, "bin")
	m.Env = m.Env.With("PATH", bin+":"+m.Env.Get("PATH"))
	install := func(content string) {
		t.Helper()
		path := filepath.Join(bin, "claude")
		m.WriteFile(path, content)
		if err := os.Chmod(path, 0o755); err != nil {
			t.Fatal(err)
		}
	}

	install("#!/bin/sh\necho '99.0.0 (Claude Code)'\n")
	expect(t, m.Covey("doctor"), 0, "99.0.0 is newer than tested")

	// What npm leaves is shell text with no #! line.
	install("echo 'Error: not installed' >&2\nexit 126\n")
	expect(t, m.Covey("doctor"), 1, "✗ claude", "stub", "--allow-scripts=@anthropic-ai/claude-code --ignore-scripts=false")
}
