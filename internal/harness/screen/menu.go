package screen

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// Menu is the choices of a dialog: a list, numbered or not, or a row of buttons.
type Menu struct {
	Items []Item
	// Cursor is the index of the item that Enter would choose, or -1 if the screen does not show it.
	Cursor int
	// Above and Below are the lines around the menu.
	Above, Below Lines

	// sideways says that Left and Right move the cursor.
	sideways bool
}

// Item is a choice of a menu.
type Item struct {
	// Digit is the key that chooses it, if it has one.
	Digit string
	// Lines are its own line, without the number, and those that belong to it.
	Lines Lines
}

// Label is the item's first line.
func (i Item) Label() string { return i.Lines[0] }

// Description is the rest of the item.
func (i Item) Description() string { return i.Lines[1:].Sentence() }

// Columns splits an item into its whole label, which may wrap, and any description to the right of it.
func (i Item) Columns() (label, description string) {
	label, description, ok := strings.Cut(i.Label(), "  ")
	if !ok {
		return i.Lines.Sentence(), ""
	}
	return label, Lines{description, i.Description()}.Sentence()
}

// IsNumbered reports whether the menu's items have numbers.
func (m Menu) IsNumbered() bool { return len(m.Items) > 0 && m.Items[0].Digit != "" }

// Index returns the index of the first item that starts with one of some phrases, or -1.
func (m Menu) Index(phrases ...string) int {
	return slices.IndexFunc(m.Items, func(item Item) bool { return startsWithWords(item.Lines.Sentence(), phrases...) })
}

// Keys returns the keys that choose an item: its digit, or else the cursor's keys and Enter.
func (m Menu) Keys(i int) string {
	if digit := m.Items[i].Digit; digit != "" {
		return digit
	}
	return m.Move(i, "Enter")
}

// Move returns the keys that take the cursor to an item, and then press a key, if one is given.
func (m Menu) Move(to int, key string) string {
	back, forward := "Up ", "Down "
	if m.sideways {
		back, forward = "Left ", "Right "
	}
	return strings.TrimSpace(strings.Repeat(forward, max(to-m.Cursor, 0)) + strings.Repeat(back, max(m.Cursor-to, 0)) + key)
}

// row is a line, read as the start of an item.
type row struct {
	// column is where its number starts, or its label if number is 0.
	column, number int
	label          string
	hasCursor      bool
}

func parseRow(line, cursor string) row {
	r := row{column: Indent(line)}
	r.label = line[r.column:]
	cutMark := func(mark string) bool {
		rest, ok := strings.CutPrefix(r.label, mark)
		if !ok || !strings.HasPrefix(rest, " ") {
			return false
		}
		r.column += 1 + Indent(rest)
		r.label = rest[Indent(rest):]
		return true
	}
	r.hasCursor = cursor != "" && cutMark(cursor)
	cutMark("✔") // the current setting

	const mostDigits = 2
	digits := len(r.label) - len(strings.TrimLeft(r.label, "0123456789"))
	if rest := r.label[digits:]; digits > 0 && digits <= mostDigits && (rest == "." || strings.HasPrefix(rest, ". ")) {
		r.number, _ = strconv.Atoi(r.label[:digits])
		r.label = strings.TrimSpace(rest[1:])
	}
	return r
}

// FindMenu finds the menu that has a cursor. Quoted menus lie above the real one or further right.
// The width is that at which the lines wrap, or 0 if it is not known.
func FindMenu(lines Lines, cursor string, width int) (Menu, bool) {
	at, chosen := -1, row{}
	for i, line := range lines {
		if !HasPrefix(line, cursor) {
			continue
		}
		if r := parseRow(line, cursor); r.hasCursor && (at < 0 || r.column <= chosen.column) {
			at, chosen = i, r
		}
	}
	if chosen.number > 0 {
		return numberedList(lines, at, cursor)
	}
	if at >= 0 {
		if menu, ok := plainList(lines, at, cursor, width); ok {
			return menu, true
		}
	}
	return markedButtons(lines, cursor)
}

// FindList finds the last numbered list in a column, where text does not show the cursor.
func FindList(lines Lines, column int) (Menu, bool) {
	at := lines.Last(func(line string) bool {
		r := parseRow(line, "")
		return r.number > 0 && r.column == column
	})
	if at < 0 {
		return Menu{}, false
	}
	menu, ok := numberedList(lines, at, "")
	menu.Cursor = -1
	return menu, ok
}

// numberedList reads the list that has an item at a line. It may have scrolled past its first numbers.
func numberedList(lines Lines, at int, cursor string) (Menu, bool) {
	chosen := parseRow(lines[at], cursor)
	start, first := at, chosen.number
	for i := at - 1; i >= 0 && first > 1; i-- {
		if r := parseRow(lines[i], cursor); r.column == chosen.column && r.number == first-1 {
			start, first = i, r.number
		} else if Indent(lines[i]) <= chosen.column {
			break
		}
	}
	menu := Menu{Cursor: chosen.number - first, Above: lines[:start], Below: lines[start:]}
	for ; len(menu.Below) > 0; menu.Below = menu.Below[1:] {
		line := menu.Below[0]
		if r := parseRow(line, cursor); r.column == chosen.column && r.number == first+len(menu.Items) {
			item := Item{Lines: Lines{r.label}}
			if r.number <= 9 {
				item.Digit = strconv.Itoa(r.number)
			}
			menu.Items = append(menu.Items, item)
			continue
		}
		if Indent(line) <= chosen.column {
			break
		}
		menu.extend(line)
	}
	return menu, len(menu.Items) > 1
}

// plainList reads the list without numbers that has its cursor at a line: the lines around it that start in its column.
func plainList(lines Lines, at int, cursor string, width int) (Menu, bool) {
	column := parseRow(lines[at], cursor).column
	isOutside := func(line string) bool { return parseRow(line, cursor).column < column || HasPrefix(line, "↑", "↓") }
	start := lines[:at].Last(isOutside) + 1
	for parseRow(lines[start], cursor).column > column {
		start++
	}
	end := at + 1
	for end < len(lines) && !isOutside(lines[end]) {
		end++
	}
	menu := Menu{Above: lines[:start], Below: lines[end:]}
	for i := start; i < end; i++ {
		r := parseRow(lines[i], cursor)
		if i == at {
			menu.Cursor = len(menu.Items)
		}
		if i == start || i == at || r.column == column && !isWrapped(lines[i-1], r.label, width) {
			menu.Items = append(menu.Items, Item{Lines: Lines{r.label}})
		} else {
			menu.extend(lines[i])
		}
	}
	return menu, len(menu.Items) > 1
}

func (m *Menu) extend(line string) {
	last := &m.Items[len(m.Items)-1]
	last.Lines = append(last.Lines, line)
}

// isWrapped guesses whether text goes on from the line before it, on which its first word had no room.
// A capital starts an item, since one too many does less harm than one that is hidden. A wrong
// guess chooses nothing: whoever presses the keys looks at the cursor before Enter.
func isWrapped(before, text string, width int) bool {
	const rightMargin = 2
	word, _, _ := strings.Cut(text, " ")
	initial, _ := utf8.DecodeRuneInString(word)
	return !unicode.IsUpper(initial) && ansi.StringWidth(before+" "+word) > width-rightMargin
}

// startsWithWords reports whether text starts with one of some phrases, and a word ends there.
func startsWithWords(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool {
		rest, ok := strings.CutPrefix(text, phrase)
		next, _ := utf8.DecodeRuneInString(rest)
		return ok && !unicode.IsLetter(next)
	})
}
