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
	question := model.Question{Text: asked.Without("│").Sentence()}
	field := menu.Items[fieldAt]
	if _, _, hasBox := cutBox(field.Label()); hasBox && field.Lines[1:].Has(boxButtons()...) {
		return readBoxes(menu, question, fieldAt)
	}

	var actions []model.Choice
	for i, item := range menu.Items {
		if i != fieldAt && i != chatAt {
			question.Options = append(question.Options, model.Option{Label: item.Label(), Description: item.Description()})
			actions = append(actions, screen.Pick(item.Label(), keysBesideField(menu, i, fieldAt)))
		}
	}
	actions = append(actions, fieldChoice(typeOption, menu, fieldAt))
	shown := screen.Asking(questionTool, question, append(actions, waysOut(menu, fieldAt)...))
	shown.AcceptsText = menu.Cursor == fieldAt && isEmptyField(field)
	return shown
}

// readBoxes reads a question that takes several options. A digit ticks a box, the field's too, and answers
// nothing: that takes the button under the field. Text in the field reads as one more option.
func readBoxes(menu screen.Menu, question model.Question, fieldAt int) harness.Screen {
	var (
		actions []model.Choice
		ticked  []string
	)
	question.Multiple = true
	field := menu.Items[fieldAt]
	button := field.Lines[len(field.Lines)-1:].Sentence()
	for i, item := range menu.Items[:fieldAt+1] {
		if isEmptyField(item) {
			actions = append(actions, screen.Type(typeOption, menu.Move(i, "")))
			continue
		}
		label, isTicked, _ := cutBox(item.Label())
		option := model.Option{Label: label}
		if i != fieldAt {
			option.Description = item.Description()
		}
		question.Options = append(question.Options, option)
		actions = append(actions, screen.Step(label, keysBesideField(menu, i, fieldAt)))
		if isTicked {
			ticked = append(ticked, label)
		}
	}
	actions = append(actions, screen.Step(button, menu.Move(fieldAt+1, "Enter")))
	shown := screen.Asking(questionTool, question, slices.Concat(actions, waysOut(menu, fieldAt)))
	shown.Ticked, shown.NextAction, shown.KeepsText = ticked, len(actions), true
	shown.AcceptsText = menu.Cursor == fieldAt && isEmptyField(field)
	return shown
}

func boxButtons() []string { return []string{"Submit", "Next"} }

func cutBox(option string) (label string, isTicked, hasBox bool) {
	if label, isTicked = strings.CutPrefix(option, "[✔] "); isTicked {
		return label, true, true
	}
	label, hasBox = strings.CutPrefix(option, "[ ] ")
	return label, false, hasBox
}

// liftCursor moves a cursor that is on the button under tick boxes to the last box, since no item of a menu starts at the button.
func liftCursor(lines screen.Lines) (_ screen.Lines, wasOnButton bool) {
	button := lines.Last(func(line string) bool {
		label, hasCursor := strings.CutPrefix(strings.TrimSpace(line), cursorMark)
		return hasCursor && slices.Contains(boxButtons(), strings.TrimSpace(label))
	})
	box := lines[:max(button, 0)].Last(func(line string) bool { return strings.Contains(line, ". [") })
	if box < 0 {
		return lines, false
	}
	column := screen.Indent(lines[button])
	if screen.Indent(lines[box]) <= column {
		return lines, false
	}
	lines = slices.Clone(lines)
	lines[button] = strings.Replace(lines[button], cursorMark, " ", 1)
	lines[box] = lines[box][:column] + cursorMark + lines[box][column+1:]
	return lines, true
}

// waysOut are the choices that leave a question without an answer.
func waysOut(menu screen.Menu, fieldAt int) []model.Choice {
	if chatAt := menu.Index(chatOption); chatAt >= 0 {
		return []model.Choice{screen.Step(chatOption, keysBesideField(menu, chatAt, fieldAt)), cancelChoice()}
	}
	return []model.Choice{cancelChoice()}
}

func isEmptyField(item screen.Item) bool {
	label, _, hasBox := cutBox(item.Label())
	return label == typeOption+"." || label == typeOption+" else" || hasBox && label == typeOption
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
