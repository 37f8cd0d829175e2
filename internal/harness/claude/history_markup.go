package claude

import "strings"

// Claude Code writes much that no person typed as user lines, and tells them apart by markup.

const (
	interruptMark   = "[Request interrupted by user"
	notificationTag = "<task-notification>"
)

// speech is what sort of thing a user line says.
type speech int

const (
	speechNone   speech = iota // context for the model, or a local command's output
	speechPrompt               // the model answers it
	speechLocal                // a command that runs without the model
	speechInterrupt
	speechNotification
)

// classify returns the sort of a user line's text, and the text without its markup.
func classify(text string) (speech, string) {
	text = strings.TrimSpace(strings.TrimPrefix(withoutContext(text), relayPreamble))
	starts := func(prefix string) bool { return strings.HasPrefix(text, prefix) }
	switch {
	case text == "", starts("<local-command-"), starts("<bash-std"):
		return speechNone, ""
	case starts(interruptMark):
		return speechInterrupt, text
	case starts(notificationTag):
		return speechNotification, text
	case starts("<command-message>"):
		return speechPrompt, commandLine(text)
	case starts("<command-name>"):
		return speechLocal, commandLine(text)
	case starts("<bash-input>"):
		return speechLocal, "! " + element(text, "bash-input")
	case starts("<teammate-message "):
		_, body, _ := strings.Cut(text, ">")
		return speechPrompt, strings.TrimSpace(strings.Replace(body, teammateClose, "", 1))
	}
	return speechPrompt, text
}

// withoutContext drops the reminders and the editor's state that come before a prompt.
func withoutContext(text string) string {
	for {
		text = strings.TrimSpace(text)
		if !strings.HasPrefix(text, "<system-reminder>") && !strings.HasPrefix(text, "<ide_") {
			return text
		}
		tag, _, _ := strings.Cut(text[1:], ">")
		_, rest, closed := strings.Cut(text, "</"+tag+">")
		if !closed {
			return text
		}
		text = rest
	}
}

func commandLine(text string) string {
	name := element(text, "command-name")
	if name == "" {
		name = element(text, "command-message")
	}
	return strings.TrimSpace(name + " " + element(text, "command-args"))
}

// element returns the content of the first element with this tag.
func element(text, tag string) string {
	_, rest, _ := strings.Cut(text, "<"+tag+">")
	inner, _, _ := strings.Cut(rest, "</"+tag+">")
	return strings.TrimSpace(inner)
}
