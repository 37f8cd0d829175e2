package tui

import (
	"slices"
	"strings"
	"time"

	"covey/internal/model"
)

// recently is how long an ended subagent stays under its live session without being unfolded.
const recently = 10 * time.Minute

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
	markSiblings(b.out)
	return b.out
}

func markSiblings(rows []row) {
	var below uint64
	for i, r := range slices.Backward(rows) {
		own := uint64(1) << r.depth
		rows[i].siblingsBelow, below = below, below&(own-1)|own
	}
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
