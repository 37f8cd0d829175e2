package codex

import (
	"cmp"
	"slices"
	"strings"

	"covey/internal/harness"
	"covey/internal/harness/screen"
	"covey/internal/model"
)

const (
	otherOption = "Other"
	noneOption  = "None of the above"
)

// isKeyHint reports whether a line lists a dialog's keys.
func isKeyHint(line string) bool {
	return !screen.AtMargin(line) && screen.HasPrefix(line, "Press enter", "enter ", "esc ", "tab to add notes", "tab or esc")
}

// dialog is the menu at the bottom of a screen.
type dialog struct {
	screen.Menu
	// heading is the paragraph above the menu, and hint names the keys.
	heading screen.Lines
	hint    string
	// notes is the line of a field under the menu, if one is open.
	notes string
}

func readDialog(lines screen.Lines) harness.Screen {
	_, bottom := lines.CutParagraph()
	hintAt := bottom.First(isKeyHint)
	if hintAt < 0 {
		if _, ok := screen.FindMenu(lines, cursorMark); ok {
			return screen.Covered()
		}
		return harness.Screen{}
	}
	d := dialog{hint: bottom[hintAt:].Sentence()}
	above, options := lines[:len(lines)-len(bottom)+hintAt].CutParagraph()
	if strings.HasPrefix(d.hint, "tab or esc to clear notes") {
		d.notes = options.Sentence()
		above, options = above.CutParagraph()
	}
	var ok bool
	if d.Menu, ok = screen.FindMenu(options, cursorMark); !ok || len(d.Above)+len(d.Below) > 0 {
		return screen.Covered()
	}
	d.Above = above[above.Last(screen.AtMargin)+1:]
	_, d.heading = d.Above.CutParagraph()
	return d.read()
}

func (d dialog) read() harness.Screen {
	question := d.Above.First(screen.Starting("Question "))
	switch first, _ := columns(d.Items[0]); {
	case strings.Contains(d.hint, "enter to submit") && strings.Contains(d.hint, "notes") && question >= 0:
		return d.question(d.Above[question+1:].Sentence())
	case strings.HasPrefix(d.hint, "enter submit") && strings.Contains(d.hint, "skip"):
		return d.queuedQuestion()
	case strings.HasPrefix(d.hint, "enter to submit") && first == "Allow" && d.Above.Has("Field "):
		return d.toolApproval()
	case strings.HasPrefix(d.hint, "Press enter to confirm") && strings.HasPrefix(first, "Yes") && d.Above.Has(approvalOpenings()...):
		return d.approval()
	case d.heading.Has("Implement this plan?"):
		return d.blocked(model.Ask{Kind: model.AskPlan, Summary: "Approve the plan", Detail: d.plan()})
	case d.heading.Has("Trust this folder?"):
		return d.trust()
	case d.heading.Has("Hooks need review"):
		return d.blocked(model.Ask{Kind: model.AskPermission, Summary: "Hooks need review", Detail: d.heading[1:].Text()})
	case d.heading.Has("Task is still running"):
		return d.question(d.heading[:1].Sentence())
	}
	return screen.Covered()
}

// columns splits an item into its label and the description to the right of it.
func columns(item screen.Item) (label, description string) {
	label, description, ok := strings.Cut(item.Label(), "  ")
	if !ok {
		return item.Lines.Sentence(), ""
	}
	return label, screen.Lines{description, item.Description()}.Sentence()
}

func (d dialog) blocked(ask model.Ask) harness.Screen {
	for _, item := range d.Items {
		label, _ := columns(item)
		ask.Actions = append(ask.Actions, choiceOf(label, item.Digit))
	}
	return screen.Blocked(ask)
}

func choiceOf(label, keys string) model.Choice {
	switch {
	case slices.Contains([]string{"Yes, proceed (y)", "Yes, just this once (y)", "Yes, implement this plan", "Allow"}, label):
		return screen.Allow(label, keys)
	case screen.HasPrefix(label, "No, and block"):
		return screen.Grant(label, keys)
	case screen.HasPrefix(label, "No", "Cancel", "Continue without", "Back to", "Quit"):
		return screen.Deny(label, keys)
	case label == "Review hooks":
		return screen.Step(label, keys)
	}
	return screen.Grant(label, keys)
}

func approvalOpenings() []string { return []string{"Would you like to ", "Do you want to approve "} }

