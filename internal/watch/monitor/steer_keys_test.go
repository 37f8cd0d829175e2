package monitor

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/sys/tmux"
)

// flipbook stands in for tmux. Its pane shows the next of the words in SCREENS after each key.
const flipbook = `#!/bin/sh
case $4 in
send-keys) echo key >> "$KEYS" ;;
capture-pane) separator=${12}; set -- $SCREENS; while read -r _; do shift; done < "$KEYS"; printf '%s\n' "$1" "$separator" ;;
esac
`

// wordObserver reads the screens of a flipbook.
type wordObserver struct{ harness.Observer }

func (wordObserver) ReadScreen(text, _ string) harness.Screen {
	switch {
	case strings.HasPrefix(text, "draft"):
		return harness.Screen{Composer: harness.ComposerDraft, AcceptsText: true}
	case strings.HasPrefix(text, "dialog"):
		return harness.Screen{Dialog: &model.Ask{Kind: model.AskQuestion}, AcceptsText: true}
	}
	return harness.Screen{Composer: harness.ComposerEmpty, AcceptsText: true}
}

func TestEnterIsPressedAgainOnlyOnADraftThatHasTakenIt(t *testing.T) {
	program := filepath.Join(t.TempDir(), "tmux")
	if err := os.WriteFile(program, []byte(flipbook), 0o700); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		screens string
		enters  int
		isSent  bool
	}{
		"taken for a new line":  {"draft draft-with-line empty", 2, true},
		"not yet read":          {"draft draft dialog", 1, false},
		"followed by a dialog":  {"draft dialog empty", 1, true},
		"overtaken by a dialog": {"dialog empty", 0, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			keys := filepath.Join(t.TempDir(), "keys")
			if err := os.WriteFile(keys, nil, 0o600); err != nil {
				t.Fatal(err)
			}
			env := model.Env{"PATH=" + filepath.Dir(program), "KEYS=" + keys, "SCREENS=" + c.screens}

			err := keyboard{server: tmux.Server{Socket: "unused", Env: env}, pane: "%1", observer: wordObserver{}}.sendDraft(t.Context())

			pressed, _ := os.ReadFile(keys)
			if enters := strings.Count(string(pressed), "\n"); enters != c.enters || (err == nil) != c.isSent {
				t.Errorf("it pressed Enter %d times, want %d, and returned %v", enters, c.enters, err)
			}
		})
	}
}
