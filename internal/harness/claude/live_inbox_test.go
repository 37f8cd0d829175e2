package claude

import (
	"os"
	"path/filepath"
	"testing"
)

func TestNoMessageIsPostedThatWouldBeHeld(t *testing.T) {
	const (
		user, project, transcript = "settings.json", "work/.claude/settings.json", "projects/-work/s.jsonl"
		bypasses, asks            = `{"permissionMode":"bypassPermissions"}` + "\n", `{"permissionMode":"default"}` + "\n"
	)
	for name, c := range map[string]struct {
		files map[string]string
		want  bool
	}{
		"a fresh session":         {nil, true},
		"bypass by default":       {map[string]string{user: `{"permissions":{"defaultMode":"bypassPermissions"}}`}, false},
		"bypass since lately":     {map[string]string{transcript: asks + bypasses}, false},
		"bypass, and resumed":     {map[string]string{transcript: asks, user: `{"permissions":{"defaultMode":"bypassPermissions"}}`}, false},
		"bypass no longer":        {map[string]string{transcript: bypasses + asks}, true},
		"bypass, but told to":     {map[string]string{transcript: bypasses, user: `{"crossSessionInbound":"accept"}`}, true},
		"a project that holds":    {map[string]string{user: `{"crossSessionInbound":"accept"}`, project: `{"crossSessionInbound":"hold"}`}, false},
		"a user who refuses":      {map[string]string{user: `{"crossSessionInbound":"refuse"}`, project: `{"crossSessionInbound":"accept"}`}, false},
		"a mode that is a phrase": {map[string]string{transcript: asks + `{"text":"\"permissionMode\":\"bypassPermissions\""}`}, true},
	} {
		folder := t.TempDir()
		for path, content := range c.files {
			path = filepath.Join(folder, path)
			if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		in := inbox{registration{PID: os.Getpid(), SessionID: "s", Cwd: filepath.Join(folder, "work")}, folder}
		if got := in.accepts(); got != c.want {
			t.Errorf("%s: accepts is %t, want %t", name, got, c.want)
		}
	}
}

func TestOnlyAPersonsPromptLiftsAHalt(t *testing.T) {
	for prompt, want := range map[string]bool{
		"go on":                          false,
		preemption:                       true,
		"<task-notification>\n<task-id>": true,
		relayPreamble + "\n" + `<teammate-message teammate_id="ann">`: true,
	} {
		if got := isMachineMade(prompt); got != want {
			t.Errorf("%q is machine-made: %t, want %t", prompt, got, want)
		}
	}
}
