package gemini

import (
	"slices"
	"strings"

	"covey/internal/harness"
	"covey/internal/harness/screen"
	"covey/internal/model"
)

var _ harness.Observer = (*Harness)(nil)

// statusHeight is how far above the composer's first line the status row can be.
const statusHeight = 5

// placeholders show in an empty composer that takes text.
var placeholders = []string{"Type your message or @path/to/file", "Press 'Esc' for NORMAL mode."}

// ReadScreen implements harness.Observer.
//
// Gemini CLI indents a reply by two columns, so what starts in the first two is never a quotation.
// The title never shows that it is at rest: it says "Ready" over some dialogs too.
func (*Harness) ReadScreen(text, title string) harness.Screen {
	lines := screen.Split(text)
	conversation, status, composer, hasComposer := cutComposer(lines)
	if shown := readLastBox(conversation, hasComposer); shown.Status != "" || !hasComposer {
		return shown
	}
	shown := readActivity(conversation, status, title)
	mark, typed, _ := strings.Cut(composer.Sentence(), " ")
	shown.Composer = harness.ComposerDraft
	if mark != "!" && (typed == "" || slices.Contains(placeholders, typed)) {
		shown.Composer = harness.ComposerEmpty
	}
	// Enter would run a command, and in Vim's normal mode each letter is one.
	shown.AcceptsText = mark != "!" && !screen.HasPrefix(typed, "/", "Press 'i' for INSERT")
	if shown.Status == model.StatusRunning {
		shown.StopKeys = "Escape"
	}
	return shown
}

// isPromptLine knows the first line of the composer, and of a person's earlier message.
func isPromptLine(line string) bool {
	return screen.Indent(line) == 1 && screen.HasPrefix(line+" ", "> ", "* ", "! ")
}

// isBorder knows the rules and half blocks around the composer.
func isBorder(line string) bool {
	return screen.IsEdge(line) || strings.HasPrefix(line, "▄▄▄") || strings.HasPrefix(line, "▀▀▀")
}

func startsEntry(line string) bool {
	return isPromptLine(line) || screen.AtMargin(line) && !isBorder(line)
}

// cutComposer splits a screen that ends in the composer and its footer. Any other is all conversation.
func cutComposer(lines screen.Lines) (conversation, status, composer screen.Lines, found bool) {
	at := lines.Last(startsEntry)
	if !isPromptLine(lines.At(at)) {
		return lines, nil, nil, false
	}
	end := at + 1
	for screen.Indent(lines.At(end)) > 1 {
		end++
	}
	composer, status = lines[at:end], lines[max(at-statusHeight, 0):at]
	hasPlaceholder := screen.HasPrefix(lines[at][2:], placeholders...)
	if !hasPlaceholder && status.First(screen.IsEdge) < 0 {
		return lines, nil, nil, false
	}
	return lines[:at], status, composer, true
}

// readActivity goes by the hint of the status row, since its words vary, and those of a hook outlast the turn.
func readActivity(conversation, status screen.Lines, title string) harness.Screen {
	isBusy := func(line string) bool {
		return screen.Indent(line) <= 1 && !isPromptLine(line) && !screen.HasPrefix(line, "✦", "│") && strings.Contains(line, "(esc to cancel, ")
	}
	if status.First(isBusy) >= 0 || screen.HasPrefix(title, "✦ ", "⏲ ") {
		return screen.Running(screen.ReasonWorking)
	}
	latest := conversation[max(conversation.Last(func(line string) bool {
		return startsEntry(line) && !strings.HasPrefix(line, "ℹ This request failed")
	}), 0):]
	if screen.HasPrefix(latest.At(0), "✕ "+apiErrorPrefix) {
		message := strings.TrimPrefix(latest.Paragraph().Sentence(), "✕ ")
		return screen.Failed(harness.QuoteError(errorText(message)))
	}
	return screen.Idle()
}
