package tui

import (
	"slices"
	"strings"
	"time"

	"covey/internal/model"
	"covey/internal/ui/view"
)

// foldAfter is how long an ended subagent stays under its live session without being unfolded.
const foldAfter = 10 * time.Minute

// The headings of the sections.
const (
	asksHeading    = "NEEDS YOU"
	unreadHeading  = "YOUR TURN"
	teamsHeading   = "TEAMS"
	hitsHeading    = "SAID OR DONE"
	liveHeading    = "SESSIONS"
	toLandHeading  = "TO LAND"
	historyHeading = "HISTORY"
)

// rowBuilder turns the state into the list's rows, under the list's filter, search and folds.
type rowBuilder struct {
	list        *list
	state       *state
	now         time.Time
	selectedRun string
	children    children
	// inTeam holds the runs that a team shows.
	inTeam map[string]bool
	rows   []row
}

func newRowBuilder(l *list, st *state, now time.Time, keep string) *rowBuilder {
	st.arrange(keep)
	b := &rowBuilder{list: l, state: st, now: now, selectedRun: keep, children: st.children, inTeam: map[string]bool{}}
	for _, team := range st.teams {
		for _, member := range team.Members {
			b.inTeam[member.RunID] = true
		}
		if batch := st.runs[st.runs[team.Lead].ParentID]; batch.Role == model.RoleBatch && len(b.children[batch.ID]) == 1 {
			b.inTeam[batch.ID] = true
		}
	}
	return b
}

func (b *rowBuilder) build() []row {
	b.section(asksHeading, func() {
		for _, ask := range b.state.asks {
			if run := b.state.runs[ask.RunID]; b.list.showsHost(ask.Host) && (b.runMatches(&run) || b.searchMatches(ask.Summary)) {
				b.rows = append(b.rows, row{kind: askRow, runID: ask.RunID, askID: ask.ID})
			}
		}
	})
	b.section(unreadHeading, b.addUnread)
	b.section(teamsHeading, func() {
		for _, team := range b.state.teams {
			b.addTeam(team)
		}
	})
	for _, heading := range []string{liveHeading, toLandHeading, historyHeading} {
		b.section(heading, func() { b.addRoots(heading) })
	}
	b.section(hitsHeading, b.addHits)
	markLaterSiblings(b.rows)
	return b.rows
}

// addRoots adds the trees that belong under a heading.
func (b *rowBuilder) addRoots(heading string) {
	for _, root := range b.children[""] {
		passes := b.passesFilter(root.Status) || b.list.filter == showToLand && b.hasWorkToLand(root)
		if b.headingOf(root) == heading && !b.inTeam[root.ID] && passes && b.list.showsHost(root.Host) {
			b.addRun(root, row{})
		}
	}
}

func (b *rowBuilder) headingOf(root *model.Run) string {
	switch {
	case !root.Status.Ended():
		return liveHeading
	case b.hasWorkToLand(root):
		return toLandHeading
	}
	return historyHeading
}

func (b *rowBuilder) hasWorkToLand(run *model.Run) bool { return len(b.children.toLand(run)) > 0 }

// markLaterSiblings fills in each row's siblingsBelow.
func markLaterSiblings(rows []row) {
	var below uint64
	for i, r := range slices.Backward(rows) {
		own := uint64(1) << r.depth
		rows[i].siblingsBelow = below
		below = below&(own-1) | own
	}
}

// section adds some rows under a heading, unless there are none.
func (b *rowBuilder) section(heading string, add func()) {
	before := len(b.rows)
	if before > 0 {
		b.rows = append(b.rows, row{})
	}
	b.rows = append(b.rows, row{text: headingStyle(heading).Paint(heading), namesColumns: heading != asksHeading && heading != hitsHeading})
	empty := len(b.rows)
	add()
	if len(b.rows) == empty {
		b.rows = b.rows[:before]
	}
}

func headingStyle(heading string) view.Style {
	switch heading {
	case asksHeading:
		return view.Alert
	case unreadHeading:
		return view.Bold + ";" + view.Green
	}
	return view.Bold
}

func (b *rowBuilder) passesFilter(status model.Status) bool {
	filter := b.list.filter
	return filter == showAll || filter == showBlocked && status == model.StatusBlocked || filter == showLive && !status.Ended()
}

func (b *rowBuilder) searchMatches(texts ...string) bool {
	return b.list.search == "" || strings.Contains(strings.ToLower(strings.Join(texts, "\n")), strings.ToLower(b.list.search))
}

func (b *rowBuilder) runMatches(run *model.Run) bool {
	return b.searchMatches(run.ID, run.SessionID, run.Title, run.Handle, run.Agent, run.Harness, run.Host, run.Machine, run.Project, branchOf(run), run.Activity, run.Reason)
}

func (b *rowBuilder) addTeam(team model.Team) {
	if !b.passesFilter(team.Status) || !b.list.showsHost(team.Host) {
		return
	}
	start := len(b.rows)
	head := row{kind: teamRow, teamID: team.ID, runID: team.Lead}
	b.rows = append(b.rows, head)
	if open, set := b.list.folds[head.key()]; set && !open && b.list.search == "" {
		b.rows[start].hidden = len(team.Members)
		return
	}
	for _, member := range team.Members {
		place := row{kind: runRow, teamID: team.ID, text: member.Name, depth: 1}
		if run, known := b.state.runs[member.RunID]; known {
			b.addRun(&run, place)
		} else if b.searchMatches(member.Name) {
			b.rows = append(b.rows, place)
		}
	}
	if len(b.rows) == start+1 && !b.searchMatches(team.Name, team.Goal) {
		b.rows = b.rows[:start]
	}
}

// addRun adds a run and its descendants, as far as they are unfolded or match the search.
func (b *rowBuilder) addRun(run *model.Run, place row) {
	if worker := b.state.standIn(run); !b.inTeam[worker.ID] {
		run = worker
	}
	place.kind = runRow
	place.runID = run.ID
	start := len(b.rows)
	b.rows = append(b.rows, place)
	open, set := b.list.folds[run.ID]
	hasWork := run.Worktree == nil && b.hasWorkToLand(run)
	showsWork := func(child *model.Run) bool { return hasWork && (run.Role == model.RoleBatch || b.hasWorkToLand(child)) }
	for _, child := range b.children[run.ID] {
		isCurrent := !child.Status.Ended() || run.IsGroup() || b.now.Sub(child.UpdatedAt) < foldAfter
		showsByDefault := func() bool {
			return !run.Status.Ended() && isCurrent || b.state.isUnder(b.selectedRun, child.ID) || showsWork(child)
		}
		switch {
		case b.inTeam[child.ID]:
		case b.list.search != "" || open || !set && showsByDefault():
			b.addRun(child, row{depth: place.depth + 1})
		default:
			b.rows[start].hidden++
		}
	}
	if len(b.rows) == start+1 && !b.runMatches(run) {
		b.rows = b.rows[:start]
	}
}
