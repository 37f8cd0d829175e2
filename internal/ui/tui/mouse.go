package tui

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"covey/internal/ui/view"
)

// doubleClickTime is the longest that the second half of a double click takes to come.
const doubleClickTime = 500 * time.Millisecond

// clickLine is what a line of the body shows, and from when it takes a click.
type clickLine struct {
	key     string
	readyAt time.Time
}

// trackLines notes which lines a message has changed. What the user has scrolled there takes a click at once.
func (d *dashboard) trackLines(cause tea.Msg) {
	readyAt := d.now().Add(doubleClickTime)
	switch cause.(type) {
	case tea.KeyPressMsg, tea.MouseWheelMsg, tea.WindowSizeMsg:
		readyAt = time.Time{}
	}
	if len(d.lines) != d.bodyHeight() {
		d.lines = make([]clickLine, d.bodyHeight())
	}
	_, height := d.listSize()
	top := d.list.firstVisible(height)
	for i := range d.lines {
		var key string
		if len(d.traces) > 0 {
			key = "trace " + d.traces[len(d.traces)-1].id
		} else if at := top + i; i < height && at < len(d.list.rows) {
			key = d.list.rows[d.list.ownerOf(at)].key()
		}
		if key != d.lines[i].key {
			d.lines[i] = clickLine{key, readyAt}
		}
	}
}

func (d *dashboard) handleWheel(mouse tea.Mouse) {
	if d.prompt == nil && (d.form == nil || !d.form.Typing()) {
		d.move(map[tea.MouseButton]int{tea.MouseWheelUp: -1, tea.MouseWheelDown: 1}[mouse.Button])
	}
}

// handleClick selects a line. A click on the selected one is like Enter.
func (d *dashboard) handleClick(mouse tea.Mouse) tea.Cmd {
	line := mouse.Y - bodyTop
	if mouse.Button != tea.MouseLeft || d.prompt != nil || d.help != nil || d.sheet != nil || line < 0 || line >= len(d.lines) {
		return nil
	}
	if d.now().Before(d.lines[line].readyAt) {
		d.showNotice(view.Yellow.Paint("That line has just changed. Look at it, then click again."))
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
	at = l.ownerOf(at)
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
