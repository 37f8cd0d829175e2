package tui

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"covey/internal/model"
	"covey/internal/text"
	"covey/internal/ui/view"
)

const (
	// traceHeaderHeight is the number of lines above a trace's steps.
	traceHeaderHeight = 3
	stepIndent        = "           "
)

// trace is one run, on the whole screen.
type trace struct {
	id             string
	run            model.RunDetail
	steps          []model.Step
	board          []model.Task
	stale, loading bool
	// hit is where the cursor goes once the steps have come.
	hit *model.SearchHit

	// expanded holds the whole text of the steps that are open.
	expanded            map[string]model.StepText
	timeline, showCalls bool

	entries   []traceEntry
	wrapWidth int // the width that the entries are wrapped to, or 0 if they are out of date
	cursor    int
}

// traceEntry is a line of a trace: a step, a line of its text, a sub-task or a heading.
type traceEntry struct {
	step  *model.Step
	child *model.Run
	text  string
}

// openTrace shows a run: at the step of a hit, unless that is nil.
func (d *dashboard) openTrace(id string, hit *model.SearchHit) tea.Cmd {
	if id == "" {
		return nil
	}
	d.traces = append(d.traces, &trace{id: id, run: model.RunDetail{Run: d.run(id)}, hit: hit, stale: true, expanded: map[string]model.StepText{}})
	return d.markRead(id)
}

// isAffectedBy reports whether an event may concern the trace's run, its children or its board.
func (t *trace) isAffectedBy(event model.Event) bool {
	if run := event.Run; run != nil {
		return run.ID == t.id || run.ParentID == t.id
	}
	return event.Team != "" && t.run.TeamLead() != "" || event.Hosts != nil && t.run.IsRemote()
}

func (d *dashboard) loadTrace() tea.Cmd {
	if len(d.traces) == 0 {
		return nil
	}
	t := d.traces[len(d.traces)-1]
	t.build(d.width)
	if !t.stale || t.loading || d.state.connection != connected {
		return nil
	}
	t.stale = false
	hit, hosts, knownSteps := t.hit, d.state.hosts, t.steps
	return loadOnce(d, &t.loading, func(ctx context.Context) (fresh trace, err error) {
		fresh.run, err = d.options.Client.Run(ctx, t.id)
		if err != nil {
			return fresh, err
		}
		fresh.board, _ = d.options.Client.Board(ctx, fresh.run) // the trace stands without it
		if hosts.IsStale(fresh.run.Host) {                      // the copy has all but the steps
			fresh.steps = knownSteps
			return fresh, nil
		}
		fresh.steps, err = d.options.Client.Steps(ctx, t.id, false)
		if err == nil && hit != nil {
			whole, _ := d.options.Client.StepText(ctx, t.id, hit.StepID) // without it, the step shows its preview
			fresh.expanded = map[string]model.StepText{hit.StepID: whole}
		}
		return fresh, err
	}, func(fresh trace) {
		follows := t.cursor >= len(t.entries)-1 && !fresh.run.Status.Ended()
		t.run = fresh.run
		t.steps, t.board = fresh.steps, fresh.board
		maps.Copy(t.expanded, fresh.expanded)
		t.wrapWidth, t.hit = 0, nil
		t.build(d.width)
		if hit != nil {
			t.moveToHit(*hit, (d.bodyHeight()-traceHeaderHeight)/2)
		} else if follows {
			t.move(len(t.entries))
		}
	})
}

