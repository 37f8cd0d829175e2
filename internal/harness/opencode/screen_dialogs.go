package opencode

import (
	"cmp"
	"slices"
	"strings"

	"covey/internal/harness"
	"covey/internal/harness/screen"
	"covey/internal/model"
)

const (
	allowOnce   = "Allow once"
	allowAlways = "Allow always"
	rejectLabel = "Reject"
	ownAnswer   = "Type your own answer"
	// panelIndent is how far right of the bar a panel's text starts.
	panelIndent = 2
)

// readPanel reads what has taken the place of the prompt.
func readPanel(conversation, panel screen.Lines, coloured string) harness.Screen {
	heading, keys := strings.TrimSpace(panel.At(0)), panel.At(len(panel)-1)
	buttons := panel.Last(screen.Starting(allowOnce+"   "+allowAlways+"   "+rejectLabel, "Confirm   Cancel"))
	switch {
	case strings.Contains(keys, "esc dismiss"):
		return readQuestion(panel[:len(panel)-1], keys)
	case heading == "△ Permission required" && buttons > 1 && screen.HasPrefix(panel[buttons], allowOnce):
		return readPermission(panel[1:buttons], highlightedButton(coloured))
	case heading == "△ Always allow" && buttons > 0 && screen.HasPrefix(panel[buttons], "Confirm"):
		return screen.Blocked(model.Ask{
			Kind: model.AskPermission, Summary: panel[1:buttons].Sentence(), Detail: panel[1:buttons].Text(),
			Actions: []model.Choice{screen.Grant("Confirm", "Enter"), screen.Step("Cancel", "Escape")},
		})
	case heading == "△ Reject permission":
		shown := screen.Blocked(model.Ask{
			Kind: model.AskPermission, Summary: panel[1:].Paragraph().Sentence(),
			Actions: []model.Choice{screen.Deny("Confirm", "Enter"), screen.Step("Cancel", "Escape")},
		})
		shown.AcceptsText = true
		return shown
	case isChildFooter(panel):
		return readChildView(conversation)
	case strings.HasPrefix(heading, "△"), strings.Contains(keys, "enter "), strings.Contains(keys, "esc "):
		return screen.Covered()
	}
	return harness.Screen{}
}

func readPermission(body screen.Lines, cursor int) harness.Screen {
	title := body.Paragraph()
	_, subject, _ := strings.Cut(title.Sentence(), " ") // after an icon
	details := body.Trim()[len(title):]
	ask := model.Ask{Kind: model.AskPermission, Summary: cmp.Or(subject, "Permission required"), Detail: details.Text()}
	if command, ok := strings.CutPrefix(ask.Detail, "$ "); ok && title.Has("# ") {
		ask.Tool, ask.Summary, ask.Detail = "bash", harness.ToolLabel(toolNames["bash"], command), command
	} else if verb, _, _ := strings.Cut(subject, " "); slices.Contains([]string{"Edit", "Read", "Glob", "Grep", "List", "WebFetch"}, verb) {
		ask.Tool = strings.ToLower(verb)
	}
	press := func(button int) string {
		return strings.Repeat("Right ", max(button-cursor, 0)) + strings.Repeat("Left ", max(cursor-button, 0)) + "Enter"
	}
	ask.Actions = []model.Choice{
		screen.Allow(allowOnce, press(0)), screen.Grant(allowAlways, press(1)), screen.Deny(rejectLabel, "Escape"),
	}
	return screen.Blocked(ask)
}

// highlightedButton finds the button whose colour is unlike the other two. Without
// colours it takes the first, where the cursor starts: Enter on another allows nothing.
func highlightedButton(coloured string) int {
	colourOf := func(label string) string {
		before := coloured[:max(strings.LastIndex(coloured, label), 0)]
		if at := strings.LastIndex(before, "\x1b["); at >= 0 && strings.HasSuffix(before, "m") {
			return before[at:]
		}
		return ""
	}
	switch once, always, reject := colourOf(allowOnce), colourOf(allowAlways), colourOf(rejectLabel); {
	case once == reject && once != always:
		return 1
	case once == always && once != reject:
		return 2
	}
	return 0
}

// readQuestion reads the question in view. A digit chooses wherever the cursor is, unless the field is open.
func readQuestion(body screen.Lines, keys string) harness.Screen {
	menu, ok := screen.FindList(body, panelIndent)
	if !ok {
		return screen.Covered()
	}
	asked := menu.Above.Trim()
	if strings.Contains(keys, "⇆") { // several questions have a row of tabs
		asked = asked[len(asked.Paragraph()):]
	}
	last := menu.Items[len(menu.Items)-1]
	inField := last.Label() == ownAnswer && last.Description() != ""
	ticks := strings.Contains(keys, "toggle")

	question := model.Question{Text: asked.Sentence()}
	var actions []model.Choice
	for _, item := range menu.Items {
		label := item.Label()
		switch {
		case label == ownAnswer && inField:
			actions = append(actions, screen.Type(label, ""))
		case label == ownAnswer:
			actions = append(actions, screen.Type(label, item.Digit))
		case ticks:
			actions = append(actions, screen.Step(label, item.Digit))
		case !inField:
			actions = append(actions, screen.Pick(label, item.Digit))
		}
		if !strings.HasSuffix(label, ownAnswer) {
			question.Options = append(question.Options, model.Option{Label: label, Description: item.Description()})
		}
	}
	if inField {
		actions = append(actions, screen.Step("Close the field", "Escape"))
	} else {
		actions = append(actions, screen.Deny("Dismiss", "Escape"))
	}
	shown := screen.Asking("question", question, actions)
	shown.AcceptsText = inField && last.Description() == ownAnswer
	return shown
}
