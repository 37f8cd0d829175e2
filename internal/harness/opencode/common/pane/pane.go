// Package pane reads the screen of OpenCode's TUI. Both versions lay it out
// alike, and a screen need not say which drew it, so each has only a Dialect.
package pane

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common"
	"covey/internal/harness/screen"
)

const (
	// bar runs down the left of the prompt, of a panel that takes its place, and of some messages.
	bar       = "┃"
	promptEnd = "╹"
	// SidebarWidth includes the margin to its left.
	SidebarWidth = 42
	// MinBesideSidebar is how many columns the sidebar leaves the conversation, at least.
	MinBesideSidebar = 38
)

// Dialect knows what only one version draws. Each method gives the zero value for all else.
type Dialect interface {
	// SidebarColumn returns the column in which the sidebar starts.
	SidebarColumn(whole screen.Lines) int
	// Work says what is at work, given the text under the prompt and whether that shows a turn under way.
	Work(conversation screen.Lines, footer string, isBusy bool) harness.Screen
	// Dialog reads a panel that waits for a person.
	Dialog(panel Panel) harness.Screen
	// ChildView reports whether a panel is that of a subagent's page, and whether the subagent is at work.
	ChildView(panel Panel) (isChild, isWorking bool)
	// WaitingTabs returns the tabs that wait for a person.
	WaitingTabs(whole screen.Lines) []harness.Tab
}

// Observer is a harness.Observer that knows some dialects, and tries them in order.
type Observer []Dialect

// Info implements harness.Harness.
func (Observer) Info() harness.Info { return common.Info() }

// Recognize implements harness.Observer.
func (Observer) Recognize(argv []string) (harness.Program, bool) { return common.Recognize(argv) }

// ResumeCommand implements harness.Observer.
func (Observer) ResumeCommand(sessionID string) []string { return common.ResumeCommand(sessionID) }

// ReadScreen implements harness.Observer.
//
// The bottom of the screen is OpenCode's own: the prompt and its footer, or a panel in their place.
func (o Observer) ReadScreen(text, title string) harness.Screen {
	whole := screen.Split(text)
	lines, width := o.withoutSidebar(whole)
	panel := newPanel(lines, text)
	shown := o.read(whole, lines, width, panel)
	isChild, _ := o.childView(panel) // its view has its own title
	if name, ok := strings.CutPrefix(title, "OC | "); ok && !isChild {
		shown.Title = name
	}
	for _, d := range o {
		if shown.Status != "" || isChild {
			shown.WaitingTabs = append(shown.WaitingTabs, d.WaitingTabs(whole)...)
		}
	}
	return shown
}

func (o Observer) read(whole, lines screen.Lines, width int, panel Panel) harness.Screen {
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
		return o.readPrompt(lines[:end], lines[end+1:])
	case end == len(lines)-1:
		return o.readPanel(panel)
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

// withoutSidebar cuts the lines off at the sidebar. It returns the screen's width too, or 0 if there is no sidebar.
func (o Observer) withoutSidebar(lines screen.Lines) (screen.Lines, int) {
	width := 0
	for _, d := range o {
		width = cmp.Or(width, d.SidebarColumn(lines))
	}
	if width == 0 {
		return lines, 0
	}
	lines = slices.Clone(lines)
	for i, line := range lines {
		if len(line) > width {
			lines[i] = strings.TrimRight(ansi.Truncate(line, width, ""), " ")
		}
	}
	return lines.TrimEnd(), width + SidebarWidth
}

// cutBarred splits off the block at the bottom, and takes its bar away.
func cutBarred(lines screen.Lines) (above, block screen.Lines) {
	start := lines.Last(func(line string) bool { return !screen.HasPrefix(line, bar) }) + 1
	return lines[:start], lines[start:].Without(bar).Trim()
}

// readPrompt reads a screen that shows the prompt. A turn that failed looks
// like one whose last tool printed something, so both are idle.
func (o Observer) readPrompt(above, footer screen.Lines) harness.Screen {
	conversation, prompt := cutBarred(above)
	status := footer.Paragraph().Sentence()
	if status == "" || footer.First(screen.AtMargin) >= 0 { // a shell's text, under what OpenCode left behind
		return harness.Screen{}
	}
	shown := o.readWork(conversation, status)
	// In both cases Enter runs a command.
	shown.AcceptsText = !strings.Contains(status, "exit shell mode") && !screen.HasPrefix(prompt.At(0), "/")
	shown.Composer = harness.ComposerDraft
	if shown.AcceptsText && isEmpty(prompt) {
		shown.Composer = harness.ComposerEmpty
	}
	if strings.Contains(status, "esc interrupt") {
		shown.StopKeys = "Escape Escape"
	}
	return shown
}

// isEmpty reports whether the prompt has only its last line, which names the agent and the model, and perhaps the home screen's example.
func isEmpty(prompt screen.Lines) bool {
	typed, _ := prompt.CutParagraph()
	return len(typed) == 0 || screen.HasPrefix(typed[0], `Ask anything… "`, `Ask anything... "`) && strings.HasSuffix(typed.Sentence(), `"`)
}

func (o Observer) readWork(conversation screen.Lines, footer string) harness.Screen {
	isBusy := screen.HasPrefix(footer, "⬝", "■", "[⋯]") || strings.Contains(footer, "esc interrupt")
	for _, d := range o {
		if shown := d.Work(conversation, footer, isBusy); shown.Status != "" {
			return shown
		}
	}
	if isBusy {
		return screen.Running(screen.ReasonWorking)
	}
	return screen.Idle()
}
