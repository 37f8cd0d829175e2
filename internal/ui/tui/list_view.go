package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"covey/internal/model"
	"covey/internal/text"
	"covey/internal/ui/view"
)

// listOrHint returns the rows or, without any, what to do about that.
func (d *dashboard) listOrHint() []row {
	var hint []string
	switch {
	case len(d.list.rows) > 0 || d.state.connection == connecting:
		return d.list.rows
	case d.list.host != "":
		hint = []string{view.Plain.Line("Nothing of " + d.list.host + " matches. H changes the host.")}
	case d.list.search != "" || d.list.filter != showAll:
		hint = []string{"Nothing matches. Esc clears the search, and f changes what is shown."}
	case d.state.index.Total > 0:
		hint = []string{view.Indexing(d.state.index)}
	default:
		hint = []string{
			"No agent has run here yet.", "",
			view.Key("n", "starts a task, and so does:"), view.Cyan.Paint(`  covey run "review auth" "review billing"`), "",
			"Your coding agents' sessions appear by themselves.",
		}
	}
	rows := []row{{}}
	for _, line := range hint {
		rows = append(rows, row{text: " " + line})
	}
	return rows
}

func (d *dashboard) listLines(width, height int) (lines []string) {
	rows := d.listOrHint()
	top := d.list.firstVisible(height)
	for i := top; i < min(len(rows), top+height); i++ {
		line := view.Cut(d.rowLine(rows[i], width-1), width-1)
		if d.list.selected == "" && i == d.list.cursor {
			lines = append(lines, "›"+line) // keys act on it, but it is no pick of the user's
		} else {
			lines = append(lines, withSelection(line, i == d.list.cursor, width))
		}
	}
	if top > 0 && height > 2 {
		lines[0] = view.Faint.Paint(fmt.Sprintf("   … %d above", top+1))
	}
	if below := len(rows) - top - height; below > 0 && height > 2 {
		lines[height-1] = view.Faint.Paint(fmt.Sprintf("   … %d more", below+1))
	}
	return lines
}

func (d *dashboard) rowLine(r row, width int) string {
	switch r.kind {
	case askRow:
		return d.askLine(r)
	case teamRow:
		team, _ := d.state.team(r.teamID) // the rows were built from it
		title := view.Join(view.Bold.Line(team.Name), view.BoardSummary(team.Tasks))
		left := view.Icon(team.Status) + " " + d.age(team.StartedAt) + " " + d.list.columns.hostTag(model.Run{Host: team.Host}, d.state.hosts) +
			view.AlertMark(d.state.runs[team.Lead]) + title + foldedCount(r)
		return justify(left, d.list.columns.figures(model.Run{}, team.Usage), width)
	case runRow, unreadRow:
		return d.runLine(r, width)
	case hitRow:
		return d.hitLine(*r.hit)
	}
	if r.namesColumns {
		return justify(r.text, d.list.columns.figureNames(), width)
	}
	return r.text
}

// statusSince falls back on a run's start or end, which is all that an older daemon gives.
func statusSince(run model.Run) time.Time {
	if run.StatusSince.IsZero() {
		return *cmp.Or(run.EndedAt, &run.CreatedAt)
	}
	return run.StatusSince
}

func (d *dashboard) age(since time.Time) string { return ageCell(d.now().Sub(since)) }

func ageCell(age time.Duration) string {
	return view.Faint.Paint(fmt.Sprintf("%3s", view.Cut(text.Age(age), 4)))
}

// statusAge is how long a run is known to have had its status.
func (d *dashboard) statusAge(run model.Run) time.Duration {
	return d.state.hosts.AsOf(run, d.now()).Sub(statusSince(run))
}

func foldedCount(r row) string {
	if r.hidden == 0 {
		return ""
	}
	return view.Faint.Paint(fmt.Sprintf(" +%d", r.hidden))
}

// askLine gives the command or the question all the room that it needs, and the run what is left.
func (d *dashboard) askLine(r row) string {
	ask, _ := d.state.askFor(r) // the rows were built from it
	run := d.state.askingRun(ask)
	what := string(ask.Kind)
	if ask.Kind == model.AskPermission {
		what = cmp.Or(ask.Tool, what)
	}
	line := view.Icon(model.StatusBlocked) + " " + d.age(ask.CreatedAt) + " " + d.list.columns.hostTag(run, d.state.hosts) +
		d.list.columns.folder(run.Project) + d.list.columns.pane(run) + view.Faint.Line(what) + " " + view.Alert.Line(ask.Headline())
	return view.Join(line, view.Faint.Line(cmp.Or(run.Handle, run.Name())))
}

// treePrefix draws the lines that lead to a row, for its nearest few levels.
func treePrefix(r row) string {
	const maxLevels = 6
	var lines strings.Builder
	for level := max(r.depth-maxLevels, 0) + 1; level <= r.depth; level++ {
		hasLaterSibling := r.siblingsBelow&(1<<level) != 0
		switch {
		case level == r.depth && hasLaterSibling:
			lines.WriteString("├ ")
		case level == r.depth:
			lines.WriteString("└ ")
		case hasLaterSibling:
			lines.WriteString("│ ")
		default:
			lines.WriteString("  ")
		}
	}
	return view.Faint.Paint(lines.String())
}

// title is a run's title, after its number if it is a candidate of a best-of batch.
func (d *dashboard) title(run model.Run) string {
	if d.state.runs[run.ParentID].BestOf > 0 {
		return view.Bold.Paint(fmt.Sprintf("#%d ", run.Position)) + view.Title(run)
	}
	return view.Title(run)
}

func (d *dashboard) runLine(r row, width int) string {
	run, known := d.state.runs[r.runID]
	if !known {
		return view.Icon(model.StatusPending) + "       " + view.Bold.Line(r.text)
	}
	var parent model.Run
	if r.depth > 0 {
		parent = d.state.runs[run.ParentID]
	}
	columns := &d.list.columns
	prefix := view.Icon(run.Status) + " " + ageCell(d.statusAge(run)) + " " + columns.hostTag(run, d.state.hosts) +
		columns.identity(run) + columns.place(run, parent) + treePrefix(r) + view.UnreadMark(d.state.listedFor(run)) + view.AlertMark(run)

	name := d.title(run)
	activity := d.state.activity(run)
	right := columns.figures(run, run.TreeUsage)
	if team, ok := d.state.team(r.teamID); ok {
		i := slices.IndexFunc(team.Members, func(m model.Member) bool { return m.Name == r.text })
		name = view.Bold.Line(r.text)
		right = columns.figures(run, team.Members[i].Usage)
		for _, task := range team.Tasks {
			if task.ID == team.Members[i].Task && run.Status != model.StatusBlocked {
				activity = view.Plain.Line(task.Subject)
			}
		}
	}
	if run.IsLanding() {
		activity = "" // the panel has room for it
	}
	if mark := workMark(run); mark != "" {
		right = mark + " " + right
	}
	room := width - view.Width(prefix) - view.Width(right) - view.Width(foldedCount(r)) - 1
	activity = d.state.withRate(activity, run, room-min(view.Width(name), room/2)-3)
	if activity != "" && !run.Status.Ended() {
		name = view.Cut(name, max(room/2, room-view.Width(activity)-3, 1))
	}
	return justify(prefix+view.Cut(view.Join(name, activity), max(room, 1))+foldedCount(r), right, width)
}
