package screen

import (
	"strconv"
	"strings"
)

// Menu is a list of options, numbered from 1.
type Menu struct {
	Items []Item
	// Cursor is the index of the item that Enter would choose.
	Cursor int
	// Above and Below are the lines around the menu.
	Above, Below Lines
}

// Item is an option of a menu.
type Item struct {
	// Digit is its number, and the key that chooses it.
	Digit string
	// Lines are its own line, without the number, and those that belong to it.
	Lines Lines
}

// Label is the item's first line.
func (i Item) Label() string { return i.Lines[0] }

// Description is the rest of the item.
func (i Item) Description() string { return i.Lines[1:].Sentence() }

// row is the first line of an item.
type row struct {
	column, number int
	label          string
	marked         bool
}

func parseRow(line, cursor string) (r row, ok bool) {
	r.column = Indent(line)
	line = line[r.column:]
	if line, r.marked = strings.CutPrefix(line, cursor+" "); r.marked {
		r.column += 2
	}
	if len(line) < 2 || line[0] < '1' || line[0] > '9' || line[1] != '.' {
		return r, false
	}
	r.number, r.label = int(line[0]-'0'), strings.TrimSpace(line[2:])
	return r, true
}

// FindMenu finds the menu that has a cursor. Quoted menus lie above the real one or further right.
func FindMenu(lines Lines, cursor string) (Menu, bool) {
	at, chosen := -1, row{}
	for i, line := range lines {
		if r, ok := parseRow(line, cursor); ok && r.marked && (at < 0 || r.column <= chosen.column) {
			at, chosen = i, r
		}
	}
	if at < 0 {
		return Menu{}, false
	}
	menu, ok := readMenu(lines, at, chosen.column, cursor)
	menu.Cursor = chosen.number - 1
	return menu, ok && len(lines)-len(menu.Below) > at
}

// FindList finds the last menu in a column, where text does not show the cursor.
func FindList(lines Lines, column int) (Menu, bool) {
	return readMenu(lines, len(lines)-1, column, "\n")
}

// readMenu reads the menu that starts at a line or nearest above it.
func readMenu(lines Lines, from, column int, cursor string) (Menu, bool) {
	start := lines[:from+1].Last(func(line string) bool {
		r, ok := parseRow(line, cursor)
		return ok && r.column == column && r.number == 1
	})
	if start < 0 {
		return Menu{}, false
	}
	menu := Menu{Above: lines[:start], Below: lines[start:]}
	for ; len(menu.Below) > 0; menu.Below = menu.Below[1:] {
		line := menu.Below[0]
		if r, ok := parseRow(line, cursor); ok && r.column == column && r.number == len(menu.Items)+1 {
			menu.Items = append(menu.Items, Item{Digit: strconv.Itoa(r.number), Lines: Lines{r.label}})
			continue
		}
		if Indent(line) <= column {
			break
		}
		last := &menu.Items[len(menu.Items)-1]
		last.Lines = append(last.Lines, line)
	}
	return menu, len(menu.Items) > 1
}

// Move returns the keys that take a cursor from one row to another, and then press a key.
func Move(from, to int, key string) string {
	return strings.Repeat("Down ", max(to-from, 0)) + strings.Repeat("Up ", max(from-to, 0)) + key
}
