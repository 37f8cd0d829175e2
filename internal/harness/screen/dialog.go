package screen

import (
	"slices"
	"strings"

	"covey/internal/harness"
	"covey/internal/model"
)

// Wording says what the labels of a known dialog mean. A label that it does not list may give away anything.
type Wording struct {
	// Allow has the whole labels that approve one thing.
	Allow []string
	// Deny has the first words of refusals, and Step those of choices that decide nothing.
	Deny, Step []string
}

// Choice says what a label does.
func (w Wording) Choice(label, keys string) model.Choice {
	switch {
	case slices.Contains(w.Allow, label):
		return Allow(label, keys)
	case startsWithWords(label, w.Deny...) && !isLasting(label):
		return Deny(label, keys)
	case startsWithWords(label, w.Step...):
		return Step(label, keys)
	}
	return Grant(label, keys)
}

// Choices says what each item of a menu does.
func (w Wording) Choices(menu Menu) (choices []model.Choice) {
	for i, item := range menu.Items {
		label, description := item.Columns()
		choice := w.Choice(label, menu.Keys(i))
		if isLasting(description) {
			choice = Grant(choice.Label, choice.Keys)
		}
		choices = append(choices, choice)
	}
	return choices
}

// isLasting reports whether a choice's text says that it also decides later requests.
func isLasting(text string) bool {
	text = strings.ToLower(text)
	phrases := []string{"always", "never", "no longer", "ask again", "remember", "future", "and block", "and switch"}
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// Unknown is the screen of a dialog whose wording is not known. Its text is what lies above its menu.
// The cursor makes a choice where it shows, since a digit does not in every dialog.
func Unknown(menu Menu) harness.Screen {
	var choices []model.Choice
	for i, item := range menu.Items {
		keys := item.Digit
		if menu.Cursor >= 0 {
			keys = menu.Move(i, "Enter")
		}
		label, description := item.Columns()
		if description != "" {
			label += ": " + description
		}
		if keys != "" {
			choices = append(choices, Grant(label, keys))
		}
	}
	for _, part := range menu.Hint() {
		switch key := keyOf(part); {
		case key == "Escape":
			choices = append(choices, Step(part, key))
		case key != "" && len(menu.Items) == 0:
			choices = append(choices, Grant(part, key))
		}
	}
	text := menu.Above.Trim()
	summary := Lines{text.At(0)}.Sentence()
	if summary == "" {
		summary = "a dialog is open"
	}
	return Blocked(model.Ask{Kind: model.AskDialog, Summary: summary, Detail: text.Text(), Actions: choices})
}

// Notice reads a dialog that has no menu: some text, and under it a hint that names Enter or Esc.
// The keys of the hint are its choices. Other lines give an empty screen.
func Notice(lines Lines) harness.Screen {
	text, last := lines.CutParagraph()
	closes := func(part string) bool { return keyOf(part) == "Enter" || keyOf(part) == "Escape" }
	if len(text) == 0 || !slices.ContainsFunc(ReadHint(last), closes) {
		return harness.Screen{}
	}
	return Unknown(Menu{Above: text, Below: last})
}
