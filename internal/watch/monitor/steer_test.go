package monitor

import (
	"errors"
	"strings"
	"testing"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/sys/tmux"
	"covey/internal/watch/probe"
)

func TestATypedMessageIsNoCommand(t *testing.T) {
	for message, want := range map[string]string{
		"fix it\n":          "fix it ",
		"über @src":         `über \@src `,
		"@a\n@\"b c\"。@d":   "Message: \\@a\n\\@\"b c\"。\\@d ",
		"see @。@/etc/hosts": `see \@。\@/etc/hosts `,
		"me@host":           "me@host ",
		"ends in \\":        "ends in \\ ",
		" /clear":           "Message: /clear ",
		"!rm -rf x":         "Message: !rm -rf x ",
		":q":                "Message: :q ",
		"Exit":              "Message: Exit ",
		"a\x1b[201~\r!rm x": "a␛[201~␍!rm x ",
	} {
		if got := asPlainPrompt(message); got != want {
			t.Errorf("%q is typed as %q, want %q", message, got, want)
		}
	}
}

func TestNothingIsTypedWhileADialogIsDue(t *testing.T) {
	process := &probe.Process{Pane: new(tmux.Pane), Program: harness.Program{Mode: harness.ModeInteractive}}
	err := new(Monitor).sendByKeys(t.Context(), target{process: process, hasOpenAsk: true}, "1")
	if _, ok := errors.AsType[*UnreachableError](err); !ok || !strings.Contains(err.Error(), "waits for an answer") {
		t.Errorf("the error is %v", err)
	}
}

func TestOnlyATurnsOwnDialogIsClosed(t *testing.T) {
	for name, c := range map[string]struct {
		dialog model.Ask
		want   string
	}{
		"a command":      {model.Ask{Kind: model.AskPermission, Tool: "Bash"}, "Escape"},
		"a question":     {model.Ask{Kind: model.AskQuestion}, "Escape"},
		"trust":          {model.Ask{Kind: model.AskPermission}, ""},
		"an unknown one": {model.Ask{Kind: model.AskDialog}, ""},
	} {
		if got := stopKeysOf(harness.Screen{Dialog: &c.dialog}); got != c.want {
			t.Errorf("%s gets %q, want %q", name, got, c.want)
		}
	}
}
