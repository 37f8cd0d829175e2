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

// dialog is the menu at the bottom of a screen.
type dialog struct {
	screen.Menu
	// heading is the paragraph above the menu.
	heading screen.Lines
	hint    screen.Hint
	// notes is the line of a field under the menu, if one is open.
	notes string
}

func readDialog(lines screen.Lines) harness.Screen {
	var d dialog
	hasCursor := screen.Starting(cursorMark + " ")
	cursor := lines.Last(hasCursor)
	if _, last := lines.CutParagraph(); cursor >= 0 && screen.ReadHint(last).Says("clear notes") {
		d.notes = strings.TrimSpace(lines[cursor])
		lines = slices.Delete(slices.Clone(lines), cursor, cursor+1)
		cursor = lines[:cursor].Last(hasCursor)
	}
	start := lines[:max(cursor, 0)].Last(screen.Blank) + 1
	menu, found := screen.FindMenu(lines[start:], cursorMark, 0)
	d.Menu, d.hint = menu, menu.Hint()
	// A user's message has the cursor's mark too, and later entries under it.
	isEntry := func(line string) bool { return screen.AtMargin(line) && line != "↓" && !screen.IsEdge(line) }
	if !found || d.Below.First(isEntry) >= 0 || d.hint == nil && !d.IsNumbered() {
		return screen.Notice(ownText(afterMargin(lines)))
	}
	d.Above = afterMargin(lines[:start+len(d.Above)])
	_, d.heading = d.Above.CutParagraph()
	return d.read()
}

// afterMargin returns the lines after the start of the conversation's last entry.
func afterMargin(lines screen.Lines) screen.Lines {
	lines = lines.TrimEnd()
	if lines.At(len(lines)-1) == "↑" { // the menu has scrolled
		lines = lines[:len(lines)-1]
	}
	return lines[lines.Last(screen.AtMargin)+1:].TrimEnd()
}

// ownText drops Codex's banner, and the rest of that entry, which two blank lines part from a dialog.
func ownText(lines screen.Lines) screen.Lines {
	lines = lines.Trim()
	if screen.HasPrefix(lines.At(0), ">_ ") {
		lines = lines[len(lines.Paragraph()):]
	}
	for i := len(lines) - 1; i > 0; i-- {
		if lines[i] == "" && lines[i-1] == "" {
			return lines[i+1:]
		}
	}
	return lines
}

func (d dialog) read() harness.Screen {
	question := d.Above.First(screen.Starting("Question "))
	switch {
	case d.hint.Says("enter to submit") && d.hint.Says("notes") && question >= 0:
		return d.question(d.Above[question+1:].Sentence())
	case d.hint.Says("enter submit") && strings.Contains(d.Below.Sentence(), "] skip") && d.IsNumbered():
		return d.queuedQuestion()
	case d.Index("Allow") >= 0 && d.Above.Has("Field ") && strings.Contains(d.Above.Sentence(), ` run tool "`):
		return d.toolApproval()
	case d.Index("Yes") >= 0 && d.Above.Has(approvalOpenings()...):
		return d.approval()
	case d.heading.Has("Implement this plan?"):
		return d.blocked(model.Ask{Kind: model.AskPlan, Summary: "Approve the plan", Detail: d.plan()}, "Yes, implement this plan")
	case d.heading.Has("Trust this folder?"):
		return d.trust()
	case d.heading.Has("Hooks need review"):
		return d.blocked(model.Ask{Kind: model.AskPermission, Summary: "Hooks need review", Detail: d.heading[1:].Text()})
	case d.heading.Has("Task is still running"):
		return d.question(d.heading[:1].Sentence())
	}
	d.Above = ownText(d.Above)
	return screen.Unknown(d.Menu)
}

// blocked gives an ask the menu's choices, of which those with some labels approve one thing.
func (d dialog) blocked(ask model.Ask, allow ...string) harness.Screen {
	ask.Actions = screen.Wording{
		Allow: allow, Deny: []string{"No", "Cancel", "Continue without", "Back to", "Quit"}, Step: []string{"Review hooks"},
	}.Choices(d.Menu)
	return screen.Blocked(ask)
}

func approvalOpenings() []string { return []string{"Would you like to ", "Do you want to approve "} }

func (d dialog) approval() harness.Screen {
	// What a model wrote comes after the dialog's own heading, and may repeat it.
	body := d.Above[d.Above.First(screen.Starting(approvalOpenings()...)):]
	ask := model.Ask{Kind: model.AskPermission, Summary: body.Paragraph().Sentence(), Detail: body[1:].Text()}
	if at := body.First(screen.Starting("$ ")); at >= 0 {
		ask.Tool, ask.Summary = "Shell", strings.TrimPrefix(body[at:].Sentence(), "$ ")
		ask.Detail += screen.FolderUnknown
	} else if strings.Contains(ask.Summary, "following edits") {
		ask.Tool, ask.Summary = "Edit", cmp.Or(labelled(body, "Destination: "), ask.Summary)
	}
	shown := d.blocked(ask, "Yes, proceed (y)", "Yes, just this once (y)")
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
	ask := model.Ask{Kind: model.AskPermission, Tool: strings.TrimSuffix(tool, `"?`), Summary: summary, Detail: body.Text()}
	return d.blocked(ask, "Allow")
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
		shown.Dialog.Actions[i].Keys = d.Move(i, "Enter")
	}
	return shown
}

// question reads a question whose last option may take notes.
func (d dialog) question(text string) harness.Screen {
	question := model.Question{Text: text}
	var actions []model.Choice
	for i, item := range d.Items {
		label, description := item.Columns()
		switch {
		case label == noneOption && d.notes == "":
			actions = append(actions, screen.Type(label, d.Move(i, "Tab")))
		case label == noneOption && d.Cursor == i:
			actions = append(actions, screen.Type(label, ""))
		case label != noneOption:
			question.Options = append(question.Options, model.Option{Label: label, Description: description})
			if d.notes == "" { // the field would take a digit as text
				actions = append(actions, screen.Pick(label, d.Keys(i)))
			}
		}
	}
	switch {
	case d.notes != "":
		actions = append(actions, screen.Step("Clear notes", "Tab"))
	case d.hint.Says("esc to interrupt"):
		actions = append(actions, screen.Deny("Interrupt", "Escape"))
	}
	shown := screen.Asking("", question, actions)
	shown.AcceptsText = d.notes == cursorMark+" Add notes" && d.Cursor == d.Index(noneOption)
	return shown
}

// queuedQuestion reads a question that was asked during a turn. Its last option is a field.
func (d dialog) queuedQuestion() harness.Screen {
	question := model.Question{Text: d.heading.Sentence()}
	last := len(d.Items) - 1
	leave, open := "", d.Keys(last)
	if d.Cursor == last {
		leave, open = "Up ", ""
	}
	var actions []model.Choice
	for i, item := range d.Items[:last] {
		label := item.Lines.Sentence()
		question.Options = append(question.Options, model.Option{Label: label})
		actions = append(actions, screen.Pick(label, leave+d.Keys(i)))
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
