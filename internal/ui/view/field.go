package view

import (
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/rivo/uniseg"

	"covey/internal/text"
)

// Field is a line of text that is being typed.
type Field struct{ Text string }

// Update takes in typed or pasted text, and the keys that delete it.
func (f *Field) Update(msg tea.Msg) {
	switch msg := msg.(type) {
	case tea.PasteMsg:
		f.Text += msg.Content
	case tea.KeyPressMsg:
		switch msg.String() {
		case "backspace":
			f.Text = f.Text[:lastCharacter(f.Text)]
		case "ctrl+w":
			f.Text = f.Text[:strings.LastIndex(strings.TrimRight(f.Text, " "), " ")+1]
		case "ctrl+u":
			f.Text = ""
		default:
			f.Text += msg.Text
		}
	}
}

func lastCharacter(s string) (start int) {
	for characters := uniseg.NewGraphemes(s); characters.Next(); {
		start, _ = characters.Positions()
	}
	return start
}

// View shows the end of the text, and a cursor, after a prompt.
func (f *Field) View(prompt string, width int) string {
	typed := strings.NewReplacer("\n", "↵", "\t", " ").Replace(text.Safe(f.Text))
	if excess := Width(prompt) + Width(typed) + 1 - width; excess > 0 {
		typed = ansi.TruncateLeft(typed, excess+2, "…")
	}
	return prompt + typed + "▏"
}
