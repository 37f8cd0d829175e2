package v2

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common"
	"covey/internal/harness/opencode/common/pane"
	"covey/internal/harness/screen"
	"covey/internal/model"
)

// Dialect is what this version alone draws.
type Dialect struct{}

// SidebarColumn implements pane.Dialect. The project's path ends the sidebar, on the screen's last line.
func (Dialect) SidebarColumn(whole screen.Lines) int {
	last := whole.At(len(whole) - 1)
	at := max(strings.LastIndex(last, "    ~"), strings.LastIndex(last, "    /"), strings.LastIndex(last, "    …"))
	if at < pane.MinBesideSidebar || strings.TrimSpace(last[:at]) == "" {
		return 0
	}
	return ansi.StringWidth(last[:at]) + 2
}

// Work implements pane.Dialect.
func (Dialect) Work(conversation screen.Lines, footer string, isBusy bool) harness.Screen {
	// The notice ends the conversation, or is followed only by the turn's "agent · model".
	above, last := conversation.CutParagraph()
	_, previous := above.CutParagraph()
	for _, paragraph := range []screen.Lines{last, previous} {
		if notice := strings.SplitN(paragraph.Sentence(), " · ", 3); isBusy && strings.HasPrefix(notice[0], "⚠ Retr") {
			return screen.Retrying(notice[len(notice)-1])
		}
	}
	if strings.Contains(footer, "↓ ") && strings.Contains(footer, " subagent") {
		return screen.Running(model.ReasonSubagent)
	}
	return harness.Screen{}
}

// ChildView implements pane.Dialect. A child that waits for a person shows as running, and its dialog opens in its parent.
func (Dialect) ChildView(p pane.Panel) (isChild, isWorking bool) {
	isChild = strings.HasPrefix(p.Heading, "Subagents  Shell")
	return isChild, isChild && p.Lines.First(func(line string) bool { return strings.HasSuffix(line, "  Running") }) >= 0
}

// WaitingTabs implements pane.Dialect. The first line has the tabs, each after a mark, and then a plus.
func (Dialect) WaitingTabs(whole screen.Lines) (tabs []harness.Tab) {
	row, hasTabs := strings.CutSuffix(whole.At(0), " +")
	if !hasTabs {
		return nil
	}
	marks := map[string]model.AskKind{"!": model.AskPermission, "?": model.AskQuestion}
	isInTitle := false
	for word := range strings.SplitSeq(row, " ") {
		switch {
		case marks[word] != "":
			tabs, isInTitle = append(tabs, harness.Tab{Waits: marks[word]}), true
		case word == "" || screen.Spinning(word):
			isInTitle = false
		case isInTitle:
			title := &tabs[len(tabs)-1].Title
			*title = strings.TrimSpace(*title + " " + word)
		}
	}
	return tabs
}

// Dialog implements pane.Dialect.
func (Dialect) Dialog(p pane.Panel) (shown harness.Screen) {
	switch {
	case p.IsPermission() && p.Buttons.Index("Allow always") < 0: // as 1.x words it
		shown = screen.Blocked(readPermission(*p.Buttons))
		shown.RefusalText = common.DefaultRefusal
	case p.Heading == "Questions" && p.List != nil && p.List.Hint().Says("esc "):
		inField := p.List.Hint().Says("esc close")
		shown = pane.Question(*p.List, p.List.Above[1:], inField)
		shown.AcceptsText = inField && strings.HasSuffix(p.List.Items[len(p.List.Items)-1].Label(), pane.OwnAnswer)
		shown.RefusalText = common.NoAnswer
	case p.Heading == "Questions":
		shown = readReview(p.Lines[1:])
	}
	if shown.Status != "" {
		shown.From = askingSubagent(p.Conversation)
	}
	return shown
}

// readPermission never goes through "Always allow" with Enter, which would grant it with no confirmation.
// With the cursor on it, the dialog lists what it grants. That stands in for a confirmation.
func readPermission(buttons screen.Menu) model.Ask {
	ask, body := pane.Permission(buttons), buttons.Above[1:].Trim()
	always := buttons.Index("Always allow")
	switch {
	case screen.HasPrefix(body.At(0), "$ "):
		command := strings.TrimPrefix(body.Text(), "$ ")
		ask.Tool, ask.Summary, ask.Detail = "shell", command, command+screen.FolderUnknown
	case screen.HasPrefix(body.At(0), "- "): // the parts of a command whose call the TUI has not loaded
		ask.Tool, ask.Detail = "shell", body.Text()+screen.FolderUnknown
		ask.Summary = strings.ReplaceAll(strings.TrimPrefix(body.Text(), "- "), "\n- ", ", ")
	case body.Has("This will always allow "):
		ask = model.Ask{Kind: model.AskPermission, Summary: body.Sentence(), Detail: body.Text()}
		ask.Actions = []model.Choice{screen.Grant("Always allow", "Enter"), screen.Step("Back", "Left"), screen.Deny("Reject", "Escape")}
		return ask
	}
	if always < 0 || always == buttons.Cursor {
		return ask
	}
	ask.Actions[always].Keys = buttons.Move(always, "")
	if buttons.Index("Allow once") == 0 && buttons.Cursor == len(buttons.Items)-1 {
		ask.Actions[0].Keys = "Right Enter" // the row wraps round
	}
	return ask
}

// readReview reads the page that follows several questions, or one with several answers.
func readReview(body screen.Lines) harness.Screen {
	text, last := body.Trim().CutParagraph()
	if !screen.ReadHint(last).Says("enter submit") {
		return harness.Screen{}
	}
	answers := text[len(text.Paragraph()):] // after the row of tabs
	question := model.Question{Text: "Submit these answers? " + answers.Sentence(), Options: []model.Option{{Label: "Submit"}}}
	shown := screen.Asking("question", question, []model.Choice{screen.Pick("Submit", "Enter"), screen.Deny("Dismiss", "Escape")})
	shown.RefusalText = common.NoAnswer
	return shown
}

// askingSubagent returns the task of the subagent whose dialog it must be, since nothing else is at work. The dialog names none.
func askingSubagent(conversation screen.Lines) (task string) {
	for _, line := range conversation.Without("┃")[min(1, len(conversation)):] { // below the tabs
		if line = strings.TrimSpace(line); !screen.Spinning(line) {
			continue
		}
		_, described, isSubagent := strings.Cut(line, " Subagent — ")
		if !isSubagent || task != "" {
			return ""
		}
		task, _, _ = strings.Cut(described, "  ")
	}
	return task
}
