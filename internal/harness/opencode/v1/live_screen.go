package v1

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common/pane"
	"covey/internal/harness/screen"
	"covey/internal/model"
)

const turnMark = "▣ "

// Dialect is what this version alone draws.
type Dialect struct{}

// SidebarColumn implements pane.Dialect. The version ends the sidebar.
func (Dialect) SidebarColumn(whole screen.Lines) int {
	last := whole.At(len(whole) - 1)
	if at := strings.LastIndex(last, "  • OpenCode "); at >= pane.MinBesideSidebar {
		return ansi.StringWidth(last[:at])
	}
	return 0
}

// Work implements pane.Dialect.
func (Dialect) Work(conversation screen.Lines, footer string, isBusy bool) harness.Screen {
	if cause, _, retrying := strings.Cut(footer, "[retrying"); isBusy && retrying {
		return screen.Retrying(strings.TrimLeft(strings.TrimPrefix(cause, "[⋯]"), "⬝■ "))
	}
	if isBusy && conversation.First(isRunningTask) >= 0 {
		return screen.Running(model.ReasonSubagent)
	}
	return harness.Screen{}
}

// isRunningTask knows a line such as "⠋ General Task — Survey the repo".
func isRunningTask(line string) bool {
	return screen.Spinning(line[screen.Indent(line):]) && strings.Contains(line, " Task — ")
}

// ChildView implements pane.Dialect.
func (Dialect) ChildView(p pane.Panel) (isChild, isWorking bool) {
	isChild = len(p.Lines) == 1 && strings.Contains(p.Heading, "Parent ") && strings.Contains(p.Heading, "Prev ")
	_, last := p.Conversation.CutParagraph()
	// A finished turn adds its duration to "agent · model".
	return isChild, isChild && screen.HasPrefix(last.At(0), turnMark) && strings.Count(last.At(0), " · ") == 1
}

// WaitingTabs implements pane.Dialect. There are no tabs.
func (Dialect) WaitingTabs(screen.Lines) []harness.Tab { return nil }

// Dialog implements pane.Dialect.
func (Dialect) Dialog(p pane.Panel) harness.Screen {
	switch {
	case p.IsPermission():
		ask := pane.Permission(*p.Buttons)
		if command, ok := strings.CutPrefix(ask.Detail, "$ "); ok && p.Buttons.Above[1:].Paragraph().Has("# ") {
			ask.Tool, ask.Summary, ask.Detail = "bash", command, command+screen.FolderUnknown
		}
		return screen.Blocked(ask)
	case p.Buttons != nil && p.Heading == "△ Always allow" && p.Buttons.Index("Confirm") >= 0:
		text := p.Buttons.Above[1:]
		return screen.Blocked(model.Ask{
			Kind: model.AskPermission, Summary: text.Sentence(), Detail: text.Text(),
			Actions: []model.Choice{screen.Grant("Confirm", p.Buttons.Keys(p.Buttons.Index("Confirm"))), screen.Step("Cancel", "Escape")},
		})
	case p.Buttons == nil && p.List != nil && p.List.Hint().Says("esc dismiss"):
		last := p.List.Items[len(p.List.Items)-1]
		inField := strings.HasSuffix(last.Label(), pane.OwnAnswer) && last.Description() != ""
		shown := pane.Question(*p.List, p.List.Above, inField)
		shown.AcceptsText = inField && last.Description() == pane.OwnAnswer
		return shown
	}
	return harness.Screen{}
}