func (d dialog) approval() harness.Screen {
	// What a model wrote comes after the dialog's own heading, and may repeat it.
	body := d.Above[d.Above.First(screen.Starting(approvalOpenings()...)):]
	ask := model.Ask{Kind: model.AskPermission, Summary: body.Paragraph().Sentence(), Detail: body[1:].Text()}
	if at := body.First(screen.Starting("$ ")); at >= 0 {
		ask.Tool, ask.Summary = "Shell", strings.TrimPrefix(body[at:].Sentence(), "$ ")
	} else if strings.Contains(ask.Summary, "following edits") {
		ask.Tool, ask.Summary = "Edit", cmp.Or(labelled(body, "Destination: "), ask.Summary)
	}
	shown := d.blocked(ask)
	shown.From = labelled(body[1:].Paragraph(), "Thread: ")
	return shown
}

func labelled(lines screen.Lines, label string) string {
	return strings.TrimPrefix(strings.TrimSpace(lines.At(lines.First(screen.Starting(label)))), label)
}

func (d dialog) toolApproval() harness.Screen {
	body := d.Above[d.Above.First(screen.Starting("Field "))+1:]
	summary := body.Paragraph().Sentence()
	_, tool, _ := strings.Cut(summary, `run tool "`)
	return d.blocked(model.Ask{Kind: model.AskPermission, Tool: strings.TrimSuffix(tool, `"?`), Summary: summary, Detail: body.Text()})
}

// plan returns as much of the plan as is in view.
func (d dialog) plan() string {
	above, _ := d.Above.CutParagraph()
	if end := above.Last(screen.Starting("Worked for ")); end >= 0 {
		above = above[:end]
	}
	return above.Text()
}

func (d dialog) trust() harness.Screen {
	above, _ := d.Above.CutParagraph()
	folder := above[above.Last(screen.Starting("Folder access"))+1:].Sentence()
	shown := d.blocked(model.Ask{Kind: model.AskPermission, Summary: "Trust the folder " + folder, Detail: d.heading.Sentence()})
	for i := range shown.Dialog.Actions {
		shown.Dialog.Actions[i].Keys = screen.Move(d.Cursor, i, "Enter")
	}
	return shown
}

// question reads a question whose last option may take notes.
func (d dialog) question(text string) harness.Screen {
	question := model.Question{Text: text}
	var actions []model.Choice
	for i, item := range d.Items {
		label, description := columns(item)
		switch {
		case label == noneOption && d.notes == "":
			actions = append(actions, screen.Type(label, screen.Move(d.Cursor, i, "Tab")))
		case label == noneOption && d.Cursor == i:
			actions = append(actions, screen.Type(label, ""))
		case label != noneOption:
			question.Options = append(question.Options, model.Option{Label: label, Description: description})
			if d.notes == "" { // the field would take a digit as text
				actions = append(actions, screen.Pick(label, item.Digit))
			}
		}
	}
	switch {
	case d.notes != "":
		actions = append(actions, screen.Step("Clear notes", "Tab"))
	case strings.Contains(d.hint, "esc to interrupt"):
		actions = append(actions, screen.Deny("Interrupt", "Escape"))
	}
	shown := screen.Asking("", question, actions)
	shown.AcceptsText = d.notes == cursorMark+" Add notes" && d.Cursor == len(d.Items)-1
	return shown
}

// queuedQuestion reads a question that was asked during a turn. Its last option is a field.
func (d dialog) queuedQuestion() harness.Screen {
	question := model.Question{Text: d.heading.Sentence()}
	last := len(d.Items) - 1
	leave, open := "", d.Items[last].Digit
	if d.Cursor == last {
		leave, open = "Up ", ""
	}
	var actions []model.Choice
	for _, item := range d.Items[:last] {
		label := item.Lines.Sentence()
		question.Options = append(question.Options, model.Option{Label: label})
		actions = append(actions, screen.Pick(label, leave+item.Digit))
	}
	shown := screen.Asking("", question, append(actions, screen.Type(otherOption, open), screen.Deny("Skip", "C-]")))
	shown.AcceptsText = d.Cursor == last && d.Items[last].Label() == otherOption
	return shown
}

// readWaitingQuestion reads a question that is queued and not yet open.
func readWaitingQuestion(conversation screen.Lines) harness.Screen {
	question := model.Question{Text: "A question waits"}
	if at := conversation.Last(func(line string) bool { return strings.HasPrefix(line, "? ") }); at >= 0 {
		question.Text = strings.TrimPrefix(conversation[at:].Paragraph().Sentence(), "? ")
	}
	return screen.Asking("", question, []model.Choice{screen.Step("Open the question", "S-Left")})
}
