package opencode

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"covey/internal/harness"
	"covey/internal/harness/screen"
	"covey/internal/model"
)

var _ harness.Observer = (*Harness)(nil)

const (
	// bar runs down the left of the prompt, of a panel that takes its place, and of some messages.
	bar       = "┃"
	promptEnd = "╹"
	turnMark  = "▣ "
	// The sidebar shows only where it leaves the conversation this many columns.
	minBesideSidebar = 38
)

// ReadScreen implements harness.Observer.
//
// The bottom of the screen is OpenCode's own: the prompt and its footer, or a panel in their place.
func (*Harness) ReadScreen(text, title string) harness.Screen {
	shown := readPane(screen.Split(text), text)
	// A child's view has the child's title.
	if name, ok := strings.CutPrefix(title, "OC | "); ok && !strings.Contains(text, "Parent up") {
		shown.Title = name
	}
	return shown
}

func readPane(lines screen.Lines, coloured string) harness.Screen {
	covered := hasModal(lines)
	lines = withoutSidebar(lines)
	end := lines.Last(screen.Starting(bar, promptEnd))
	last := strings.TrimSpace(lines.At(end))
	switch {
	case end < 0:
		return harness.Screen{}
	case covered:
		return screen.Covered()
	case strings.HasPrefix(last, promptEnd+"▀"):
		if strings.Trim(last, promptEnd+"▀") != "" {
			return screen.Covered()
		}
		return readPrompt(lines[:end], lines[end+1:])
	case end == len(lines)-1:
		conversation, panel := cutBarred(lines)
		return readPanel(conversation, panel, coloured)
	}
	return harness.Screen{}
}

// hasModal looks for a window over the screen. One has no border, but it starts
// a quarter of the way down, with a line that has "esc" far right of its title.
func hasModal(lines screen.Lines) bool {
	for row := len(lines)/4 - 1; row <= len(lines)/4+3; row++ {
		if _, rest, ok := strings.Cut(lines.At(row), "      esc"); ok && (rest == "" || strings.HasPrefix(rest, "  ")) {
			return true
		}
	}
	return false
}

// withoutSidebar cuts the lines off at the column of the version, which ends the sidebar.
func withoutSidebar(lines screen.Lines) screen.Lines {
	last := lines.At(len(lines) - 1)
	at := strings.LastIndex(last, "  • OpenCode ")
	if at < minBesideSidebar {
		return lines
	}
	width := ansi.StringWidth(last[:at])
	for i, line := range lines {
		if len(line) > width {
			lines[i] = strings.TrimRight(ansi.Truncate(line, width, ""), " ")
		}
	}
	return lines.TrimEnd()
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
	case busy && len(runningTasks(conversation)) > 0:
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

// runningTasks returns the agents of the lines such as "⠋ General Task — Survey the repo".
func runningTasks(conversation screen.Lines) (agents []string) {
	for _, line := range conversation {
		line = line[screen.Indent(line):]
		if task, _, ok := strings.Cut(line, " Task — "); ok && screen.Spinning(task) {
			_, agent, _ := strings.Cut(task, " ")
			agents = append(agents, agent)
		}
	}
	return agents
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
