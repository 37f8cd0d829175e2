package ssh

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestArgumentsStayTextInEachLoginShell(t *testing.T) {
	home := t.TempDir()
	bin := filepath.Join(home, ".local", "bin")
	if err := os.MkdirAll(bin, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(bin, "covey"), []byte("#!/bin/sh\nprintf '%s\\n' \"$@\""), 0o700); err != nil {
		t.Fatal(err)
	}
	words := []string{"it's", `"a b"`, "$(true) `true` *", "", `two\\ one\`, `\'; true`, "!! a!b"}
	args := Attended("box", false, words...)

	for _, shell := range []string{"sh", "bash", "zsh", "fish", "tcsh"} {
		path, err := exec.LookPath(shell)
		if err != nil && shell != "sh" { // the others count where they are installed
			continue
		}
		login := exec.CommandContext(t.Context(), path, "-c", args[len(args)-1])
		login.Env = []string{"HOME=" + home, "PATH=" + home}
		out, err := login.Output()
		if got := strings.Split(strings.TrimSuffix(string(out), "\n"), "\n"); err != nil || !slices.Equal(got, words) {
			t.Errorf("%s passes on %q (%v)", shell, got, err)
		}
	}
}
