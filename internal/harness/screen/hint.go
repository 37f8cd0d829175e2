package screen

import (
	"slices"
	"strings"
)

// Hint is what a dialog says of its keys, in parts such as "esc to cancel".
type Hint []string

// Hint returns the menu's key hint, if it has one.
func (m Menu) Hint() Hint {
	// A list of tasks may follow it.
	for lines := m.Below; len(lines) > 0; {
		above, paragraph := lines.CutParagraph()
		if hint := ReadHint(paragraph); hint != nil {
			return hint
		}
		lines = above
	}
	return nil
}

// ReadHint returns the parts of a paragraph that start with the name of a key.
func ReadHint(paragraph Lines) (hint Hint) {
	var joined strings.Builder
	for _, line := range paragraph {
		if startsWithKey(line) {
			joined.WriteString(" ")
		}
		joined.WriteString(" " + strings.TrimSpace(line))
	}
	text := joined.String()
	for _, separator := range []string{" · ", " | ", " or "} {
		text = strings.ReplaceAll(text, separator, "  ")
	}
	for _, part := range fields(text) {
		if startsWithKey(part) {
			hint = append(hint, strings.TrimSuffix(part, " ·"))
		}
	}
	return hint
}

// Says reports whether a part of the hint has some text, which is given in lower case.
func (h Hint) Says(text string) bool {
	return slices.ContainsFunc(h, func(part string) bool { return strings.Contains(strings.ToLower(part), text) })
}

// keyOf returns tmux's name for the key that starts a part of a hint, if that key may close a dialog.
func keyOf(part string) string {
	word, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(part), "Press "), " ")
	switch strings.ToLower(word) {
	case "enter", "return", "⏎", "↵":
		return "Enter"
	case "esc", "escape":
		return "Escape"
	case "tab":
		return "Tab"
	case "shift+tab":
		return "BTab"
	case "space":
		return "Space"
	}
	return ""
}

func startsWithKey(text string) bool {
	return keyOf(text) != "" || HasPrefix(text, "ctrl+", "shift+", "↑/↓", "↑↓", "←/→", "⇆")
}
