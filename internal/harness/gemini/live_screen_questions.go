package gemini

import (
	"fmt"
	"slices"
	"strconv"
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
	case lines.Has(boxesNote):
		return readBoxes(menu)
	}
	return readOptions(menu)
}

// questionText leaves out the note on tick boxes, and the arrow of a list that scrolls.
func questionText(menu screen.Menu) string {
	return slices.DeleteFunc(slices.Clone(menu.Above), screen.Starting(boxesNote, "▲")).Sentence()
}

// keysToEnd returns the keys that take the cursor to the last item, which is out of view. A list shows three items, and wraps around.
func keysToEnd(menu screen.Menu) string {
	number, _ := strconv.Atoi(menu.Items[menu.Cursor].Digit) // a question has fewer than ten items
	return strings.TrimSpace(strings.Repeat("Up ", number))
}

func scrollChoice(menu screen.Menu) model.Choice {
	return screen.Step("Scroll down", menu.Move(len(menu.Items), ""))
}

// readOptions reads a question that takes one option. Its last item is a field, whose placeholder the model may choose.
func readOptions(menu screen.Menu) harness.Screen {
	field := len(menu.Items) - 1
	rest := []model.Choice{screen.Type(fieldLabel, menu.Move(field, "")), cancelChoice()}
	if menu.Below.Has("▼") && menu.Items[field].Label() != fieldLabel && !menu.Hint().Says("to submit") {
		field++
		rest = []model.Choice{screen.Type(fieldLabel, keysToEnd(menu)), scrollChoice(menu), cancelChoice()}
	}
	question := model.Question{Text: questionText(menu)}
	var actions []model.Choice
	for i, item := range menu.Items[:field] {
		label := strings.TrimSuffix(item.Label(), " ✓")
		question.Options = append(question.Options, model.Option{Label: label, Description: item.Description()})
		actions = append(actions, screen.Pick(label, keysBesideField(menu, i, field)))
	}
	shown := screen.Asking(questionTool, question, append(actions, rest...))
	shown.AcceptsText = menu.Cursor == field
	return shown
}

// readBoxes reads a question that takes several options. After them come a box for all, a field, and the button that answers.
func readBoxes(menu screen.Menu) harness.Screen {
	all := menu.Index("[ ] "+allLabel, "[x] "+allLabel)
	field := all + 1
	rest := []model.Choice{screen.Step(doneLabel, menu.Move(field+1, "Enter")), screen.Type(fieldLabel, menu.Move(field, ""))}
	if all < 0 {
		all, field = len(menu.Items), -1
		rest = []model.Choice{screen.Step(doneLabel, keysToEnd(menu)+" Enter"), screen.Type(fieldLabel, keysToEnd(menu)+" Up"), scrollChoice(menu)}
	}
	var (
		actions []model.Choice
		ticked  []string
	)
	question := model.Question{Text: questionText(menu), Multiple: true}
	for i, item := range menu.Items[:all] {
		label, isTicked := strings.CutPrefix(strings.TrimPrefix(item.Label(), "[ ] "), "[x] ")
		question.Options = append(question.Options, model.Option{Label: label, Description: item.Description()})
		actions = append(actions, screen.Step(label, keysBesideField(menu, i, field)))
		if isTicked {
			ticked = append(ticked, label)
		}
	}
	shown := screen.Asking(questionTool, question, append(slices.Concat(actions, rest), cancelChoice()))
	shown.Ticked, shown.NextAction, shown.KeepsText, shown.AcceptsText = ticked, len(actions)+1, true, menu.Cursor == field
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
