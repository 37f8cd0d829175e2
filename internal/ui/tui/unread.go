package tui

import (
	"context"
	"slices"

	tea "charm.land/bubbletea/v2"

	"covey/internal/model"
	"covey/internal/text"
	"covey/internal/ui/view"
)

// detailIndent puts a detail past its row's status.
const detailIndent = "      "

// addUnread adds the unread runs with their last lines: the more runs there are, the fewer lines each has.
func (b *rowBuilder) addUnread() {
	const linesInAll, linesEach = 6, 3
	count := min(max(linesInAll/max(len(b.state.unread), 1), 1), linesEach)
	room := max(b.list.width-len(detailIndent)-2, 1)
	for _, root := range b.state.unread {
		run := b.state.standIn(root)
		if !b.passesFilter(root.Status) || !b.list.showsHost(root.Host) || !b.runMatches(run) {
			continue
		}
		b.rows = append(b.rows, row{kind: unreadRow, runID: run.ID})
		lines := text.LastLines(b.children.lastToReply(run).Result, count, count*room)
		var wrapped []string
		for _, line := range lines {
			wrapped = append(wrapped, view.Wrap(line, room)...)
		}
		for _, line := range wrapped[max(len(wrapped)-count, 0):] {
			b.rows = append(b.rows, row{kind: detailRow, text: detailIndent + view.Faint.Paint("│ ") + line})
		}
	}
}

// lastToReply is a run itself or, for a group without a result, the worker with one that has ended last.
func (c children) lastToReply(run *model.Run) *model.Run {
	if run.Result != "" || !run.IsGroup() {
		return run
	}
	last := run
	for _, child := range c[run.ID] {
		if next := c.lastToReply(child); next.Result != "" && (last == run || statusSince(*next).After(statusSince(*last))) {
			last = next
		}
	}
	return last
}

// unreadIn returns the unread runs of a tree: its root, and a session's batches and workflows.
func (c children) unreadIn(root *model.Run) (unread []*model.Run) {
	if root.Unread {
		unread = append(unread, root)
	}
	for _, child := range c[root.ID] {
		if child.Unread && child.IsGroup() {
			unread = append(unread, child)
		}
	}
	return unread
}

// isUnread reports whether a look at a run clears a mark. One at a subagent does not count for its session.
func (st *state) isUnread(id string) bool {
	root := st.runs[st.rootOf(id)]
	return slices.ContainsFunc(st.children.unreadIn(&root), func(marked *model.Run) bool {
		return id == root.ID || !marked.IsWatched() && st.isUnder(id, marked.ID)
	})
}

// markRead notes a look at a run. The mark goes with the event that follows.
func (d *dashboard) markRead(id string) tea.Cmd {
	if !d.state.isUnread(id) {
		return nil
	}
	return load(d, func(ctx context.Context) (bool, error) { return true, d.options.Client.MarkRead(ctx, id) }, func(bool) {})
}

// handleReadKey also moves on from an unread row, so that the selection does not follow the run down the list.
func (d *dashboard) handleReadKey() tea.Cmd {
	id := d.targetRun().ID
	if !d.state.isUnread(id) {
		d.showNotice("Only a run with ◆ is unread.")
		return nil
	}
	if l := &d.list; l.selected != "" && l.selection().kind == unreadRow && len(d.traces) == 0 {
		d.move(1)
	}
	return d.markRead(id)
}

func (d *dashboard) promptReadAll() {
	if len(d.state.unread) == 0 {
		d.showNotice("Nothing is unread.")
		return
	}
	d.prompt = &prompt{label: "Mark " + text.Plural(len(d.state.unread), "run") + " as read?", submit: func(string) tea.Cmd {
		return load(d, d.options.Client.MarkAllRead, func(model.MarkedRead) {})
	}}
}

// selectNextWaiting goes round the asks and the unread runs, out of any trace, search or filter.
func (d *dashboard) selectNextWaiting() tea.Cmd {
	if len(d.state.asks)+len(d.state.unread) == 0 {
		d.showNotice("Nothing waits for you.")
		return nil
	}
	l := &d.list
	l.search, l.filter, l.host, l.stale = "", showAll, "", true
	l.update(&d.state, d.now())
	after := l.cursor + 1
	if len(d.traces) > 0 && l.selected == "" { // the first row has not been in view
		after = 0
	}
	if i := slices.IndexFunc(l.rows[after:], row.isWaiting); i >= 0 {
		l.selectRow(after + i)
	} else {
		l.selectRow(slices.IndexFunc(l.rows, row.isWaiting))
	}
	return d.closeTraces()
}

// closeTraces goes back to the list. The turn of the run on screen may have ended while it was.
func (d *dashboard) closeTraces() tea.Cmd {
	if len(d.traces) == 0 {
		return nil
	}
	id := d.targetRun().ID
	d.traces = nil
	return d.markRead(id)
}
