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
		t.Run(shell, func(t *testing.T) {
			if _, err := exec.LookPath(shell); err != nil && os.Getenv("CI") != "true" {
				t.Skipf("%s is not installed: run `apt install %[1]s` or `brew install %[1]s`", shell)
			}
			login := exec.CommandContext(t.Context(), shell, "-c", args[len(args)-1])
			login.Env = []string{"HOME=" + home, "PATH=" + home}
			out, err := login.Output()
			if got := strings.Split(strings.TrimSuffix(string(out), "\n"), "\n"); err != nil || !slices.Equal(got, words) {
				t.Errorf("it passes on %q (%v)", got, err)
			}
		})
	}
}
