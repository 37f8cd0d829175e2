package claude

import (
	"errors"
	"strings"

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
	ownLine   = " statusline " + Name + " 2>/dev/null"
	passOn    = " statusline " + Name + " --pass 2>/dev/null || cat; } | ( "
	passOnEnd = "\n)" // their command may end in a comment
)

func statusLineEdit(settings, covey string) harness.Edit {
	return harness.Edit{
		Name: "status line", Path: settings,
		Offer:   "Claude Code tells only its status line how much of a subscription is used. Let covey read that? Your own status line shows as before.",
		Install: jsonedit.Strict(func(file jsonedit.Node) error { return takeStatusLine(file, text.ShellLine(covey)) }),
		Remove:  jsonedit.Strict(restoreStatusLine),
	}
}

// usersCommand returns the user's part of the setting's command, which may be none, and whether covey has a part in it.
func usersCommand(command string) (own string, isTaken bool) {
	if _, rest, passes := strings.Cut(command, passOn); passes && strings.HasPrefix(command, "{ ") {
		return strings.TrimSuffix(rest, passOnEnd), true
	}
	if strings.HasSuffix(command, ownLine) {
		return "", true
	}
	return command, false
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
	command := covey + ownLine
	if own, _ := usersCommand(old.Text()); own != "" {
		command = "{ " + covey + passOn + own + passOnEnd
	}
	if command != old.Text() {
		old.Replace(command)
	}
	return nil
}

func restoreStatusLine(file jsonedit.Node) error {
	command := file.Get(statusLineKey).Get("command")
	switch own, isTaken := usersCommand(command.Text()); {
	case !isTaken:
	case own == "":
		file.Delete(statusLineKey)
	default:
		command.Replace(own)
	}
	return nil
}
