package claude

import "strings"

// Claude Code writes much that no person typed as user lines, and tells them apart by markup.

const (
	interruptMark   = "[Request interrupted by user"
	notificationTag = "<task-notification>"
	// relayCaution follows a message from the session's inbox.
	relayCaution = "\n\nThis came from another Claude session"
)

// userText is what sort of thing a user line says.
type userText int

const (
	userContext      userText = iota // context for the model, or a local command's output
	userPrompt                       // the model answers it
	userLocalCommand                 // a command that runs without the model
	userInterrupt
	userNotification
)

// classify returns the sort of a user line's text, and the text without its markup.
func classify(text string) (userText, string) {
	text, isRelayed := strings.CutPrefix(withoutContext(text), relayPreamble)
	if end := strings.LastIndex(text, relayCaution); isRelayed && end >= 0 {
		text = text[:end]
	}
	text = strings.TrimSpace(text)
	starts := func(prefix string) bool { return strings.HasPrefix(text, prefix) }
	switch {
	case text == "", text == preemption, starts("<local-command-"), starts("<bash-std"):
		return userContext, ""
	case starts(interruptMark):
		return userInterrupt, text
	case starts(notificationTag):
		return userNotification, text
	case starts("<command-message>"):
		return userPrompt, commandLine(text)
	case starts("<command-name>"):
		return userLocalCommand, commandLine(text)
	case starts("<bash-input>"):
		return userLocalCommand, "! " + element(text, "bash-input")
	case starts("<teammate-message "):
		_, body, _ := strings.Cut(text, ">")
		return userPrompt, strings.TrimSpace(strings.Replace(body, teammateClose, "", 1))
	}
	return userPrompt, text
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
