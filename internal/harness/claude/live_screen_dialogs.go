package claude

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"covey/internal/harness"
	"covey/internal/harness/screen"
	"covey/internal/model"
)

const (
	leadApproval = "Waiting for team lead approval"
	planFeedback = "Tell Claude what to change"
)

func isDashed(line string) bool { return screen.HasPrefix(line, "╌╌╌") }

// cancelChoice is the refusal that every dialog has.
func cancelChoice() model.Choice { return screen.Deny("Cancel", "Escape") }

// readDialog reads what lies under a dialog's top edge, which is empty if it has scrolled away.
func readDialog(edge string, lines screen.Lines) harness.Screen {
	lines = lines.Trim()
	if screen.HasPrefix(lines.At(0), "───") {
		lines = lines[1:]
	}
	lines, isOnButton := liftCursor(lines)
	menu, found := screen.FindMenu(lines, cursorMark, utf8.RuneCountInString(edge))
	if isOnButton {
		menu.Cursor++
	}
	heading := ""
	if edge != "" {
		heading = strings.TrimSpace(lines.At(0))
	}
	switch {
	case edge == "" && !menu.IsNumbered() && menu.Hint() == nil:
		return harness.Screen{}
	case !found || len(menu.Above) == 0 && menu.Hint() == nil:
		return screen.Notice(lines)
	case screen.HasPrefix(heading, "Accessing workspace:", "Trust this folder?"):
		return readConsent(menu, "Trust the folder "+lines[1:].Paragraph().Sentence())
	case screen.HasPrefix(heading, "Detected a custom API key"):
		return readConsent(menu, "Use the API key in the environment")
	case isQuestionHeading(heading) || menu.Index(chatOption) >= 0:
		return readQuestion(menu)
	case screen.HasPrefix(heading, "Ready to code?", "Exit plan mode?") || menu.Index(planFeedback) >= 0 || isPlan(menu):
		return readPlan(menu)
	case isPermission(menu, heading):
		return readPermission(menu, heading)
	}
	return screen.Unknown(menu)
}

// permissionQuestion returns the index of the line that starts the question above a permission's menu, or -1.
func permissionQuestion(menu screen.Menu) int {
	at := menu.Above.Last(func(line string) bool { return strings.HasPrefix(line, " Do you want to ") })
	if at < menu.Above.Last(isDashed) {
		return -1
	}
	return at
}

// isPermission wants some mark of a tool call, since a Yes to any other question may give away more than one thing.
func isPermission(menu screen.Menu, heading string) bool {
	isCall := menu.Above.First(isDashed) >= 0 || menu.Hint().Says("to amend") || toolOfHeading(heading) != ""
	return isCall && permissionQuestion(menu) >= 0 && menu.Index("Yes") >= 0 && menu.Index("No") >= 0
}

func readPermission(menu screen.Menu, heading string) harness.Screen {
	heading, from, _ := strings.Cut(heading, " · from the ")
	at := permissionQuestion(menu)
	body, question := menu.Above[:at], menu.Above[at:].Sentence()
	if heading != "" && len(body) > 0 {
		body = body[1:]
	}
	subject, caption := fenced(body).Without("│"), body[:max(body.First(isDashed), 0)].Sentence()
	ask := model.Ask{Kind: model.AskPermission, Tool: cmp.Or(toolOfHeading(heading), heading), Detail: subject.Text()}
	switch ask.Tool {
	case "":
		ask.Summary = question
	case "Edit", "Write":
		ask.Summary = cmp.Or(caption, question)
	case "Tool use":
		ask.Detail = screen.Lines{toolOfCaption(caption), ask.Detail}.Text()
		ask.Summary = cmp.Or(screen.Lines{ask.Detail}.Sentence(), question)
	default:
		ask.Summary = cmp.Or(subject.Sentence(), question)
	}
	ask.Actions = screen.Wording{Allow: []string{"Yes"}, Deny: []string{"No"}}.Choices(menu)
	if isAmending(menu) {
		ask.Actions = []model.Choice{cancelChoice()}
	}
	shown := screen.Blocked(ask)
	shown.From = strings.TrimSuffix(from, " agent")
	return shown
}

// isAmending reports whether Tab has turned the plain Yes or No into a field, which takes keys as text.
func isAmending(menu screen.Menu) bool {
	chosen := menu.Items[menu.Cursor].Lines.Sentence()
	word, _, _ := strings.Cut(chosen, ",")
	isStillPlain := slices.ContainsFunc(menu.Items, func(item screen.Item) bool { return item.Lines.Sentence() == word })
	return (word == "Yes" || word == "No") && !isStillPlain && !strings.HasSuffix(chosen, "(esc)") && !menu.Hint().Says("to amend")
}

