package gemini

import (
	"fmt"
	"slices"
	"strings"

	"covey/internal/harness"
	"covey/internal/harness/screen"
	"covey/internal/model"
)

const (
	fieldLabel    = "Enter a custom value"
	allLabel      = "All of the above"
	doneLabel     = "Done"
	submitLabel   = "Submit answers"
	reviewHeading = "Review your answers"
	boxesNote     = "(Select all that apply)"
)

// readQuestion reads the question in view, of the several that a dialog may have.
func readQuestion(lines screen.Lines) harness.Screen {
	lines = lines.Trim()
	if screen.HasPrefix(lines.At(0), "←") { // the row of tabs
		lines = lines[1:].Trim()
	}
	if screen.HasPrefix(lines.At(0), reviewHeading) {
		return readReview(lines)
	}
	if lines.Has(boxesNote) {
		lines = numberDone(lines)
	}
	menu, found := screen.FindMenu(lines, cursorMark, 0)
	field := lines.Last(screen.Starting("> "))
	switch {
	case !found && field >= 0:
		shown := screen.Asking(questionTool, model.Question{Text: lines[:field].Sentence()}, []model.Choice{screen.Type(fieldLabel, ""), cancelChoice()})
		shown.AcceptsText = true
		return shown
	case !found:
		return screen.Notice(lines)
	case lines.Has(boxesNote) && len(menu.Items) > 2 && menu.Items[len(menu.Items)-1].Label() == doneLabel:
		return readBoxes(menu)
	case lines.Has(boxesNote):
		return screen.Unknown(menu) // it has scrolled, and its end is out of view
	}
	return readOptions(menu)
}

// questionText leaves out the note on tick boxes, and the arrow of a list that scrolls.
func questionText(menu screen.Menu) string {
	return slices.DeleteFunc(slices.Clone(menu.Above), screen.Starting(boxesNote, "▲")).Sentence()
}

// readOptions reads a question that takes one option. Its last item is a field, whose placeholder the model may choose.
func readOptions(menu screen.Menu) harness.Screen {
	field := len(menu.Items) - 1
	if menu.Below.Has("▼") && menu.Items[field].Label() != fieldLabel && !menu.Hint().Says("to submit") {
		field++ // it is out of view
	}
	question := model.Question{Text: questionText(menu)}
	var actions []model.Choice
	for i, item := range menu.Items[:field] {
		label := strings.TrimSuffix(item.Label(), " ✓")
		question.Options = append(question.Options, model.Option{Label: label, Description: item.Description()})
		actions = append(actions, screen.Pick(label, keysBesideField(menu, i, field)))
	}
	if field < len(menu.Items) {
		actions = append(actions, screen.Type(fieldLabel, menu.Move(field, "")))
	}
	shown := screen.Asking(questionTool, question, append(actions, cancelChoice()))
	shown.AcceptsText = menu.Cursor == field
	return shown
}

// readBoxes reads a question that takes several options. A digit ticks a box, and only the last item answers.
func readBoxes(menu screen.Menu) harness.Screen {
	var (
		actions []model.Choice
		ticked  []string
	)
	question := model.Question{Text: questionText(menu), Multiple: true}
	field := len(menu.Items) - 2
	for i, item := range menu.Items[:field] {
		label, isTicked := strings.CutPrefix(strings.TrimPrefix(item.Label(), "[ ] "), "[x] ")
		if label == allLabel && i == field-1 {
			continue
		}
		question.Options = append(question.Options, model.Option{Label: label, Description: item.Description()})
		actions = append(actions, screen.Step(label, keysBesideField(menu, i, field)))
		if isTicked {
			ticked = append(ticked, label)
		}
	}
	actions = append(actions, screen.Type(fieldLabel, menu.Move(field, "")), screen.Step(doneLabel, menu.Move(field+1, "Enter")))
	next := len(actions)
	shown := screen.Asking(questionTool, question, append(actions, cancelChoice()))
	shown.Ticked, shown.NextAction, shown.KeepsText, shown.AcceptsText = ticked, next, true, menu.Cursor == field
	return shown
}

// numberDone gives the button under tick boxes the number that Gemini CLI hides, which makes it an item of their list.
func numberDone(lines screen.Lines) screen.Lines {
	done := lines.Last(func(line string) bool { return strings.TrimLeft(line, cursorMark+" ") == doneLabel })
	last := lines[:max(done, 0)].Last(func(line string) bool { return strings.Contains(line, ". [") })
	var number int
	if _, err := fmt.Sscanf(strings.TrimLeft(lines.At(last), cursorMark+" "), "%d.", &number); err != nil {
		return lines
	}
	mark := " "
	if screen.HasPrefix(lines[done], cursorMark) {
		mark = cursorMark
	}
	return slices.Replace(slices.Clone(lines), done, done+1, fmt.Sprintf("%s %d. %s", mark, number+1, doneLabel))
}

// readReview reads the last page of a dialog with several questions.
func readReview(lines screen.Lines) harness.Screen {
	answers, _ := lines[1:].CutParagraph()
	shown := screen.Asking(questionTool,
		model.Question{Text: reviewHeading, Options: []model.Option{{Label: submitLabel}}},
		[]model.Choice{screen.Pick(submitLabel, "Enter"), cancelChoice()})
	shown.Dialog.Detail = answers.Text()
	return shown
}
