package pane

import (
	"cmp"
	"slices"
	"strings"

	"covey/internal/harness"
	"covey/internal/harness/screen"
	"covey/internal/model"
)

const (
	// OwnAnswer is the option that opens a question's field.
	OwnAnswer = "Type your own answer"
	// panelIndent is how far right of the bar a panel's text starts.
	panelIndent = 2
)

// Panel is what has taken the place of the prompt.
type Panel struct {
	// Conversation is all above it, and Lines are its own, without the bar.
	Conversation, Lines screen.Lines
	Heading             string
	// Buttons and List are nil unless it has them.
	Buttons, List *screen.Menu
}

func newPanel(lines screen.Lines, coloured string) (p Panel) {
	p.Conversation, p.Lines = cutBarred(lines)
	p.Heading = strings.TrimSpace(p.Lines.At(0))
	if buttons, ok := screen.FindButtons(p.Lines, panelIndent+1, coloured); ok && len(buttons.Above) > 0 {
		p.Buttons = &buttons
	}
	if list, ok := screen.FindList(p.Lines, panelIndent); ok {
		p.List = &list
	}
	return p
}

// IsPermission reports whether the panel asks to allow a tool call.
func (p Panel) IsPermission() bool { return p.Buttons != nil && p.Heading == "△ Permission required" }

func (o Observer) readPanel(p Panel) harness.Screen {
	for _, d := range o {
		if shown := d.Dialog(p); shown.Status != "" {
			return shown
		}
	}
	switch isChild, isWorking := o.childView(p); {
	case isWorking:
		return screen.Running(model.ReasonSubagent)
	case isChild: // it says nothing of the parent
		return harness.Screen{}
	case p.Heading == "△ Reject permission":
		shown := screen.Blocked(model.Ask{
			Kind: model.AskPermission, Summary: p.Lines[1:].Paragraph().Sentence(),
			Actions: []model.Choice{screen.Deny("Confirm", "Enter"), screen.Step("Cancel", "Escape")},
		})
		shown.AcceptsText = true
		return shown
	case p.Buttons != nil && (p.Buttons.Hint() != nil || strings.HasPrefix(p.Heading, "△")):
		return screen.Unknown(*p.Buttons)
	case p.List != nil && p.List.Hint() != nil:
		return screen.Unknown(*p.List)
	case strings.HasPrefix(p.Heading, "△"):
		return screen.Unknown(screen.Menu{Above: p.Lines, Below: p.Lines[len(p.Lines)-1:]})
	}
	return screen.Notice(p.Lines)
}

func (o Observer) childView(p Panel) (isChild, isWorking bool) {
	for _, d := range o {
		if isChild, isWorking = d.ChildView(p); isChild {
			break
		}
	}
	return isChild, isWorking
}

// Permission reads a request that starts with an icon and a title, such as "→ Edit notes.txt".
func Permission(buttons screen.Menu) model.Ask {
	body := buttons.Above[1:]
	title := body.Paragraph()
	_, subject, _ := strings.Cut(title.Sentence(), " ")
	ask := model.Ask{Kind: model.AskPermission, Summary: cmp.Or(subject, "Permission required"), Detail: body.Trim()[len(title):].Text()}
	if verb, _, _ := strings.Cut(subject, " "); slices.Contains([]string{"Edit", "Read", "Glob", "Grep", "List", "WebFetch"}, verb) {
		ask.Tool = strings.ToLower(verb)
	}
	ask.Actions = screen.Wording{Allow: []string{"Allow once"}, Deny: []string{"Reject"}}.Choices(buttons)
	for i, choice := range ask.Actions {
		if choice.Effect == model.EffectDeny { // it works wherever the cursor is
			ask.Actions[i].Keys = "Escape"
		}
	}
	return ask
}

// Question reads the question in view, given the lines above its options that are its own.
// A digit chooses wherever the cursor is, unless the field is open.
func Question(menu screen.Menu, asked screen.Lines, inField bool) harness.Screen {
	hint := menu.Hint()
	if asked = asked.Trim(); hint.Says("⇆") { // several questions have a row of tabs
		asked = asked[len(asked.Paragraph()):]
	}
	question := model.Question{Text: asked.Sentence()}
	var (
		actions []model.Choice
		ticked  []string
	)
	for _, item := range menu.Items {
		label, isTicked, hasBox := cutBox(item.Label())
		question.Multiple = question.Multiple || hasBox
		switch {
		case label == OwnAnswer && inField:
			actions = append(actions, screen.Type(label, ""))
		case label == OwnAnswer:
			actions = append(actions, screen.Type(label, item.Digit))
		case inField:
		case hasBox:
			actions = append(actions, screen.Step(item.Label(), item.Digit))
		default:
			actions = append(actions, screen.Pick(label, item.Digit))
		}
		if label != OwnAnswer {
			question.Options = append(question.Options, model.Option{Label: label, Description: item.Description()})
		}
		if isTicked {
			ticked = append(ticked, label)
		}
	}
	if inField {
		return screen.Asking("question", question, append(actions, screen.Step("Close the field", "Escape")))
	}
	if !question.Multiple {
		return screen.Asking("question", question, append(actions, screen.Deny("Dismiss", "Escape")))
	}
	shown := screen.Asking("question", question, append(actions, screen.Step("Next", "Tab"), screen.Deny("Dismiss", "Escape")))
	shown.Ticked, shown.NextAction = ticked, len(actions)+1
	return shown
}

// cutBox takes the tick box off an option of a question that takes several.
func cutBox(option string) (label string, isTicked, hasBox bool) {
	if label, isTicked = strings.CutPrefix(option, "[✓] "); isTicked {
		return label, true, true
	}
	label, hasBox = strings.CutPrefix(option, "[ ] ")
	return label, false, hasBox
}
