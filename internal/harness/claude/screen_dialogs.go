package claude

import (
	"cmp"
	"strings"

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

// readDialog reads what lies under a dialog's top edge.
func readDialog(lines screen.Lines) harness.Screen {
	lines = lines.Trim()
	if screen.HasPrefix(lines.At(0), "───") {
		lines = lines[1:]
	}
	menu, numbered := screen.FindMenu(lines, cursorMark)
	switch heading := lines.At(0); {
	case screen.HasPrefix(heading, "Accessing workspace:"):
		return readConsent(lines, "Trust the folder "+lines[1:].Paragraph().Sentence())
	case screen.HasPrefix(heading, "Detected a custom API key"):
		return readConsent(lines, "Use the API key in the environment")
	case numbered && (screen.HasPrefix(heading, "Ready to code?", "Exit plan mode?") || isPlan(menu)):
		return readPlan(menu)
	case numbered && isPermission(menu):
		return readPermission(menu, heading)
	case lines.Has(cursorMark) || strings.Contains(strings.ToLower(lines.At(len(lines)-1)), "esc to "):
		return screen.Covered()
	}
	return harness.Screen{}
}

// readTallDialog reads a screen with no edge, which may be a dialog whose top has scrolled away.
func readTallDialog(lines screen.Lines) harness.Screen {
	menu, ok := screen.FindMenu(lines, cursorMark)
	switch {
	case !ok:
		return harness.Screen{}
	case isPermission(menu) && menu.Below.Has("Esc to cancel"):
		return readPermission(menu, "")
	}
	return screen.Covered()
}

// permissionQuestion returns the index of the line that starts the question above a permission's menu, or -1.
func permissionQuestion(menu screen.Menu) int {
	at := menu.Above.Last(func(line string) bool { return strings.HasPrefix(line, " Do you want to ") })
	if at < menu.Above.Last(isDashed) {
		return -1
	}
	return at
}

func isPermission(menu screen.Menu) bool {
	return permissionQuestion(menu) >= 0 && screen.HasPrefix(menu.Items[0].Label(), "Yes") &&
		screen.HasPrefix(menu.Items[len(menu.Items)-1].Label(), "No")
}

func readPermission(menu screen.Menu, heading string) harness.Screen {
	heading, from, _ := strings.Cut(strings.TrimSpace(heading), " · from the ")
	at := permissionQuestion(menu)
	body, question := menu.Above[:at], menu.Above[at:].Sentence()
	if heading != "" && len(body) > 0 {
		body = body[1:]
	}
	subject := fenced(body).Without("│")
	ask := model.Ask{Kind: model.AskPermission, Tool: toolOfHeading(heading), Detail: subject.Text()}
	switch ask.Tool {
	case "":
		ask.Summary = question
	case "Edit", "Write":
		ask.Summary = cmp.Or(body[:max(body.First(isDashed), 0)].Sentence(), question)
	default:
		ask.Summary = cmp.Or(subject.Sentence(), question)
	}
	ask.Actions = permissionChoices(menu)
	shown := screen.Blocked(ask)
	shown.From = strings.TrimSuffix(from, " agent")
	return shown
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
	return heading
}

// fenced returns what lies between dashed lines, of which the first may be out of sight.
func fenced(lines screen.Lines) screen.Lines {
	end := lines.Last(isDashed)
	if end < 0 {
		return lines
	}
	return lines[lines[:end].First(isDashed)+1 : end]
}

func permissionChoices(menu screen.Menu) []model.Choice {
	// Tab turns a plain Yes or No into a field, which takes digits as text.
	chosen := menu.Items[menu.Cursor].Lines.Sentence()
	if menu.Cursor == 0 && chosen != "Yes" || strings.HasPrefix(chosen, "No,") && !strings.HasSuffix(chosen, "(esc)") {
		return []model.Choice{cancelChoice()}
	}
	var choices []model.Choice
	for _, item := range menu.Items {
		switch label := item.Lines.Sentence(); {
		case label == "Yes":
			choices = append(choices, screen.Allow(label, item.Digit))
		case strings.HasPrefix(label, "No"):
			choices = append(choices, screen.Deny(label, item.Digit))
		default:
			choices = append(choices, screen.Grant(label, item.Digit))
		}
	}
	return choices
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
	last := menu.Items[len(menu.Items)-1]
	hasField := last.Label() == planFeedback || last.Lines[1:].Has("shift+tab to approve")
	inField := hasField && menu.Cursor == len(menu.Items)-1
	for _, item := range menu.Items {
		switch label, keys := item.Lines.Sentence(), digitKeys(item, inField); {
		case hasField && item.Digit == last.Digit:
			ask.Actions = append(ask.Actions, fieldChoice(planFeedback, item, inField), cancelChoice())
		case screen.HasPrefix(label, "Yes, manually approve", "Yes, and manually approve", "Yes, and switch to default"):
			ask.Actions = append(ask.Actions, screen.Allow(label, keys))
		case strings.HasPrefix(label, "No") && !hasField:
			ask.Actions = append(ask.Actions, screen.Deny(label, keys))
		default:
			ask.Actions = append(ask.Actions, screen.Grant(label, keys))
		}
	}
	shown := screen.Blocked(ask)
	shown.AcceptsText = inField && last.Label() == planFeedback
	return shown
}

// digitKeys returns the keys that choose an item. A field would take its digit as text.
func digitKeys(item screen.Item, inField bool) string {
	if inField {
		return "Up " + item.Digit
	}
	return item.Digit
}

func fieldChoice(label string, item screen.Item, inField bool) model.Choice {
	if inField {
		return screen.Type(label, "")
	}
	return screen.Type(label, item.Digit)
}

// readConsent reads a dialog of the start-up, whose options have no digits.
func readConsent(lines screen.Lines, summary string) harness.Screen {
	above, _ := lines.CutParagraph()
	body, options := above.CutParagraph()
	cursor := options.First(screen.Starting(cursorMark))
	if cursor < 0 {
		return screen.Covered()
	}
	ask := model.Ask{Kind: model.AskPermission, Summary: summary, Detail: body.Text()}
	for i, option := range options {
		label, keys := strings.TrimLeft(option, cursorMark+" 0123456789."), screen.Move(cursor, i, "Enter")
		switch {
		case strings.HasPrefix(label, "Yes"):
			ask.Actions = append(ask.Actions, screen.Grant(label, keys))
		case strings.HasPrefix(label, "No"):
			ask.Actions = append(ask.Actions, screen.Deny(label, keys))
		default:
			return screen.Covered()
		}
	}
	return screen.Blocked(ask)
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
