package claude

import (
	"slices"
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
	shown := readPane(screen.Split(text).WithoutPanel(), text)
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

func readPane(lines screen.Lines, coloured string) harness.Screen {
	bottom := lines.Last(screen.IsEdge)
	below := lines[bottom+1:]
	// Other text at the margin is a shell's, under what Claude Code left behind.
	isLeftBehind := below.Last(func(line string) bool { return screen.AtMargin(line) && !screen.HasPrefix(line, cursorMark, "╌") }) >= 0
	conversation, prompt, footer, hasPrompt := lines.CutPrompt(cursorMark, "!")
	switch {
	case bottom >= 0 && screen.HasPrefix(strings.TrimLeft(below.At(0), "❯ 0123456789"), ". "+chatOption):
		// A rule sets this last choice of a question apart.
		top := lines[:bottom].Last(screen.IsEdge)
		return readDialog(lines[bottom], slices.Concat(lines[top+1:bottom], below))
	case isLeftBehind && (hasPrompt || bottom < 0):
		return harness.Screen{}
	case hasPrompt:
		return readPrompt(conversation, prompt, footer, coloured)
	}
	return readDialog(lines.At(bottom), below)
}

// readPrompt reads a screen that shows the prompt.
func readPrompt(conversation, prompt, footer screen.Lines, coloured string) harness.Screen {
	latest := conversation[max(conversation.Last(screen.AtMargin), 0):]
	if strings.HasPrefix(latest.At(0), "╰") {
		if box := conversation[max(conversation.Last(screen.Starting("╭")), 0):]; strings.Contains(box.At(1), leadApproval) {
			return readRelayed(box)
		}
	}
	shown := readActivity(latest, footer)
	// Enter runs a command, or opens the agent whose row has the cursor.
	shown.AcceptsText = !screen.HasPrefix(prompt[0], "!", cursorMark+" /") && !footer.Has(cursorMark)
	// With another agent in view, the prompt and Esc are that agent's.
	if !footer.Has(cursorMark, "◯ main") {
		shown.Composer = screen.ReadComposer(prompt, cursorMark, coloured)
		shown.StopKeys = stopKeys(shown, footer)
	}
	return shown
}

// stopKeys ends the turn first. Esc leaves background agents running, and their end starts a turn again.
func stopKeys(shown harness.Screen, footer screen.Lines) string {
	switch {
	case shown.Status != model.StatusRunning:
		return ""
	case shown.Reason != model.ReasonSubagent:
		return "Escape"
	case footer.First(isBusyAgent) >= 0:
		return "C-x C-k C-x C-k"
	}
	return ""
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
	case screen.HasPrefix(latest.At(0), "● API Error", "⏺ API Error", "∷ API Error"):
		return screen.Failed(strings.TrimLeft(withoutNotices(latest.Paragraph()).Sentence(), "●⏺∷ "))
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
