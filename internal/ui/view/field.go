package view

import (
	"strings"

	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"

	"covey/internal/text"
)

// textinput turns line breaks and tabs into spaces, which would spoil pasted code.
// So it holds placeholders for them: code points that Unicode reserves for a program's own use.
const (
	newlinePlaceholder = "\uFDD0"
	tabPlaceholder     = "\uFDD1"
)

var (
	toPlaceholders   = strings.NewReplacer("\r\n", newlinePlaceholder, "\r", newlinePlaceholder, "\n", newlinePlaceholder, "\t", tabPlaceholder)
	fromPlaceholders = strings.NewReplacer(newlinePlaceholder, "\n", tabPlaceholder, "\t")
	showPlaceholders = strings.NewReplacer(newlinePlaceholder, "↵", tabPlaceholder, " ")
)

// Field is a line of text that is being typed.
type Field struct{ input textinput.Model }

// NewField returns a field that holds some text, with the cursor at its end.
func NewField(initial string) *Field {
	input := textinput.New()
	input.Prompt = ""
	input.SetStyles(textinput.Styles{}) // the terminal's colours, and a cursor that does not blink
	input.Focus()
	input.SetValue(toPlaceholders.Replace(initial))
	return &Field{input}
}

// Text returns what has been typed.
func (f *Field) Text() string { return fromPlaceholders.Replace(f.input.Value()) }

// Update takes in typed or pasted text, and the keys that edit it.
func (f *Field) Update(msg tea.Msg) {
	if paste, ok := msg.(tea.PasteMsg); ok {
		msg = tea.PasteMsg{Content: toPlaceholders.Replace(paste.Content)}
	}
	f.input, _ = f.input.Update(msg) // its commands only blink the cursor and read the clipboard
}

// View shows a prompt, and as much of the text around the cursor as fits.
func (f *Field) View(prompt string, width int) string {
	const cursorWidth = 1
	shown := f.input
	shown.SetWidth(max(width-Width(prompt)-cursorWidth, 1))
	shown.Reset()
	shown.SetValue(text.Safe(showPlaceholders.Replace(f.input.Value())))
	shown.SetCursor(f.input.Position())
	return Cut(prompt+shown.View(), width)
}
