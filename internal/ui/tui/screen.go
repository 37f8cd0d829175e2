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
	// twoColumns is the width from which the panel is beside the list, and not under it.
	twoColumns = 116
	// bodyTop is the line on which the list or a trace starts.
	bodyTop = 2
)

func (d *dashboard) View() tea.View {
	v := tea.NewView(d.frame())
	v.AltScreen, v.MouseMode = true, tea.MouseModeCellMotion
	return v
}

func (d *dashboard) bodyHeight() int { return max(d.height-bodyTop-1, 1) }

func (d *dashboard) frame() string {
	if d.width == 0 {
		return ""
	}
	var body []string
	switch {
	case d.help:
		body = helpLines()
	case d.prices != nil:
		body = d.prices.lines(d.width, d.bodyHeight())
	case len(d.traces) > 0:
		body = d.traces[len(d.traces)-1].lines(d.width, d.bodyHeight(), d.now())
	default:
		body = d.overview()
	}
	lines := append([]string{d.header(), rule(d.width)}, fill(body, d.bodyHeight())...)
	lines = append(lines, d.footer())
	for i, line := range lines {
		lines[i] = view.Cut(line, d.width)
	}
	return strings.Join(lines, "\n")
}

// listSize is the room of the list. In one column, the panel takes what it needs from below it.
func (d *dashboard) listSize() (width, height int) {
	const leastPanel = 8
	height = d.bodyHeight()
	switch {
	case d.width >= twoColumns:
		return min(d.width*62/100, 130), height
	case height < 2*leastPanel && d.form == nil:
		return d.width, height
	case d.list.selected != "":
		return d.width, min(height-max(height*2/5, min(leastPanel, height-2)), len(d.list.rows)+1)
	case height-len(d.listOrHint()) > leastPanel:
		return d.width, len(d.listOrHint()) + 1
	case d.stats.askedFor:
		return d.width, height / 3
	}
	return d.width, height
}

func (d *dashboard) overview() []string {
	width, height := d.listSize()
	lines := fill(d.listLines(width, height), height)
	if width == d.width {
		if room := d.bodyHeight() - height - 1; room > 0 {
			lines = append(lines, rule(width))
			for _, line := range d.panel(width-2, room) {
				lines = append(lines, " "+line)
			}
		}
		return lines
	}
	for i, line := range fill(d.panel(d.width-width-4, height), height) {
		lines[i] = view.Pad(lines[i], width) + view.Faint.Paint(" │ ") + line
	}
	return lines
}

// marked puts a line after a margin, in which the selected one has its mark.
func marked(line string, selected bool, width int) string {
	if selected {
		return "▌" + view.Reverse.Paint(view.Pad(ansi.Strip(line), width-1))
	}
	return " " + line
}

func rule(width int) string { return view.Faint.Paint(strings.Repeat("─", width)) }

// fill cuts or pads lines to a height.
func fill(lines []string, height int) []string {
	return append(lines, make([]string, max(height-len(lines), 0))...)[:max(height, 0)]
}

// spread puts one text at the left of a line and another at its right. The left one gives way.
func spread(left, right string, width int) string {
	room := max(width-view.Width(right)-1, 1)
	return view.Pad(view.Cut(left, room), room) + " " + right
}

func (d *dashboard) header() string {
	w, mark := &d.world, " "
	if w.isBusy() {
		mark = view.Spinner(d.now())
	}
	name := " " + mark + " " + view.Bold.Paint("covey") + "  "
	switch w.link {
	case connecting:
		return name
	case lost:
		return name + view.Red.Paint("✗ The daemon is gone, so this is out of date. Reconnecting…")
	}
	blocked := fmt.Sprintf("%d blocked", len(w.asks))
	if len(w.asks) > 0 {
		blocked = view.Loud.Paint("! " + blocked)
	}
	sessions := max(w.trees.Total()-len(w.teams), 0)
	counts := view.Join(text.Plural(len(w.teams), "team"), text.Plural(sessions, "session"), blocked)
	today := view.Bold.Paint(text.TotalCost(w.today)) + " today "
	if w.index.Total > 0 {
		today = fmt.Sprintf("reading history %d%% ", 100*w.index.Done/w.index.Total)
	}
	return spread(name+counts, today, d.width)
}

func (d *dashboard) footer() string {
	switch {
	case d.prompt != nil:
		return d.prompt.line(d.width)
	case d.help:
		return " " + view.Key("esc", view.Faint.Paint("back"))
	case d.now().Before(d.noticeUntil):
		return " " + d.notice
	}
	keys, last := d.keys(), view.Key("?", view.Faint.Paint("help"))+" "
	line := ""
	for i := 0; i < len(keys); i += 2 {
		if next := line + " " + view.Key(keys[i], view.Faint.Line(keys[i+1])) + " "; view.Width(next+last) < d.width {
			line = next
		}
	}
	return spread(line, last, d.width)
}

// keys returns those that apply, each followed by what it does, the most useful first.
func (d *dashboard) keys() (keys []string) {
	if d.prices != nil {
		return []string{"esc", "back", "u", "update prices", "j/k", "scroll", "q", "quit"}
	}
	add := func(applies bool, key, does string) {
		if applies {
			keys = append(keys, key, does)
		}
	}
	run, isTracing := d.subject(), len(d.traces) > 0
	add(d.list.filter != showAll && !isTracing, "f", "showing "+d.list.filter.String())
	add(d.list.search != "" && !isTracing, "esc", "clear /"+d.list.search)
	add(d.world.link == lost, "r", "start the daemon")
	add(d.form != nil && !isTracing, "1-9", "answer")
	add(isTracing, "esc", "back")
	add(true, "j/k", "move")
	add(isTracing, "enter", "expand")
	add(isTracing, "t", "timeline")
	add(isTracing, "c", "model calls")
	add(run.ID != "" && !isTracing, "enter", "trace")
	add(run.SessionID != "" || run.Pane.ID != "", "o", "open")
	add(run.IsWorker() || d.ownTeam().ID != "", "m", "message")
	add(isCancellable(run), "x", "cancel")
	add(run.ID == "", "r", "statistics range")
	add(true, "n", "new")
	add(!isTracing, "/", "search")
	add(d.list.filter == showAll && !isTracing, "f", "filter")
	add(run.ID == "", "p", "prices")
	return append(keys, "q", "quit")
}

func isCancellable(run model.Run) bool {
	return run.ID != "" && !run.IsWatched() && !run.Status.Ended()
}

func helpLines() []string {
	var rows [][]string
	for _, entry := range [][2]string{
		{"j k ↓ ↑", "Move; g and G go to the ends, PgUp and PgDn by a page"},
		{"h l ← →", "Fold and unfold"},
		{"enter", "Open the trace; there, expand a step or enter a sub-task"},
		{"t c", "In a trace: the timeline; the model calls"},
		{"o", "Jump to the pane or session"},
		{"1-9 t", "Answer the ask in the panel; t types an answer"},
		{"m", "Message a worker or a team"},
		{"n", "Start a task in this directory; Tab picks the agent"},
		{"x", "Cancel a worker, a batch, a workflow or a team"},
		{"/", "Search"},
		{"f", "Show blocked, live or all"},
		{"r", "Change the range of the statistics"},
		{"p", "Show the prices of the models in use; there, u updates them"},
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
		view.Faint.Paint(` A cost with ~ is estimated; one with + is a lower bound.`))
}