func toolOfHeading(heading string) string {
	switch {
	case screen.HasPrefix(heading, "Bash command"):
		return "Bash"
	case heading == "Edit file":
		return "Edit"
	case heading == "Create file", heading == "Overwrite file":
		return "Write"
	case heading == "Read file":
		return "Read"
	case heading == "Fetch":
		return "WebFetch"
	}
	return ""
}

// toolOfCaption turns "github — Get Issue Tool: (MCP)" into github.get_issue, so that the dialog is known for a hook's ask.
func toolOfCaption(caption string) string {
	name, isMCP := strings.CutSuffix(caption, " Tool: (MCP)")
	server, title, hasServer := strings.Cut(name, " — ")
	if !isMCP || !hasServer {
		return caption
	}
	return server + "." + strings.ReplaceAll(strings.ToLower(title), " ", "_")
}

// fenced returns what lies between dashed lines, of which the first may be out of sight.
func fenced(lines screen.Lines) screen.Lines {
	end := lines.Last(isDashed)
	if end < 0 {
		return lines
	}
	return lines[lines[:end].First(isDashed)+1 : end]
}

// isPlan knows a plan whose heading has scrolled away.
func isPlan(menu screen.Menu) bool {
	return menu.Above[menu.Above.Last(isDashed)+1:].Has("Claude has written up a plan")
}

func readPlan(menu screen.Menu) harness.Screen {
	ask := model.Ask{Kind: model.AskPlan, Tool: planTool, Summary: planSummary}
	if menu.Above.First(isDashed) >= 0 {
		ask.Detail = fenced(menu.Above).Text()
	}
	field := slices.IndexFunc(menu.Items, func(item screen.Item) bool {
		return screen.HasPrefix(item.Lines.Sentence(), planFeedback) || strings.Contains(item.Description(), "shift+tab to approve")
	})
	wording := screen.Wording{Deny: []string{"No"}, Allow: []string{
		"Yes, manually approve edits", "Yes, and manually approve edits", "Yes, and switch to default (ask each time) for this session",
	}}
	for i, item := range menu.Items {
		if i == field {
			ask.Actions = append(ask.Actions, fieldChoice(planFeedback, menu, field))
		} else {
			ask.Actions = append(ask.Actions, wording.Choice(item.Lines.Sentence(), keysBesideField(menu, i, field)))
		}
	}
	if field >= 0 {
		ask.Actions = append(ask.Actions, cancelChoice())
	}
	shown := screen.Blocked(ask)
	shown.AcceptsText = menu.Cursor == field && menu.Items[field].Label() == planFeedback
	return shown
}

// keysBesideField returns the keys that choose an item of a menu that has a field, which would take a digit as text.
func keysBesideField(menu screen.Menu, i, field int) string {
	switch {
	case menu.Cursor != field || !menu.IsNumbered():
		return menu.Keys(i)
	case field == 0:
		return "Down " + menu.Keys(i)
	}
	return "Up " + menu.Keys(i)
}

// fieldChoice opens a field, by putting the cursor on it.
func fieldChoice(label string, menu screen.Menu, field int) model.Choice {
	if menu.Cursor == field || !menu.IsNumbered() {
		return screen.Type(label, menu.Move(field, ""))
	}
	return screen.Type(label, menu.Keys(field))
}

// readConsent reads a dialog of the start-up, whose Yes lasts.
func readConsent(menu screen.Menu, summary string) harness.Screen {
	return screen.Blocked(model.Ask{
		Kind: model.AskPermission, Summary: summary, Detail: menu.Above.Text(), Actions: screen.Wording{Deny: []string{"No"}}.Choices(menu),
	})
}

// readRelayed reads the box of a teammate that waits for an answer in its lead's pane.
func readRelayed(box screen.Lines) harness.Screen {
	field := func(name string) string {
		for _, line := range box {
			if value, ok := strings.CutPrefix(strings.Trim(line, "│ "), name); ok {
				return strings.TrimSpace(value)
			}
		}
		return ""
	}
	shown := screen.Blocked(model.Ask{
		Kind: model.AskPermission, Tool: field("Tool:"), Summary: cmp.Or(field("Action:"), leadApproval),
		Detail: "The dialog is in the pane of the team's lead.",
	})
	shown.From = field("● @")
	return shown
}
