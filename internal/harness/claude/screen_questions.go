package claude

import (
	"slices"
	"strings"

	"covey/internal/harness"
	"covey/internal/harness/screen"
	"covey/internal/model"
)

const (
	chatOption    = "Chat about this"
	typeOption    = "Type something"
	reviewHeading = "Review your answers"
)

// readQuestion reads the question in view, of the several that a dialog may have. A rule sets its last option apart.
func readQuestion(body, below screen.Lines) harness.Screen {
	menu, ok := screen.FindMenu(slices.Concat(body, below[:1]), cursorMark)
	if !ok || len(menu.Below) > 0 {
		return screen.Covered()
	}
	asked := menu.Above.Trim()
	if screen.HasPrefix(asked.At(0), "☐", "☒", "←") {
		asked = asked[1:]
	}
	fieldAt := len(menu.Items) - 2
	field, chat := menu.Items[fieldAt], menu.Items[fieldAt+1]
	inField, several := menu.Cursor == fieldAt, field.Lines[1:].Has("Submit", "Next") && screen.HasPrefix(field.Label(), "[")

	question := model.Question{Text: asked.Without("│").Sentence()}
	var actions []model.Choice
	for _, item := range menu.Items[:fieldAt] {
		choice := screen.Pick(item.Label(), digitKeys(item, inField))
		option := model.Option{Label: item.Label(), Description: item.Description()}
		if several { // a digit ticks a box and answers nothing
			choice = screen.Step(choice.Label, choice.Keys)
			_, option.Label, _ = strings.Cut(option.Label, "] ")
		}
		question.Options, actions = append(question.Options, option), append(actions, choice)
	}
	switch {
	case !several:
		actions = append(actions, fieldChoice(typeOption, field, inField))
	case menu.Cursor < fieldAt:
		actions = append(actions, screen.Step(field.Description(), "Tab"))
	}
	actions = append(actions, screen.Step(chatOption, digitKeys(chat, inField)), cancelChoice())
	shown := screen.Asking(questionTool, question, actions)
	shown.AcceptsText = inField && field.Label() == typeOption+"."
	return shown
}

// readReview reads the last page of a dialog with several questions.
func readReview(lines screen.Lines) harness.Screen {
	menu, ok := screen.FindMenu(lines, cursorMark)
	if !ok || len(menu.Items) != 2 || menu.Items[0].Label() != "Submit answers" {
		return screen.Covered()
	}
	submit, cancel := menu.Items[0], menu.Items[1]
	shown := screen.Asking(questionTool,
		model.Question{Text: reviewHeading, Options: []model.Option{{Label: submit.Label()}}},
		[]model.Choice{screen.Pick(submit.Label(), submit.Digit), screen.Deny(cancel.Label(), cancel.Digit)})
	shown.Dialog.Detail = menu.Above[menu.Above.First(screen.Starting(reviewHeading))+1:].Without("│").Text()
	return shown
}
