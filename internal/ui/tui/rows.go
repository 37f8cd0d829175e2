package tui

import (
	"slices"
	"time"
)

type rowKind int

const (
	headingRow rowKind = iota // also a blank line, and no selection
	askRow
	teamRow
	runRow
)

// row is a line of the list.
type row struct {
	kind                 rowKind
	runID, askID, teamID string
	// text is a heading, or a member's name.
	text   string
	depth  int
	hidden int // children that are folded away
	// siblingsBelow has a bit for each depth at which the row, or its ancestor, has a later sibling.
	siblingsBelow uint64
}

// key names a row for as long as it exists, wherever it moves.
func (r row) key() string {
	switch r.kind {
	case askRow:
		return "ask " + r.askID
	case teamRow:
		return "team " + r.teamID
	case runRow:
		if r.runID == "" {
			return "member " + r.teamID + r.text
		}
		return r.runID
	}
	return ""
}

type filter int

const (
	showAll filter = iota
	showBlocked
	showLive
)

func (f filter) String() string { return [...]string{"all", "blocked", "live"}[f] }

// list is the left side: its rows, and which of them is selected.
type list struct {
	rows   []row
	stale  bool
	filter filter
	search string
	// folds says, by key, which rows the user has opened or closed.
	folds map[string]bool

	selected string
	at, top  int
}

func (l *list) selection() row {
	if l.selected == "" {
		return row{}
	}
	return l.rows[l.at]
}

// update builds the rows anew if they are stale. The selection stays on its row or, if that is gone, on its run.
func (l *list) update(w *world, now time.Time) {
	if !l.stale {
		return
	}
	was := l.selection()
	l.rows, l.stale = newBuilder(l, w, now, was.runID).build(), false
	for id := was.runID; l.selected != ""; l.selected, id = id, w.runs[id].ParentID {
		if l.at = slices.IndexFunc(l.rows, func(r row) bool { return r.key() == l.selected }); l.at >= 0 {
			return
		}
	}
}

// move moves the selection by some rows, and stops at either end.
func (l *list) move(by int) {
	at, step := l.at, max(min(by, 1), -1)
	if l.selected == "" {
		at, by, step = -1, max(by, 1), 1
	}
	for i := at + step; by != 0 && i >= 0 && i < len(l.rows); i += step {
		if l.rows[i].kind != headingRow {
			l.selected, l.at, by = l.rows[i].key(), i, by-step
		}
	}
}

// fold opens or closes the selected row. Closing one that has nothing to close goes to its parent.
func (l *list) fold(open bool) {
	r := l.selection()
	isOpen := l.at+1 < len(l.rows) && l.rows[l.at+1].depth > r.depth
	if open || isOpen {
		l.folds[r.key()], l.stale = open, true
		return
	}
	for i := l.at - 1; i >= 0 && r.depth > 0; i-- {
		if l.rows[i].depth < r.depth {
			l.selected, l.at = l.rows[i].key(), i
			return
		}
	}
}

// window returns the first row in view, moved as little as will show the selection.
func (l *list) window(height int) int {
	if l.selected == "" {
		return 0
	}
	top := max(min(l.top, l.at-1), min(l.at, l.at-height+2))
	return max(min(top, len(l.rows)-height), 0)
}
