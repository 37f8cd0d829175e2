package tui

import (
	"slices"
	"strings"
	"time"

	"covey/internal/model"
)

// recently is how long an ended subagent stays under its live session without being unfolded.
const recently = 10 * time.Minute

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

type builder struct {
	*list
	world    *world
	now      time.Time
	keep     string
	children map[string][]*model.Run
	// inTeam holds the runs that a team shows.
	inTeam map[string]bool
	out    []row
}

func newBuilder(l *list, w *world, now time.Time, keep string) *builder {
	b := &builder{list: l, world: w, now: now, keep: keep, children: map[string][]*model.Run{}, inTeam: map[string]bool{}}
	runs := w.ordered(keep)
	for i := range runs {
		parent := runs[i].ParentID
		if _, known := w.runs[parent]; !known {
			parent = ""
		}
		b.children[parent] = append(b.children[parent], &runs[i])
	}
	for _, team := range w.teams {
		for _, member := range team.Members {
			b.inTeam[member.RunID] = true
		}
		if batch := w.runs[w.runs[team.Lead].ParentID]; batch.Role == model.RoleBatch && len(b.children[batch.ID]) == 1 {
			b.inTeam[batch.ID] = true
		}
	}
	return b
}

func (b *builder) build() []row {
	b.section("NEEDS YOU", func() {
		for _, ask := range b.world.asks {
			if run := b.world.runs[ask.RunID]; b.matches(&run) || b.finds(ask.Summary) {
				b.out = append(b.out, row{kind: askRow, runID: ask.RunID, askID: ask.ID})
			}
		}
	})
	b.section("TEAMS", func() {
		for _, team := range b.world.teams {
			b.addTeam(team)
		}
	})
	for _, ended := range []bool{false, true} {
		b.section(map[bool]string{false: "SESSIONS", true: "HISTORY"}[ended], func() {
			for _, root := range b.children[""] {
				if root.Status.Ended() == ended && !b.inTeam[root.ID] && b.passes(root.Status) {
					b.addRun(root, row{})
				}
			}
		})
	}
	return b.out
}

// section adds some rows under a heading, unless there are none.
func (b *builder) section(heading string, add func()) {
	before := len(b.out)
	if before > 0 {
		b.out = append(b.out, row{})
	}
	b.out = append(b.out, row{text: heading})
	empty := len(b.out)
	if add(); len(b.out) == empty {
		b.out = b.out[:before]
	}
}

func (b *builder) passes(status model.Status) bool {
	return b.filter == showAll || status == model.StatusBlocked || b.filter == showLive && !status.Ended()
}

func (b *builder) finds(texts ...string) bool {
	return b.search == "" || strings.Contains(strings.ToLower(strings.Join(texts, "\n")), strings.ToLower(b.search))
}

func (b *builder) matches(run *model.Run) bool {
	return b.finds(run.ID, run.SessionID, run.Title, run.Handle, run.Agent, run.Harness, run.Project, run.Activity, run.Reason)
}

func (b *builder) addTeam(team model.Team) {
	if !b.passes(team.Status) {
		return
	}
	start, head := len(b.out), row{kind: teamRow, teamID: team.ID, runID: team.Lead}
	b.out = append(b.out, head)
	if open, set := b.folds[head.key()]; set && !open && b.search == "" {
		b.out[start].hidden = len(team.Members)
		return
	}
	for _, member := range team.Members {
		place := row{kind: runRow, teamID: team.ID, text: member.Name, depth: 1}
		if run, known := b.world.runs[member.RunID]; known {
			b.addRun(&run, place)
		} else if b.finds(member.Name) {
			b.out = append(b.out, place)
		}
	}
	if len(b.out) == start+1 && !b.finds(team.Name, team.Goal) {
		b.out = b.out[:start]
	}
}

// addRun adds a run and its descendants, as far as they are unfolded or match the search.
func (b *builder) addRun(run *model.Run, place row) {
	if only := b.children[run.ID]; run.Role == model.RoleBatch && len(only) == 1 && !b.inTeam[only[0].ID] {
		run = only[0] // a batch of one says nothing that its worker does not
	}
	place.kind, place.runID = runRow, run.ID
	start := len(b.out)
	b.out = append(b.out, place)
	open, set := b.folds[run.ID]
	for _, child := range b.children[run.ID] {
		isCurrent := !child.Status.Ended() || run.IsGroup() || b.now.Sub(child.UpdatedAt) < recently
		switch {
		case b.inTeam[child.ID]:
		case b.search != "" || open || !set && (!run.Status.Ended() && isCurrent || b.world.isUnder(b.keep, child.ID)):
			b.addRun(child, row{depth: place.depth + 1})
		default:
			b.out[start].hidden++
		}
	}
	if len(b.out) == start+1 && !b.matches(run) {
		b.out = b.out[:start]
	}
}
