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
	case len(d.list.rows) > 0 || d.world.link == connecting:
		return d.list.rows
	case d.list.search != "" || d.list.filter != showAll:
		hint = []string{"Nothing matches. Esc clears the search, and f changes what is shown."}
	case d.world.index.Total > 0:
		hint = []string{view.Indexing(d.world.index)}
	default:
		hint = []string{
			"No agent has run here yet.", "",
			view.Key("n", "starts a task, and so does:"), view.Cyan.Paint(`  covey run "review auth" "review billing"`), "",
			"Claude Code, OpenCode and Codex sessions appear by themselves.",
		}
	}
	rows := []row{{}}
	for _, line := range hint {
		rows = append(rows, row{text: " " + line})
	}
	return rows
}

func (d *dashboard) listLines(width, height int) (lines []string) {
	rows, top := d.listOrHint(), d.list.window(height)
	for i := top; i < min(len(rows), top+height); i++ {
		line := view.Cut(d.rowLine(rows[i], width-1), width-1)
		lines = append(lines, marked(line, d.list.selected != "" && i == d.list.at, width))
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
		return d.askLine(r, width)
	case teamRow:
		team, _ := d.world.team(r.teamID) // the rows were built from it
		left := view.Sign(team.Status) + " " + d.age(team.StartedAt) + " " + view.Join(view.Bold.Line(team.Name), view.Progress(team.Tasks)) + folded(r)
		return spread(left, figures(team.Usage), width)
	case runRow:
		return d.runLine(r, width)
	}
	switch {
	case len(d.list.rows) == 0:
		return r.text
	case r.text == "NEEDS YOU":
		return view.Loud.Paint(r.text)
	}
	return view.Bold.Paint(r.text)
}

func (d *dashboard) age(since time.Time) string {
	return view.Faint.Paint(fmt.Sprintf("%3s", view.Cut(text.Age(d.now().Sub(since)), 4)))
}

func cell(s string, width int) string { return view.Pad(view.Cut(s, width), width) + " " }

// figures is a row's tokens and cost, the latter to the cent so that the column lines up.
func figures(u model.Usage) string {
	const cent = model.Dollar / 100
	if spent := u.Spent(); spent > 0 {
		u.CostUSD, u.EstimatedCostUSD = max((spent+cent/2)/cent, 1)*cent, 0
	}
	return view.Faint.Paint(fmt.Sprintf("%5s", text.Compact(u.Counted()))) + fmt.Sprintf(" %7s", text.Cost(u))
}

func folded(r row) string {
	if r.hidden == 0 {
		return ""
	}
	return view.Faint.Paint(fmt.Sprintf(" +%d", r.hidden))
}

// askLine gives the command or the question all the room that it needs, and the run what is left.
func (d *dashboard) askLine(r row, width int) string {
	ask, _ := d.world.askOf(r) // the rows were built from it
	run := d.world.runs[r.runID]
	what := cmp.Or(ask.Tool, string(ask.Kind))
	if ask.Kind != model.AskPermission {
		what = string(ask.Kind)
	}
	line := view.Sign(model.StatusBlocked) + " " + d.age(ask.CreatedAt) + " " + cell(view.Project(run), projectWidth(width)) +
		view.Faint.Line(what) + " " + view.Loud.Line(ask.Summary)
	return view.Join(line, view.Faint.Line(cmp.Or(run.Handle, run.Name())))
}

// branch draws the lines that lead to a row, for its nearest few levels.
func branch(r row) string {
	const mostLevels = 6
	var lines strings.Builder
	for level := max(r.depth-mostLevels, 0) + 1; level <= r.depth; level++ {
		goesOn := r.siblingsBelow&(1<<level) != 0
		switch {
		case level == r.depth && goesOn:
			lines.WriteString("├ ")
		case level == r.depth:
			lines.WriteString("└ ")
		case goesOn:
			lines.WriteString("│ ")
		default:
			lines.WriteString("  ")
		}
	}
	return view.Faint.Paint(lines.String())
}

func projectWidth(width int) int { return min(8+max(width-70, 0)/5, 16) }

func (d *dashboard) runLine(r row, width int) string {
	run, known := d.world.runs[r.runID]
	if !known {
		return view.Sign(model.StatusPending) + "       " + view.Bold.Line(r.text)
	}
	since, idWidth := run.CreatedAt, 4
	if run.EndedAt != nil {
		since = *run.EndedAt
	}
	if width >= 96 {
		idWidth = 8
	}
	project := view.Project(run)
	if r.depth > 0 && run.Project == d.world.runs[run.ParentID].Project {
		project = ""
	}
	harness := cmp.Or(run.Harness, string(run.Role)) // a workflow has none
	lead := view.Sign(run.Status) + " " + d.age(since) + " " + view.Faint.Paint(cell(view.Plain.Line(harness), 8)+run.ID[:min(len(run.ID), idWidth)]) +
		" " + cell(project, projectWidth(width)) + branch(r)

	name, doing, right := view.Title(run), view.Doing(run), figures(run.TreeUsage)
	if team, ok := d.world.team(r.teamID); ok {
		i := slices.IndexFunc(team.Members, func(m model.Member) bool { return m.Name == r.text })
		name, right = view.Bold.Line(r.text), figures(team.Members[i].Usage)
		for _, task := range team.Tasks {
			if task.ID == team.Members[i].Task && run.Status != model.StatusBlocked {
				doing = view.Plain.Line(task.Subject)
			}
		}
	}
	room := width - view.Width(lead) - view.Width(right) - view.Width(folded(r)) - 1
	if doing != "" && !run.Status.Ended() {
		name = view.Cut(name, max(room/2, room-view.Width(doing)-3, 1))
	}
	return spread(lead+view.Cut(view.Join(name, doing), max(room, 1))+folded(r), right, width)
}
