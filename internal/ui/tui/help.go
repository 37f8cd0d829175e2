package tui

import (
	"slices"
	"strings"

	"covey/internal/model"
	"covey/internal/ui/view"
)

// keyHints returns those that apply, each followed by what it does, the most useful first.
func (d *dashboard) keyHints() (keys []string) {
	if d.sheet != nil {
		return slices.Concat([]string{"esc", "back"}, d.sheet.content.keyHints(), []string{"j/k", "scroll", "q", "quit"})
	}
	add := func(applies bool, key, does string) {
		if applies {
			keys = append(keys, key, does)
		}
	}
	run := d.targetRun()
	isTracing := len(d.traces) > 0
	add(d.list.filter != showAll && !isTracing, "f", "showing "+d.list.filter.String())
	add(d.list.search != "" && !isTracing, "esc", "clear /"+d.list.search)
	add(d.state.connection == disconnected, "r", "start the daemon")
	add(d.form != nil && !isTracing, "1-9", "answer")
	add(isTracing, "esc", "back")
	add(true, "j/k", "move")
	add(isTracing, "enter", "expand")
	add(isTracing, "t", "timeline")
	add(isTracing, "c", "model calls")
	add(run.ID != "" && !isTracing, "enter", "trace")
	add(d.state.children.hasWorktree(&run), "d", "diff")
	keys = append(keys, d.landKeyHints(run)...)
	add(run.SessionID != "" || run.Pane.ID != "", "o", "open")
	add(run.IsWorker() || run.ID != "" && run.IsWatched() && run.HasProcess() || d.selectedOwnTeam().ID != "", "m", "message")
	add(isCancellable(run), "x", "cancel")
	add(isGuardable(run), "s", "guard")
	add(run.ID == "", "r", "statistics range")
	add(true, "n", "new")
	add(!isTracing, "/", "search")
	add(d.list.filter == showAll && !isTracing, "f", "filter")
	add(run.ID == "", "p", "prices")
	add(run.ID == "", "R", "rules")
	return append(keys, "q", "quit")
}

func helpLines() []string {
	var rows [][]string
	for _, entry := range [][2]string{
		{"j k ↓ ↑", "Move; g and G go to the ends, PgUp and PgDn by a page"},
		{"h l ← →", "Fold and unfold"},
		{"enter", "Open the trace; there, expand a step or enter a sub-task"},
		{"t c", "In a trace: the timeline; the model calls"},
		{"d L F", "Show the diff; land the work; let the worker fix a refused landing"},
		{"o", "Jump to the pane or session"},
		{"1-9 t a", "Answer the ask in the panel; t types an answer, and a allows the like"},
		{"m", "Message a worker, a team or a live session"},
		{"n", "Start a task in this directory; Tab picks the agent"},
		{"s S", "Set a session's guard, where Tab picks the limit; turn it off or on"},
		{"x", "Cancel a worker, a batch, a workflow or a team, or end a session's turn"},
		{"/ f", "Search; show what is blocked, live, to land, or all"},
		{"r", "Change the range of the statistics"},
		{"p R", "Show the prices, where u updates them; the rules that answer asks"},
		{"esc", "Go back, clear the search, or select nothing"},
		{"mouse", "Click to select, again for the trace; scroll to move"},
		{"q", "Quit; all runs go on"},
	} {
		rows = append(rows, []string{" " + view.Bold.Paint(entry[0]), entry[1]})
	}
	var legend []string
	for _, status := range model.Statuses {
		legend = append(legend, view.Status(status))
	}
	return append(view.Table([]view.Column{{}, {}}, rows, 0), "", " "+strings.Join(legend, " "),
		view.Faint.Paint(" A row's tokens and cost include its descendants'. Tokens leave out cache reads."),
		view.Faint.Paint(` A cost with ~ is estimated; one with + is a lower bound. ▲ marks an alert.`),
		view.Faint.Paint(" A check with ! is one that the work itself changes."))
}
