package claude

import (
	"errors"
	"regexp"
	"strings"
	"sync"

	"covey/internal/harness"
	"covey/internal/sys/jsonedit"
	"covey/internal/text"
)

const statusLineKey = "statusLine"

// These follow covey's path in the setting's command, and mark it as covey's.
//
// The user's own command stays as it is written, at the end of a pipe. So it runs in Claude Code's own shell,
// its output and exit status are the pipe's, and it works even if covey is gone.
const (
	ownLine = " statusline " + Name + " 2>/dev/null"
	passOn  = " statusline " + Name + " --pass 2>/dev/null || cat; } | "
)

// These enclose the user's command, which may end in a comment.
const groupStart, groupEnd = "( ", "\n)"

// coveysPart matches all of a command that is covey's alone, or else covey's stage of a pipe, around which the user may have added more.
var coveysPart = sync.OnceValue(func() *regexp.Regexp {
	const path = `(?:[\w./:@+,-]|'[^']*'|\\')+` // as text.ShellLine writes it
	return regexp.MustCompile(`^` + path + regexp.QuoteMeta(ownLine) + `$|\{ ` + path + regexp.QuoteMeta(passOn))
})

func statusLineEdit(settings, covey string) harness.Edit {
	return harness.Edit{
		Name: "status line", Path: settings,
		Offer:   "Claude Code tells only its status line how much of a subscription is used. Let covey read that? Your own status line shows as before.",
		Install: jsonedit.Strict(func(file jsonedit.Node) error { return takeStatusLine(file, text.ShellLine(covey)) }),
		Remove:  jsonedit.Strict(restoreStatusLine),
	}
}

// cutCoveysPart returns what the setting's command has around covey's part, if it has one.
func cutCoveysPart(command string) (before, after string, isTaken bool) {
	if at := coveysPart().FindStringIndex(command); at != nil {
		return command[:at[0]], command[at[1]:], true
	}
	return "", "", false
}

func takeStatusLine(file jsonedit.Node, covey string) error {
	setting := file.Get(statusLineKey)
	if !setting.Exists() {
		file.Add(statusLineKey, struct {
			Type    string `json:"type"`
			Command string `json:"command"`
		}{"command", covey + ownLine})
		return nil
	}
	old := setting.Get("command")
	if setting.Get("type").Text() != "command" || strings.TrimSpace(old.Text()) == "" {
		return errors.New(`"statusLine" is not an object with the type "command" and a command`)
	}
	before, after, isTaken := cutCoveysPart(old.Text())
	if !isTaken {
		after = groupStart + old.Text() + groupEnd
	}
	command := covey + ownLine
	if before+after != "" {
		command = before + "{ " + covey + passOn + after
	}
	if command != old.Text() {
		old.Replace(command)
	}
	return nil
}

func restoreStatusLine(file jsonedit.Node) error {
	command := file.Get(statusLineKey).Get("command")
	switch before, after, isTaken := cutCoveysPart(command.Text()); {
	case !isTaken:
	case before+after == "":
		file.Delete(statusLineKey)
	case before == "" && strings.HasPrefix(after, groupStart) && strings.HasSuffix(after, groupEnd):
		command.Replace(after[len(groupStart) : len(after)-len(groupEnd)])
	default:
		command.Replace(before + after)
	}
	return nil
}
