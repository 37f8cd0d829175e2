package codex

import (
	"strings"

	"covey/internal/harness"
	"covey/internal/harness/screen"
	"covey/internal/model"
)

var _ harness.Observer = (*Harness)(nil)

const (
	cursorMark    = "›"
	placeholder   = cursorMark + " Ask Codex to do anything"
	queuedHeading = "• Queued follow-up inputs"
)

// ReadScreen implements harness.Observer.
//
// The last lines are Codex's own: the composer's footer, or a dialog's keys.
func (*Harness) ReadScreen(text, title string) harness.Screen {
	shown := readPane(screen.Split(text).WithoutPanel(), title, text)
	shown.Title = shownTitle(title)
	return shown
}

// shownTitle takes the thread's name from "[activity][name | ]project".
func shownTitle(title string) string {
	if needsAction(title) {
		_, title, _ = strings.Cut(title, " | ")
	} else if screen.Spinning(title) {
		_, title, _ = strings.Cut(title, " ")
	}
	return title[:max(strings.LastIndex(title, " | "), 0)]
}

func needsAction(title string) bool {
	return screen.HasPrefix(title, "[ ! ] Action Required", "[ . ] Action Required")
}

func readPane(lines screen.Lines, title, coloured string) harness.Screen {
	conversation, composer, footer, found := cutComposer(lines)
	if !found {
		return readDialog(lines)
	}
	shown := readActivity(conversation, footer, title)
	// After these marks, Enter runs a command.
	isCommand := screen.HasPrefix(composer[0], cursorMark+" /", cursorMark+" !")
	shown.AcceptsText = shown.Status != "" && shown.Dialog == nil && !isCommand
	if shown.Status == "" || shown.Dialog != nil || showsSubagent(footer) {
		return shown
	}
	shown.Composer = screen.ReadComposer(composer, cursorMark, coloured)
	if composer.Sentence() == placeholder { // known without colours too
		shown.Composer = harness.ComposerEmpty
	}
	if shown.Status == model.StatusRunning {
		shown.StopKeys = "Escape"
	}
	return shown
}

// showsSubagent reports whether the footer names the thread in view, as "name [role]", and that is not the main one.
func showsSubagent(footer screen.Lines) bool {
	return strings.HasSuffix(footer.At(0), "]") && !strings.HasSuffix(footer.At(0), "Main [default]")
}

// cutComposer splits a screen that shows the composer. Older releases draw no frame, and only its footer tells it from a menu.
func cutComposer(lines screen.Lines) (conversation, composer, footer screen.Lines, found bool) {
	conversation, composer, footer, found = lines.CutPrompt(cursorMark)
	if found && footer.First(screen.AtMargin) < 0 && !footer.Has(cursorMark) && (isFooter(footer) || !footer.Has("enter ", "Press enter")) {
		return conversation, composer, footer, true
	}
	above, footer := lines.CutParagraph()
	start := max(above.Last(screen.AtMargin), 0)
	return above[:start], above[start:], footer, strings.HasPrefix(above.At(start), cursorMark) && isFooter(footer)
}

func isFooter(lines screen.Lines) bool {
	if len(lines) > 2 || lines.First(screen.AtMargin) >= 0 || lines.Has(cursorMark, "enter ", "Press enter") {
		return false
	}
	text := lines.Sentence()
	for _, marker := range []string{" · ~", " · /", "? for shortcuts", "← for agents", "tab to queue", "context left"} {
		if strings.Contains(text, marker) {
			return true
		}
	}
	return false
}

// readActivity reads the conversation's last entries, and the footer.
func readActivity(conversation, footer screen.Lines, title string) harness.Screen {
	earlier, latest := cutEntry(conversation)
	for screen.HasPrefix(latest.At(0), queuedHeading, "• Messages to be submitted") {
		if latest.Has("? ") && latest.Has("shift+← to answer") && !latest.Has("Worked for ") {
			return readWaitingQuestion(earlier)
		}
		earlier, latest = cutEntry(earlier)
	}
	activity, working := statusLine(latest)
	_, previous := cutEntry(earlier)
	switch {
	case needsAction(title) && working: // the title may lag behind an answer
		return harness.Screen{}
	case needsAction(title):
		return screen.Unknown(screen.Menu{Above: screen.Lines{"Action Required"}})
	case working && strings.HasPrefix(activity, "Reconnecting"):
		return screen.Retrying(activity)
	case working && previous.At(0) == "• Waiting for agents":
		return screen.Running(model.ReasonSubagent)
	// The status line is away while a reply streams.
	case working, screen.Spinning(title), screen.ReadHint(footer).Says("esc to interrupt"):
		return screen.Running(screen.ReasonWorking)
	case strings.HasPrefix(latest.At(0), "■ ") && !strings.HasPrefix(latest[0], "■ Conversation interrupted"):
		return screen.Failed(strings.TrimPrefix(latest.Paragraph().Sentence(), "■ "))
	}
	return screen.Idle()
}

// cutEntry splits off a conversation's last entry. An error wraps to the margin, so an entry starts after a blank line.
func cutEntry(conversation screen.Lines) (earlier, entry screen.Lines) {
	start := max(conversation.Last(screen.AtMargin), 0)
	for start > 0 && screen.AtMargin(conversation[start-1]) && !screen.HasPrefix(conversation[start], "• ", "◦ ", "■ ") {
		start--
	}
	return conversation[:start], conversation[start:]
}

// statusLine reads an entry such as "• Working (14s • esc to interrupt)". A reply that looks like one has its duration under it.
func statusLine(entry screen.Lines) (activity string, ok bool) {
	line, _, ok := strings.Cut(entry.At(0), "s • esc to")
	if !ok || !screen.HasPrefix(line, "• ", "◦ ") || entry.Has("Worked for ") {
		return "", false
	}
	return strings.TrimLeft(line[:max(strings.LastIndex(line, " ("), 0)], "•◦ "), true
}
