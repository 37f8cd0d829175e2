package claude

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"covey/internal/harness"
	"covey/internal/harness/screen"
	"covey/internal/model"
)

var _ harness.Observer = (*Harness)(nil)

const (
	cursorMark    = "❯"
	spinnerFrames = "·✢✳✶✻✽*"
)

// ReadScreen implements harness.Observer.
//
// Claude Code indents all but the first line of a message, which has a mark,
// so a rule that starts in the first column is never a quotation.
func (*Harness) ReadScreen(text, title string) harness.Screen {
	shown := readPane(screen.Split(text))
	shown.Title = shownTitle(title)
	return shown
}

func shownTitle(title string) string {
	mark, name, _ := strings.Cut(title, " ")
	if name == "Claude Code" || !isSpinner(mark) && !screen.Spinning(mark) {
		return ""
	}
	return name
}

func isSpinner(mark string) bool {
	return utf8.RuneCountInString(mark) == 1 && strings.Contains(spinnerFrames, mark)
}

// isEdge reports whether a line borders the prompt or a dialog.
func isEdge(line string) bool {
	return strings.HasPrefix(line, "───") || strings.HasPrefix(line, "▔▔▔")
}

func readPane(lines screen.Lines) harness.Screen {
	bottom := lines.Last(isEdge)
	below := lines[bottom+1:]
	// Other text at the margin is a shell's, under what Claude Code left behind.
	foreign := func(line string) bool { return screen.AtMargin(line) && !screen.HasPrefix(line, cursorMark, "╌") }
	if bottom < 0 {
		if below.Last(foreign) >= 0 {
			return harness.Screen{}
		}
		return readTallDialog(below)
	}
	top := lines[:bottom].Last(isEdge)
	between := lines[top+1 : bottom]
	switch {
	case screen.HasPrefix(strings.TrimLeft(below.At(0), "❯ 0123456789"), ". "+chatOption):
		return readQuestion(between, below)
	case screen.HasPrefix(below.At(0), "←") && below.Has(reviewHeading):
		return readReview(below)
	case top >= 0 && lines[:bottom].Last(screen.AtMargin) == top+1 && screen.HasPrefix(between[0], cursorMark, "!"):
		if below.Last(foreign) >= 0 {
			return harness.Screen{}
		}
		return readPrompt(lines[:top], between, below)
	}
	return readDialog(below)
}

// readPrompt reads a screen that shows the prompt.
func readPrompt(conversation, prompt, footer screen.Lines) harness.Screen {
	latest := conversation[max(conversation.Last(screen.AtMargin), 0):]
	if strings.HasPrefix(latest.At(0), "╰") {
		if box := conversation[max(conversation.Last(screen.Starting("╭")), 0):]; strings.Contains(box.At(1), leadApproval) {
			return readRelayed(box)
		}
	}
	shown := readActivity(latest, footer)
	// Enter runs a command, or opens the agent whose row has the cursor.
	shown.AcceptsText = !screen.HasPrefix(prompt[0], "!", cursorMark+" /") && !footer.Has(cursorMark)
	return shown
}

// readActivity reads the last entry of the conversation, and the footer.
func readActivity(latest, footer screen.Lines) harness.Screen {
	mark, status, _ := strings.Cut(latest.At(0), " ")
	if !isSpinner(mark) {
		status = ""
	}
	if cause, _, ok := strings.Cut(strings.Replace(status, "· Retrying", "· retrying", 1), " · retrying"); ok {
		return screen.Retrying(cause)
	}
	switch {
	case strings.HasPrefix(status, "Waiting for ") && strings.Contains(status, " background agent") && !isInterruptible(footer):
		return screen.Running(model.ReasonSubagent)
	// The footer drops its hint while a person types.
	case strings.Contains(status, "…"), isInterruptible(footer):
		return screen.Running(screen.ReasonWorking)
	case footer.First(isBusyAgent) >= 0:
		return screen.Running(model.ReasonSubagent)
	case screen.HasPrefix(latest.At(0), "● API Error", "⏺ API Error"):
		return screen.Failed(strings.TrimLeft(withoutNotices(latest.Paragraph()).Sentence(), "●⏺ "))
	}
	return screen.Idle()
}

// withoutNotices cuts a message off where a notice, which is set flush right, follows it.
func withoutNotices(message screen.Lines) screen.Lines {
	if end := message.First(func(line string) bool { return screen.Indent(line) > 2 }); end >= 0 {
		return message[:end]
	}
	return message
}

func isInterruptible(footer screen.Lines) bool {
	for _, line := range footer.Paragraph() {
		if strings.Contains(line, "· esc to int") || screen.HasPrefix(line, "esc to int") {
			return true
		}
	}
	return false
}

// isBusyAgent reports whether a line is an agent's row whose last column is a timer, and not a word such as "idle".
func isBusyAgent(line string) bool {
	row := strings.TrimLeft(line, cursorMark+" ")
	gap := strings.LastIndex(row, "  ")
	return screen.HasPrefix(row, "◯ ", "● ", "⏺ ") && gap >= 0 && unicode.IsDigit(rune(row[gap+2]))
}
