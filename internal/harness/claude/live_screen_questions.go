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
	submitOption  = "Submit answers"
	reviewHeading = "Review your answers"
)

// isQuestionHeading knows the row of tabs above a question.
func isQuestionHeading(heading string) bool {
	return screen.HasPrefix(heading, "Ask · ", "Ask  ", "☐", "☒", "←")
}

// readQuestion reads the question in view, of the several that a dialog may have.
func readQuestion(menu screen.Menu) harness.Screen {
	asked := menu.Above.Trim()
	if isQuestionHeading(asked.At(0)) {
		asked = asked[1:]
	}
	fieldAt, chatAt := questionField(menu), menu.Index(chatOption)
	switch {
	case len(menu.Items) == 2 && menu.Index(submitOption) >= 0 && menu.Index("Cancel") >= 0:
		return readReview(menu, asked)
	case fieldAt < 0:
		return screen.Unknown(menu)
	}
	field := menu.Items[fieldAt]
	several := field.Lines[1:].Has("Submit", "Next") && screen.HasPrefix(field.Label(), "[")

	question := model.Question{Text: asked.Without("│").Sentence()}
	var actions []model.Choice
	for i, item := range menu.Items {
		if i == fieldAt || i == chatAt {
			continue
		}
		choice := screen.Pick(item.Label(), keysBesideField(menu, i, fieldAt))
		option := model.Option{Label: item.Label(), Description: item.Description()}
		if several { // a digit ticks a box and answers nothing
			choice = screen.Step(choice.Label, choice.Keys)
			_, option.Label, _ = strings.Cut(option.Label, "] ")
		}
		question.Options, actions = append(question.Options, option), append(actions, choice)
	}
	switch {
	case !several:
		actions = append(actions, fieldChoice(typeOption, menu, fieldAt))
	case menu.Cursor < fieldAt:
		actions = append(actions, screen.Step(field.Description(), "Tab"))
	}
	if chatAt >= 0 {
		actions = append(actions, screen.Step(chatOption, keysBesideField(menu, chatAt, fieldAt)))
	}
	shown := screen.Asking(questionTool, question, append(actions, cancelChoice()))
	shown.AcceptsText = menu.Cursor == fieldAt && isEmptyField(field)
	return shown
}

func isEmptyField(item screen.Item) bool {
	return item.Label() == typeOption+"." || item.Label() == typeOption+" else"
}

// questionField returns the index of the field for an answer in words, or -1.
// With text in it, it is known as the last item, after those that have descriptions.
func questionField(menu screen.Menu) int {
	if at := slices.IndexFunc(menu.Items, isEmptyField); at >= 0 {
		return at
	}
	last := len(menu.Items) - 1
	if menu.Index(chatOption) == last {
		last--
	}
	if last == 0 || menu.Items[0].Description() == "" {
		return -1
	}
	return last
}

// readReview reads the last page of a dialog with several questions.
func readReview(menu screen.Menu, answers screen.Lines) harness.Screen {
	submit, cancel := menu.Index(submitOption), menu.Index("Cancel")
	shown := screen.Asking(questionTool,
		model.Question{Text: reviewHeading, Options: []model.Option{{Label: submitOption}}},
		[]model.Choice{screen.Pick(submitOption, menu.Keys(submit)), screen.Deny("Cancel", menu.Keys(cancel))})
	shown.Dialog.Detail = answers[answers.First(screen.Starting(reviewHeading))+1:].Without("│").Text()
	return shown
}
