package v1

import (
	"cmp"
	"slices"
	"strings"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common/record"
	"covey/internal/harness/screen"
	"covey/internal/model"
)

const (
	ownAnswer = "Type your own answer"
	// panelIndent is how far right of the bar a panel's text starts.
	panelIndent = 2
)

// readPanel reads what has taken the place of the prompt.
func readPanel(conversation, panel screen.Lines, coloured string) harness.Screen {
	heading := strings.TrimSpace(panel.At(0))
	buttons, hasButtons := screen.FindButtons(panel, panelIndent+1, coloured)
	hasButtons = hasButtons && len(buttons.Above) > 0
	list, hasList := screen.FindList(panel, panelIndent)
	switch {
	case hasButtons && heading == "△ Permission required":
		return readPermission(buttons)
	case hasButtons && heading == "△ Always allow" && buttons.Index("Confirm") >= 0:
		text := buttons.Above[1:]
		return screen.Blocked(model.Ask{
			Kind: model.AskPermission, Summary: text.Sentence(), Detail: text.Text(),
			Actions: []model.Choice{screen.Grant("Confirm", buttons.Keys(buttons.Index("Confirm"))), screen.Step("Cancel", "Escape")},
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
	case hasButtons && (buttons.Hint() != nil || strings.HasPrefix(heading, "△")):
		return screen.Unknown(buttons)
	case hasList && list.Hint().Says("esc dismiss"):
		return readQuestion(list)
	case hasList && list.Hint() != nil:
		return screen.Unknown(list)
	case strings.HasPrefix(heading, "△"):
		return screen.Unknown(screen.Menu{Above: panel, Below: panel[len(panel)-1:]})
	}
	return screen.Notice(panel)
}

func readPermission(buttons screen.Menu) harness.Screen {
	body := buttons.Above[1:]
	title := body.Paragraph()
	_, subject, _ := strings.Cut(title.Sentence(), " ") // after an icon
	details := body.Trim()[len(title):]
	ask := model.Ask{Kind: model.AskPermission, Summary: cmp.Or(subject, "Permission required"), Detail: details.Text()}
	if command, ok := strings.CutPrefix(ask.Detail, "$ "); ok && title.Has("# ") {
		ask.Tool, ask.Summary, ask.Detail = "bash", harness.ToolLabel(record.ToolName("bash"), command), command
	} else if verb, _, _ := strings.Cut(subject, " "); slices.Contains([]string{"Edit", "Read", "Glob", "Grep", "List", "WebFetch"}, verb) {
		ask.Tool = strings.ToLower(verb)
	}
	ask.Actions = screen.Wording{Allow: []string{"Allow once"}, Deny: []string{"Reject"}}.Choices(buttons)
	for i, choice := range ask.Actions {
		if choice.Effect == model.EffectDeny { // it works wherever the cursor is
			ask.Actions[i].Keys = "Escape"
		}
	}
	return screen.Blocked(ask)
}

// readQuestion reads the question in view. A digit chooses wherever the cursor is, unless the field is open.
func readQuestion(menu screen.Menu) harness.Screen {
	hint := menu.Hint()
	asked := menu.Above.Trim()
	if hint.Says("⇆") { // several questions have a row of tabs
		asked = asked[len(asked.Paragraph()):]
	}
	last := menu.Items[len(menu.Items)-1]
	inField := last.Label() == ownAnswer && last.Description() != ""
	ticks := hint.Says("toggle")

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
