package tui

import (
	"cmp"
	"context"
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
	// traceHead is the number of lines above a trace's steps.
	traceHead = 3
	indent    = "           "
)

// trace is one run, on the whole screen.
type trace struct {
	id             string
	run            model.RunDetail
	steps          []model.Step
	stale, loading bool

	// expanded holds the whole text of the steps that are open.
	expanded           map[string]model.StepText
	timeline, withCall bool

	entries []entry
	builtAt int // the width that the entries are wrapped to, or 0 if they are out of date
	at      int
}

// entry is a line of a trace: a step, a line of its text, a sub-task or a heading.
type entry struct {
	step  *model.Step
	child *model.Run
	text  string
}

func (d *dashboard) openTrace(id string) {
	if id != "" {
		d.traces = append(d.traces, &trace{id: id, run: model.RunDetail{Run: d.world.runs[id]}, stale: true, expanded: map[string]model.StepText{}})
	}
}

func (d *dashboard) loadTrace() tea.Cmd {
	if len(d.traces) == 0 {
		return nil
	}
	t := d.traces[len(d.traces)-1]
	t.build(d.width)
	if !t.stale || t.loading || d.world.link != connected {
		return nil
	}
	t.stale = false
	return loadOnce(d, &t.loading, func(ctx context.Context) (fresh trace, err error) {
		if fresh.run, err = d.Client.Run(ctx, t.id); err == nil {
			fresh.steps, err = d.Client.Steps(ctx, t.id, false)
		}
		return fresh, err
	}, func(fresh trace) {
		follows := t.at >= len(t.entries)-1 && !fresh.run.Status.Ended()
		t.run, t.steps, t.builtAt = fresh.run, fresh.steps, 0
		if t.build(d.width); follows {
			t.move(len(t.entries))
		}
	})
}

func (t *trace) build(width int) {
	if t.builtAt == width {
		return
	}
	t.entries, t.builtAt = nil, width
	linked := map[string]bool{}
	for i := range t.steps {
		step := &t.steps[i]
		if t.timeline || step.Kind == model.StepCall && !t.withCall {
			continue
		}
		t.entries = append(t.entries, entry{step: step})
		if whole, open := t.expanded[step.ID]; open {
			full := *step
			full.Text = whole
			for _, line := range view.StepText(full, max(width-len(indent)-2, 10)) {
				t.entries = append(t.entries, entry{step: step, text: indent + line})
			}
		}
		for n := range t.run.Children {
			if child := &t.run.Children[n]; child.ParentStepID == step.ID {
				t.entries, linked[child.ID] = append(t.entries, entry{child: child}), true
			}
		}
	}
	for n := range t.run.Children {
		if child := &t.run.Children[n]; !linked[child.ID] {
			t.entries = append(t.entries, entry{child: child})
		}
	}
	if t.run.Result != "" && t.run.Status.Ended() && !t.timeline {
		t.entries = append(t.entries, entry{}, entry{text: view.Bold.Paint("Result")})
		for _, line := range view.Wrap(t.run.Result, max(width-2, 10)) {
			t.entries = append(t.entries, entry{text: line})
		}
	}
	if t.run.Worktree != nil && !t.timeline {
		t.entries = append(t.entries, entry{}, entry{text: view.Worktree(t.run.Run)})
	}
	t.move(0)
}

func (t *trace) move(by int) { t.at = max(min(t.at+by, len(t.entries)-1), 0) }

// top is the first entry in view: the cursor is kept near the middle.
func (t *trace) top(height int) int { return max(min(t.at-height/2, len(t.entries)-height), 0) }

// enter goes into the sub-task under the cursor, or opens or closes its step.
func (d *dashboard) enter(t *trace) tea.Cmd {
	if len(t.entries) == 0 {
		return nil
	}
	e := t.entries[t.at]
	if e.child != nil {
		d.openTrace(e.child.ID)
	}
	if e.step == nil {
		return nil
	}
	id := e.step.ID
	if _, open := t.expanded[id]; open {
		delete(t.expanded, id)
		t.at, t.builtAt = slices.IndexFunc(t.entries, func(other entry) bool { return other.step == e.step }), 0
		return nil
	}
	return load(d, func(ctx context.Context) (model.StepText, error) { return d.Client.StepText(ctx, t.id, id) }, func(whole model.StepText) {
		t.expanded[id], t.builtAt = whole, 0
	})
}

func (t *trace) lines(width, height int, now time.Time) []string {
	run, path := t.run, view.Breadcrumb(t.run)
	if over := view.Width(path) + 1 - width; over > 0 { // the ancestors give way to the run itself
		own := view.Width(view.Breadcrumb(model.RunDetail{Run: run.Run}))
		if cut := min(over+1, view.Width(path)-own); cut > 0 {
			path = ansi.TruncateLeft(path, cut, "…")
		}
	}
	lines := []string{
		" " + path,
		" " + view.Join(view.Status(run.Status), view.Elapsed(run.Run, now), text.Compact(run.TreeUsage.Counted())+" tokens", text.Cost(run.TreeUsage),
			view.Plain.Line(run.Model), view.Doing(run.Run)),
		" " + view.ResumeHint(run.Run),
	}
	height -= traceHead
	switch {
	case len(t.entries) > 0 || t.loading || t.stale:
	case t.timeline:
		lines = append(lines, view.Faint.Paint(" This run has no sub-tasks to put on a timeline."))
	default:
		lines = append(lines, view.Faint.Paint(" This run has no steps yet."))
	}
	for i := t.top(height); i < min(len(t.entries), t.top(height)+height); i++ {
		line := view.Cut(t.entryLine(t.entries[i], width-1, now), width-1)
		lines = append(lines, marked(line, i == t.at, width))
	}
	return lines
}

func (t *trace) entryLine(e entry, width int, now time.Time) string {
	switch {
	case e.child != nil && t.timeline:
		return t.bar(*e.child, width, now)
	case e.child != nil:
		child := *e.child
		name := indent[2:] + view.Faint.Paint("└ ") + view.Sign(child.Status) + " " + view.Join(view.Title(child), view.Doing(child))
		return spread(name, view.Elapsed(child, now)+" "+figures(child.TreeUsage), width)
	case e.text == "" && e.step != nil:
		return view.Step(*e.step)
	}
	return e.text
}

// bar draws a child's life within that of all the children.
func (t *trace) bar(child model.Run, width int, now time.Time) string {
	span := func(run model.Run) (from, to time.Time) {
		return *cmp.Or(run.StartedAt, run.EndedAt, &now), *cmp.Or(run.EndedAt, &now)
	}
	first, last := span(child)
	for _, sibling := range t.run.Children {
		from, to := span(sibling)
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
	from, to := span(child)
	bar := strings.Repeat(" ", place(from)) + view.StyleOf(child.Status).Paint(strings.Repeat("━", max(place(to)-place(from), 0)+1))
	return spread(view.Sign(child.Status)+" "+cell(view.Title(child), nameWidth)+bar, view.Elapsed(child, now)+" "+figures(child.TreeUsage), width)
}
