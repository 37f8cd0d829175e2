package tui

import (
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"covey/internal/model"
	"covey/internal/text"
	"covey/internal/ui/view"
)

const (
	// twoColumnWidth is the width from which the panel is beside the list, and not under it.
	twoColumnWidth = 116
	// bodyTop is the line on which the list or a trace starts.
	bodyTop = 2
)

func (d *dashboard) View() tea.View {
	v := tea.NewView(d.frame())
	v.AltScreen = true
	v.MouseMode = tea.MouseModeCellMotion
	return v
}

func (d *dashboard) bodyHeight() int { return max(d.height-bodyTop-1, 1) }

func (d *dashboard) frame() string {
	if d.width == 0 {
		return ""
	}
	var body []string
	switch {
	case d.help != nil:
		body = d.help.lines(d.width, d.bodyHeight())
	case d.sheet != nil:
		body = d.sheet.lines(d.width, d.bodyHeight())
	case len(d.traces) > 0:
		body = d.traces[len(d.traces)-1].lines(d.width, d.bodyHeight(), d.state.hosts, d.now())
	default:
		body = d.overview()
	}
	lines := append([]string{d.header(), d.quotaRule()}, fitHeight(body, d.bodyHeight())...)
	lines = append(lines, d.footer())
	for i, line := range lines {
		lines[i] = view.Cut(line, d.width)
	}
	return strings.Join(lines, "\n")
}

func (d *dashboard) listWidth() int {
	if d.width >= twoColumnWidth {
		return min(d.width*64/100, 140)
	}
	return d.width
}

// listSize is the room of the list. In one column, the panel takes what it needs from below it.
func (d *dashboard) listSize() (width, height int) {
	const minPanelHeight = 8
	height = d.bodyHeight()
	switch {
	case !d.list.selection().isSelectable():
		return d.width, height
	case d.width >= twoColumnWidth, height < 2*minPanelHeight && d.form == nil:
		return d.listWidth(), height
	}
	return d.width, min(height-max(height*2/5, min(minPanelHeight, height-2)), len(d.list.rows))
}

func (d *dashboard) overview() []string {
	width, height := d.listSize()
	lines := fitHeight(d.listLines(width, height), height)
	if width == d.width {
		if room := d.bodyHeight() - height - 1; room > 0 {
			lines = append(lines, horizontalRule(width))
			for _, line := range d.panel(width-2, room) {
				lines = append(lines, " "+line)
			}
		}
		return lines
	}
	for i, line := range fitHeight(d.panel(d.width-width-4, height), height) {
		lines[i] = view.Pad(lines[i], width) + view.Faint.Paint(" │ ") + line
	}
	return lines
}

// withSelection puts a line after a margin, in which the selected one has its mark.
func withSelection(line string, selected bool, width int) string {
	if selected {
		return "▌" + view.Reverse.Paint(view.Pad(ansi.Strip(line), width-1))
	}
	return " " + line
}

func horizontalRule(width int) string { return view.Faint.Paint(strings.Repeat("─", width)) }

// fitHeight cuts or pads lines to a height.
func fitHeight(lines []string, height int) []string {
	return append(lines, make([]string, max(height-len(lines), 0))...)[:max(height, 0)]
}

// justify puts one text at the left of a line and another at its right. The left one is cut to fit.
func justify(left, right string, width int) string {
	room := max(width-view.Width(right)-1, 1)
	return view.Pad(view.Cut(left, room), room) + " " + right
}

func (d *dashboard) header() string {
	st := &d.state
	mark := " "
	if d.isBusy() {
		mark = view.Spinner(d.now())
	}
	name := " " + mark + " " + view.Bold.Paint("covey") + "  "
	switch st.connection {
	case connecting:
		return name
	case disconnected:
		return name + view.Red.Paint("✗ The daemon is gone, so this is out of date. Reconnecting…")
	}
	blocked := fmt.Sprintf("%d blocked", len(st.asks))
	if len(st.asks) > 0 {
		blocked = view.Alert.Paint("! " + blocked)
	}
	sessions := max(st.liveTrees.Total()-len(st.teams), 0)
	today := view.Bold.Paint(text.TotalCost(st.today)) + " today "
	if st.index.Total > 0 {
		today = fmt.Sprintf("reading history %d%% ", 100*st.index.Done/st.index.Total)
	}
	var toLand string
	if st.toLand > 0 {
		toLand = view.Green.Paint(fmt.Sprintf("%d to land", st.toLand))
	}
	counts := []string{
		text.Plural(len(st.teams), "team"), text.Plural(sessions, "session"), blocked, view.UnreadCount(len(st.unread)), toLand, view.AlertCount(st.alerts),
		st.hosts.Summary(d.now()), view.Pace(st.pace.Total),
	}
	// What the list shows anyway makes room for the pace, and that for what waits.
	for _, i := range []int{0, 1, len(counts) - 1} {
		if view.Width(name+view.Join(counts...)+today) >= d.width {
			counts[i] = ""
		}
	}
	return justify(name+view.Join(counts...), today, d.width)
}

func (d *dashboard) footer() string {
	switch {
	case d.prompt != nil:
		return d.prompt.line(d.width)
	case d.help != nil:
		return " " + view.Key("esc", view.Faint.Paint("back")) + "  " + view.Key("j/k", view.Faint.Paint("scroll"))
	case d.now().Before(d.noticeUntil):
		return " " + d.notice
	}
	keys := d.keyHints()
	last := view.Key("?", view.Faint.Paint("help")) + " "
	line := ""
	for i := 0; i < len(keys); i += 2 {
		if next := line + " " + view.Key(keys[i], view.Faint.Line(keys[i+1])) + " "; view.Width(next+last) < d.width {
			line = next
		}
	}
	return justify(line, last, d.width)
}

func isCancellable(run model.Run) bool {
	isAtRest := run.IsWatched() && run.Status == model.StatusIdle
	return run.ID != "" && !isAtRest && !run.Status.Ended()
}