func (t *trace) build(width int) {
	if t.wrapWidth == width {
		return
	}
	t.entries = nil
	t.wrapWidth = width
	linked := map[string]bool{}
	for i := range t.steps {
		step := &t.steps[i]
		if t.timeline || step.Kind == model.StepCall && !t.showCalls {
			continue
		}
		t.entries = append(t.entries, traceEntry{step: step})
		if fullText, open := t.expanded[step.ID]; open {
			full := *step
			full.Text = fullText
			for _, line := range view.StepText(full, max(width-len(stepIndent)-2, 10)) {
				t.entries = append(t.entries, traceEntry{step: step, text: stepIndent + line})
			}
		}
		for n := range t.run.Children {
			if child := &t.run.Children[n]; child.ParentStepID == step.ID {
				t.entries = append(t.entries, traceEntry{child: child})
				linked[child.ID] = true
			}
		}
	}
	for n := range t.run.Children {
		if child := &t.run.Children[n]; !linked[child.ID] {
			t.entries = append(t.entries, traceEntry{child: child})
		}
	}
	if len(t.board) > 0 && !t.timeline {
		t.entries = append(t.entries, traceEntry{}, traceEntry{text: view.Bold.Paint("Board")})
		t.addLines(view.Board(t.board, max(width-2, 10)))
	}
	if !t.timeline {
		t.addLines(view.Queued(t.run.Run, max(width-2, 10)))
	}
	if t.run.Result != "" && t.run.Status.Ended() && !t.timeline {
		t.entries = append(t.entries, traceEntry{}, traceEntry{text: view.Bold.Paint("Result")})
		t.addLines(view.Wrap(t.run.Result, max(width-2, 10)))
	}
	if work := workLines(t.run.Run, max(width-2, 10), sheetOutputLines); len(work) > 0 && !t.timeline {
		t.entries = append(t.entries, traceEntry{})
		t.addLines(work)
	}
	t.move(0)
}

func (t *trace) addLines(lines []string) {
	for _, line := range lines {
		t.entries = append(t.entries, traceEntry{text: line})
	}
}

func (t *trace) move(by int) { t.cursor = max(min(t.cursor+by, len(t.entries)-1), 0) }

// moveToHit puts the cursor on a hit's step or, if the match is more than so many lines into that, on the match.
func (t *trace) moveToHit(hit model.SearchHit, linesInView int) {
	isOfHit := func(e traceEntry) bool { return e.step != nil && e.step.ID == hit.StepID }
	t.cursor = max(slices.IndexFunc(t.entries, isOfHit), 0)
	match := slices.IndexFunc(hit.SnippetParts, func(part model.SnippetPart) bool { return part.Match })
	if match < 0 {
		return
	}
	at := slices.IndexFunc(t.entries, func(e traceEntry) bool { return isOfHit(e) && strings.Contains(e.text, hit.SnippetParts[match].Text) })
	if at-t.cursor >= linesInView {
		t.cursor = at
	}
}

// firstVisible is the first entry in view: the cursor is kept near the middle.
func (t *trace) firstVisible(height int) int {
	return max(min(t.cursor-height/2, len(t.entries)-height), 0)
}

// activateEntry goes into the sub-task under the cursor, or opens or closes its step.
func (d *dashboard) activateEntry(t *trace) tea.Cmd {
	if len(t.entries) == 0 {
		return nil
	}
	e := t.entries[t.cursor]
	if e.child != nil {
		return d.openTrace(e.child.ID, nil)
	}
	if e.step == nil {
		return nil
	}
	id := e.step.ID
	if _, open := t.expanded[id]; open {
		delete(t.expanded, id)
		t.cursor = slices.IndexFunc(t.entries, func(other traceEntry) bool { return other.step == e.step })
		t.wrapWidth = 0
		return nil
	}
	request := func(ctx context.Context) (model.StepText, error) { return d.options.Client.StepText(ctx, t.id, id) }
	return load(d, request, func(fullText model.StepText) {
		t.expanded[id], t.wrapWidth = fullText, 0
	})
}

