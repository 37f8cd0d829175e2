package tui

import (
	tea "charm.land/bubbletea/v2"
)

func (d *dashboard) handleWheel(mouse tea.Mouse) {
	if d.prompt == nil && (d.form == nil || !d.form.Typing()) {
		d.move(map[tea.MouseButton]int{tea.MouseWheelUp: -1, tea.MouseWheelDown: 1}[mouse.Button])
	}
}

// handleClick selects a line. A click on the selected one is like Enter.
func (d *dashboard) handleClick(mouse tea.Mouse) tea.Cmd {
	line := mouse.Y - bodyTop
	if mouse.Button != tea.MouseLeft || d.prompt != nil || d.help != nil || d.sheet != nil || line < 0 {
		return nil
	}
	if len(d.traces) > 0 {
		t := d.traces[len(d.traces)-1]
		switch at := t.firstVisible(d.bodyHeight()-traceHeaderHeight) + line - traceHeaderHeight; {
		case line == 0:
			return d.handleTraceKey("esc", t)
		case line >= traceHeaderHeight && at == t.cursor:
			return d.activateEntry(t)
		case line >= traceHeaderHeight && at < len(t.entries):
			t.cursor = at
		}
		return nil
	}
	l := &d.list
	width, height := d.listSize()
	at := l.firstVisible(height) + line
	if mouse.X >= width || line >= height || at >= len(l.rows) {
		return nil
	}
	for l.rows[at].kind == detailRow {
		at--
	}
	switch {
	case l.rows[at].kind == headingRow:
	case l.rows[at].key() == l.selected:
		return d.handleListKey("enter")
	default:
		l.top = l.firstVisible(height)
		l.selectRow(at)
	}
	return nil
}
