package tui

import (
	"slices"
	"time"

	"covey/internal/model"
)

type rowKind int

const (
	headingRow rowKind = iota // also a blank line, and no selection
	askRow
	teamRow
	runRow
	unreadRow
	hitRow
	detailRow // a further line of the row above
)

// row is a line of the list.
type row struct {
	kind                 rowKind
	runID, askID, teamID string
	hit                  *model.SearchHit
	// text is a member's name, or else the line of a heading or a detail.
	text  string
	depth int
	// namesColumns is set for the heading of rows that end in figures.
	namesColumns bool
	hidden       int // children that are folded away
	// siblingsBelow has a bit for each depth at which the row, or its ancestor, has a later sibling.
	siblingsBelow uint64
}

// key names a row for as long as it exists, wherever it moves.
func (r row) key() string {
	switch r.kind {
	case askRow:
		return "ask " + r.askID
	case unreadRow:
		return "unread " + r.runID
	case hitRow:
		return "hit " + r.runID + r.hit.StepID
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

func (r row) isSelectable() bool { return r.kind != headingRow && r.kind != detailRow }

func (r row) isWaiting() bool { return r.kind == askRow || r.kind == unreadRow }

type filter int

const (
	showAll filter = iota
	showBlocked
	showLive
	showToLand
	filterCount
)

func (f filter) String() string { return [...]string{"all", "blocked", "live", "to land"}[f] }

// list is the left side: its rows, and which of them is selected.
type list struct {
	rows   []row
	stale  bool
	filter filter
	// host, unless empty, is the only machine whose runs are listed.
	host   string
	search string
	found  found
	// width is that of a row, and columns is how rows share it.
	width   int
	columns columns
	// folds says, by key, which rows the user has opened or closed.
	folds map[string]bool

	// selected is the key of the row that the user has picked. Without one, the cursor is on the first row.
	selected    string
	cursor, top int
}

func (l *list) selection() row {
	if l.cursor < 0 || l.cursor >= len(l.rows) {
		return row{}
	}
	return l.rows[l.cursor]
}

// ownerOf returns the index of the row to which a line belongs.
func (l *list) ownerOf(i int) int {
	for l.rows[i].kind == detailRow {
		i--
	}
	return i
}

func (l *list) selectRow(i int) { l.selected, l.cursor = l.rows[i].key(), i }

// update rebuilds the rows if they are stale. The selection stays on its row or,
// if that is gone, moves to its run or the nearest ancestor in the list.
func (l *list) update(st *state, now time.Time) {
	if !l.stale {
		return
	}
	was := l.selection()
	l.rows = newRowBuilder(l, st, now, was.runID).build()
	l.columns = layOut(l.rows, st, l.width)
	l.stale = false
	fallback := was.runID
	for l.selected != "" {
		l.cursor = slices.IndexFunc(l.rows, func(r row) bool { return r.key() == l.selected })
		if l.cursor >= 0 {
			return
		}
		run := st.runs[fallback]
		l.selected, fallback = st.standIn(&run).ID, run.ParentID
	}
	l.cursor = slices.IndexFunc(l.rows, row.isSelectable)
}

// move moves the selection by some rows, and stops at either end.
func (l *list) move(by int) {
	at := l.cursor
	step := max(min(by, 1), -1)
	if l.selected == "" {
		at = -1
		by = max(by, 1)
		step = 1
	}
	for i := at + step; by != 0 && i >= 0 && i < len(l.rows); i += step {
		if l.rows[i].isSelectable() {
			l.selectRow(i)
			by -= step
		}
	}
}

// fold opens or closes the selected row. Closing one that has nothing to close goes to its parent.
func (l *list) fold(open bool) {
	r := l.selection()
	isOpen := l.cursor+1 < len(l.rows) && l.rows[l.cursor+1].depth > r.depth
	if open || isOpen {
		l.folds[r.key()] = open
		l.stale = true
		return
	}
	for i := l.cursor - 1; i >= 0 && r.depth > 0; i-- {
		if l.rows[i].depth < r.depth {
			l.selectRow(i)
			return
		}
	}
}

// firstVisible returns the first row in view, moved as little as will show the selection.
func (l *list) firstVisible(height int) int {
	if l.selected == "" {
		return 0
	}
	last := l.cursor
	for last+1 < len(l.rows) && l.rows[last+1].kind == detailRow {
		last++
	}
	top := max(min(l.top, l.cursor-1), min(l.cursor, last-height+2))
	return max(min(top, len(l.rows)-height), 0)
}