func (t *trace) lines(width, height int, hosts view.Hosts, now time.Time) []string {
	now = hosts.AsOf(t.run.Run, now)
	run := t.run
	path := view.Breadcrumb(t.run)
	if over := view.Width(path) + 1 - width; over > 0 { // cut the ancestors, and not the run's own name
		own := view.Width(view.Breadcrumb(model.RunDetail{Run: run.Run}))
		if cut := min(over+1, view.Width(path)-own); cut > 0 {
			path = ansi.TruncateLeft(path, cut, "…")
		}
	}
	lines := []string{
		" " + path,
		" " + view.Join(view.Status(run.Status), hosts.On(run.Run), view.Elapsed(run.Run, now), text.Tokens(run.TreeUsage)+" tokens",
			text.Cost(run.TreeUsage), view.Plain.Line(run.Model), view.Activity(run.Run)),
		" " + view.Join(contextLine(run.Run, now), view.ResumeHint(run.Run)),
	}
	height -= traceHeaderHeight
	switch {
	case len(t.entries) > 0 || t.loading || t.stale:
	case t.timeline:
		lines = append(lines, view.Faint.Paint(" This run has no sub-tasks to put on a timeline."))
	case hosts.IsStale(t.run.Host):
		lines = append(lines, view.Faint.Line(" The steps show once "+t.run.Host+" is back."))
	default:
		lines = append(lines, view.Faint.Paint(" This run has no steps yet."))
	}
	for i := t.firstVisible(height); i < min(len(t.entries), t.firstVisible(height)+height); i++ {
		line := view.Cut(t.entryLine(t.entries[i], width-1, now), width-1)
		lines = append(lines, withSelection(line, i == t.cursor, width))
	}
	return lines
}

func (t *trace) entryLine(e traceEntry, width int, now time.Time) string {
	switch {
	case e.child != nil && t.timeline:
		return t.timelineBar(*e.child, width, now)
	case e.child != nil:
		child := *e.child
		name := stepIndent[2:] + view.Faint.Paint("└ ") + view.Icon(child.Status) + " " + view.Join(view.Title(child), view.Activity(child))
		return justify(name, view.Elapsed(child, now)+" "+usageCells(child.TreeUsage), width)
	case e.text == "" && e.step != nil:
		return view.Step(*e.step)
	}
	return e.text
}

// timelineBar draws a child's life within that of all the children.
func (t *trace) timelineBar(child model.Run, width int, now time.Time) string {
	lifetime := func(run model.Run) (from, to time.Time) {
		return *cmp.Or(run.StartedAt, run.EndedAt, &now), *cmp.Or(run.EndedAt, &now)
	}
	first, last := lifetime(child)
	for _, sibling := range t.run.Children {
		from, to := lifetime(sibling)
		if from.Before(first) {
			first = from
		}
		if to.After(last) {
			last = to
		}
	}
	nameWidth := width / 4
	room := max(width-nameWidth-28, 4)
	place := func(at time.Time) int {
		return int(float64(room-1) * float64(at.Sub(first)) / float64(max(last.Sub(first), 1)))
	}
	from, to := lifetime(child)
	bar := strings.Repeat(" ", place(from)) + lifeline(child, from, to, max(place(to)-place(from), 0)+1)
	left := view.Icon(child.Status) + " " + cell(view.Title(child), nameWidth) + bar
	return justify(left, view.Elapsed(child, now)+" "+usageCells(child.TreeUsage), width)
}

// lifeline draws a run's life in some cells: work as ━, waiting as ╌ and rest as ·.
func lifeline(run model.Run, from, to time.Time, cells int) string {
	if len(run.Clock.Spans) == 0 {
		return view.StyleOf(run.Status).Paint(strings.Repeat("━", cells))
	}
	looks := map[model.SpanState]string{
		model.SpanWork: view.StyleOf(run.Status).Paint("━"), model.SpanWaiting: view.Yellow.Paint("╌"), model.SpanRest: view.Faint.Paint("·"),
	}
	var line strings.Builder
	step := max(to.Sub(from)/time.Duration(cells), time.Millisecond)
	for range cells {
		line.WriteString(looks[run.Clock.StateDuring(from, from.Add(step))])
		from = from.Add(step)
	}
	return line.String()
}
