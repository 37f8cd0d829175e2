package v1

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"covey/internal/harness"
	"covey/internal/harness/screen"
	"covey/internal/model"
)

var _ harness.Observer = (*Harness)(nil)

const (
	// bar runs down the left of the prompt, of a panel that takes its place, and of some messages.
	bar          = "┃"
	promptEnd    = "╹"
	turnMark     = "▣ "
	sidebarWidth = 42
	// The sidebar shows only where it leaves the conversation this many columns.
	minBesideSidebar = 38
)

// ReadScreen implements harness.Observer.
//
// The bottom of the screen is OpenCode's own: the prompt and its footer, or a panel in their place.
func (*Harness) ReadScreen(text, title string) harness.Screen {
	lines := screen.Split(text)
	_, panel := cutBarred(lines)
	shown := readPane(lines, text)
	// A child's view has the child's title.
	if name, ok := strings.CutPrefix(title, "OC | "); ok && !isChildFooter(panel) {
		shown.Title = name
	}
	return shown
}

func readPane(whole screen.Lines, coloured string) harness.Screen {
	lines, width := withoutSidebar(whole)
	end := lines.Last(screen.Starting(bar, promptEnd))
	last := strings.TrimSpace(lines.At(end))
	if end < 0 {
		return harness.Screen{}
	}
	if title, found := modalTitle(whole, cmp.Or(width, widthAround(lines[end]))); found {
		return modal(title)
	}
	switch {
	case strings.HasPrefix(last, promptEnd+"▀"):
		if strings.Trim(last, promptEnd+"▀") != "" { // a window lies over it
			return modal("")
		}
		return readPrompt(lines[:end], lines[end+1:])
	case end == len(lines)-1:
		conversation, panel := cutBarred(lines)
		return readPanel(conversation, panel, coloured)
	}
	return harness.Screen{}
}

// modalTitle looks for a window over the screen. One has no border, but it is centred and starts
// a quarter of the way down, with "esc" far right of its title. The width is 0 if it is not known.
func modalTitle(lines screen.Lines, width int) (title string, found bool) {
	const key = "      esc"
	for row := len(lines)/4 - 1; row <= len(lines)/4+3; row++ {
		before, after, ok := strings.Cut(lines.At(row), key)
		if !ok || after != "" && !strings.HasPrefix(after, "  ") {
			continue
		}
		margin := width - ansi.StringWidth(before) - len(key)
		edge := ansi.Cut(before, margin-2, margin+2)
		if margin < 3 || strings.HasPrefix(edge, " ") && strings.TrimSpace(edge) != "" {
			before = strings.TrimRight(before, " ")
			return before[strings.LastIndex(before, "  ")+1:], true
		}
	}
	return "", false
}

// modal is the screen under a window. Text does not show where the window ends, so its one choice is to close it.
func modal(title string) harness.Screen {
	return screen.Unknown(screen.Menu{Above: screen.Lines{title}, Below: screen.Lines{"esc to close"}})
}

// widthAround returns the width of the screen in which a line is centred, if that is the prompt's last, or else 0.
func widthAround(line string) int {
	if !screen.HasPrefix(line, promptEnd) {
		return 0
	}
	return screen.Indent(line) + utf8.RuneCountInString(line)
}

// withoutSidebar cuts the lines off at the column of the version, which ends
// the sidebar. It returns the screen's width too, or 0 if there is no sidebar.
func withoutSidebar(lines screen.Lines) (screen.Lines, int) {
	last := lines.At(len(lines) - 1)
	at := strings.LastIndex(last, "  • OpenCode ")
	if at < minBesideSidebar {
		return lines, 0
	}
	lines = slices.Clone(lines)
	width := ansi.StringWidth(last[:at])
	for i, line := range lines {
		if len(line) > width {
			lines[i] = strings.TrimRight(ansi.Truncate(line, width, ""), " ")
		}
	}
	return lines.TrimEnd(), width + sidebarWidth
}

// cutBarred splits off the block at the bottom, and takes its bar away.
func cutBarred(lines screen.Lines) (above, block screen.Lines) {
	start := lines.Last(func(line string) bool { return !screen.HasPrefix(line, bar) }) + 1
	return lines[:start], lines[start:].Without(bar).Trim()
}

// readPrompt reads a screen that shows the prompt. A turn that failed looks
// like one whose last tool printed something, so both are idle.
func readPrompt(above, footer screen.Lines) harness.Screen {
	conversation, prompt := cutBarred(above)
	status := footer.Paragraph().Sentence()
	busy := screen.HasPrefix(status, "⬝", "■", "[⋯]") || strings.Contains(status, "esc interrupt")
	cause, _, retrying := strings.Cut(status, "[retrying")
	var shown harness.Screen
	switch {
	case footer.First(screen.AtMargin) >= 0: // a shell's text, under what OpenCode left behind
		return harness.Screen{}
	case busy && retrying:
		shown = screen.Retrying(strings.TrimLeft(strings.TrimPrefix(cause, "[⋯]"), "⬝■ "))
	case busy && conversation.First(isRunningTask) >= 0:
		shown = screen.Running(model.ReasonSubagent)
	case busy:
		shown = screen.Running(screen.ReasonWorking)
	case status == "":
		return harness.Screen{}
	default:
		shown = screen.Idle()
	}
	// In both cases Enter runs a command.
	shown.AcceptsText = !strings.Contains(status, "exit shell mode") && !screen.HasPrefix(prompt.At(0), "/")
	return shown
}

// isRunningTask knows a line such as "⠋ General Task — Survey the repo".
func isRunningTask(line string) bool {
	return screen.Spinning(line[screen.Indent(line):]) && strings.Contains(line, " Task — ")
}

func isChildFooter(panel screen.Lines) bool {
	return len(panel) == 1 && strings.Contains(panel[0], "Parent ") && strings.Contains(panel[0], "Prev ")
}

// readChildView reads a subagent's page, which says nothing of the parent once the subagent is done.
func readChildView(conversation screen.Lines) harness.Screen {
	_, last := conversation.CutParagraph()
	// A finished turn adds its duration to "agent · model".
	if line := last.At(0); screen.HasPrefix(line, turnMark) && strings.Count(line, " · ") == 1 {
		return screen.Running(model.ReasonSubagent)
	}
	return harness.Screen{}
}
