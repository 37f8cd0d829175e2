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
	run := d.targetRun()
	add := func(applies bool, key, does string) {
		if applies && d.whyNotOnCopy(key, run) == "" {
			keys = append(keys, key, does)
		}
	}
	isTracing := len(d.traces) > 0
	add(d.list.filter != showAll && !isTracing, "f", "showing "+d.list.filter.String())
	add(d.list.host != "" && !isTracing, "H", "showing "+d.list.host)
	add(d.list.search != "" && !isTracing, "esc", "clear /"+d.list.search)
	add(d.state.connection == disconnected, "r", "start the daemon")
	add(d.form != nil && !isTracing && !d.state.hosts.IsStale(d.form.Ask.Host), "1-9", "answer")
	add(isTracing, "esc", "back")
	add(isTracing, "enter", "expand")
	add(run.ID != "" && !isTracing, "enter", "trace")
	add(len(d.state.asks)+len(d.state.unread) > 0, "tab", "next")
	add(d.selectedOwnTeam().ID != "" || run.IsWorker() || isGuardable(run), "m", "reply")
	add(isCancellable(run), "x", "stop")
	add(d.state.children.hasWorktree(&run), "d", "diff")
	keys = append(keys, d.landKeyHints(run)...)
	add(!isTracing && d.list.search == "", "/", "search")
	add(d.list.host == "" && !isTracing && d.state.hostFilters() != nil, "H", "host")
	add(d.state.isUnread(run.ID), "u", "read")
	add(run.HasProcess() && (run.SessionID != "" || run.Pane.ID != ""), "o", "open")
	add(!run.HasProcess() && run.SessionID != "", "O", "resume")
	add(isTracing, "t", "timeline")
	add(isTracing, "c", "model calls")
	add(isTracing, "/", "search")
	add(run.ID != "", "i", "details")
	add(true, "n", "new")
	add(isGuardable(run), "s", "guard")
	add(d.list.filter == showAll && !isTracing, "f", "filter")
	add(d.state.connection == connected && !isTracing, "r", "statistics")
	add(true, "Q", "quota")
	add(true, "j/k", "move")
	add(run.ID == "", "p", "prices")
	add(run.ID == "", "R", "rules")
	return append(keys, "q", "quit")
}

// help is the sheet of all keys and signs.
type help struct {
	withoutKeys
	hasHosts bool
}

func (h help) lines(width int) (lines []string) {
	const keyWidth = 9
	for _, entry := range [][2]string{
		{"j k ↓ ↑", "Move; g and G go to the ends, PgUp and PgDn by a page"},
		{"h l ← →", "Fold and unfold"},
		{"tab", "Go to the next ask or unread run"},
		{"enter i", "Open the trace; show the details, with the dearest turns"},
		{"enter t c", "In a trace: expand a step or a sub-task; timeline; model calls"},
		{"1-9 t a", "Answer the ask in the panel; type an answer; allow the like"},
		{"m", "Reply to a worker, a team or a live session"},
		{"x", "Stop a worker, a batch, a workflow, a team or a session's turn"},
		{"d L F", "Show the diff; land the work; let the worker fix a refused landing"},
		{"o O", "Jump to the pane or session; resume a session that has ended"},
		{"u U", "Mark the run as read; mark all"},
		{"/", "Search the list, and all that any session has said or done"},
		{"f", "Show what is blocked, live, to land, or all"},
		{"H", "Show the runs of one host after another, or of all"},
		{"n", "Start a task in this directory; Tab picks the agent"},
		{"s S", "Set a session's guard, where Tab picks the limit; turn it off or on"},
		{"Q r", "Show the quota; the statistics, where r changes the range"},
		{"p R", "Show the prices, where u updates them; the rules that answer asks"},
		{"esc", "Go back, clear the search, or return to the first row"},
		{"mouse", "Click to select, again for the trace; scroll to move"},
		{"q", "Quit; all runs go on"},
	} {
		key := entry[0]
		if key == "H" && !h.hasHosts {
			continue
		}
		for _, line := range view.Wrap(entry[1], max(width-keyWidth-1, 10)) {
			lines, key = append(lines, cell(view.Bold.Paint(key), keyWidth)+line), ""
		}
	}
	var legend []string
	for _, status := range model.Statuses {
		legend = append(legend, view.Status(status))
	}
	return slices.Concat(lines, []string{""}, wrapStyled(strings.Join(legend, " "), width), view.Faint.Wrap(signs, width))
}

const signs = `A row starts with its status, and how long it has had that. ◆ marks a run that is unread, and ▲ an alert.
It ends with how full its context is, with ↓ after a compaction, and with its tokens and cost. Those include its descendants', and tokens leave out cache reads.
A cost with ~ is estimated; one with + is a lower bound. A check with ! is one that the work itself changes.`
