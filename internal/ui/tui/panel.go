package tui

import (
	"context"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"covey/internal/model"
	"covey/internal/text"
	"covey/internal/ui/view"
)

const (
	previewSteps = 150
	// compactHeight is the height up to which a panel leaves out blank lines and details.
	compactHeight = 12
)

// preview is the end of the selected run's trace.
type preview struct {
	runID          string
	steps          []model.Step
	stale, loading bool
}

func (d *dashboard) loadPreview() tea.Cmd {
	id := d.list.selection().runID
	if d.preview.runID != id {
		d.preview = &preview{runID: id, stale: true}
	}
	p := d.preview
	if id == "" || !p.stale || p.loading || d.state.connection != connected {
		return nil
	}
	p.stale = false
	request := func(ctx context.Context) ([]model.Step, error) {
		return d.options.Client.LatestSteps(ctx, id, previewSteps)
	}
	return loadOnce(d, &p.loading, request, func(steps []model.Step) {
		p.steps = slices.DeleteFunc(steps, func(s model.Step) bool { return s.Kind == model.StepCall })
	})
}

// panel shows more of the selection, in lines that fit.
func (d *dashboard) panel(width, height int) (lines []string) {
	r := d.list.selection()
	team, isTeam := d.state.team(r.teamID)
	switch run := d.state.runs[r.runID]; {
	case r.kind == headingRow:
		lines = d.stats.lines(width, height)
	case d.form != nil:
		lines = d.askPanel(width, height)
	case isTeam:
		lines = d.teamPanel(team, r.text, width, height)
	default:
		lines = d.runPanel(run, width, height)
	}
	lines = lines[:min(len(lines), height)]
	for i, line := range lines {
		lines[i] = view.Cut(line, width)
	}
	return lines
}

func (d *dashboard) askPanel(width, height int) []string {
	ask := d.form.Ask
	run := d.state.runs[ask.RunID]
	kind := view.Alert.Line(view.AskKind(ask))
	lines := []string{view.Join(kind, text.Age(d.now().Sub(ask.CreatedAt)), view.Project(run), view.Title(run))}
	if height > compactHeight {
		lines = append(lines, "")
	}
	body, keys := d.form.View(width, height-len(lines))
	return slices.Concat(lines, body, keys)
}

func (d *dashboard) teamPanel(team model.Team, member string, width, height int) []string {
	id := team.ID
	name := team.Name
	since := team.StartedAt
	messages := team.Messages
	if member != "" {
		run := d.state.runs[d.list.selection().runID]
		id = run.ID
		name = name + "/" + member
		messages = slices.DeleteFunc(slices.Clone(messages), func(m model.Message) bool { return m.From != member && m.To != member && m.To != "" })
	}
	lines := []string{view.Join(view.Faint.Paint(model.ShortID(id)), view.Bold.Line(name), text.Age(d.now().Sub(since)))}
	lines = append(lines, view.AlertText(d.state.runs[team.Lead], d.now(), width)...)
	lines = append(section(lines, view.Bold.Paint("Board  ")+view.BoardSummary(team.Tasks), height), view.Board(team.Tasks, width)...)
	if len(messages) == 0 || len(lines)+3 > height {
		return lines
	}
	lines = section(lines, view.Bold.Paint("Messages"), height)
	var latest []string
	for _, m := range slices.Backward(messages) {
		const maxLines = 5
		message := view.Message(m, width)
		message = message[:min(len(message), maxLines)]
		if len(lines)+len(latest)+len(message) > height && len(latest) > 0 {
			break
		}
		latest = append(message, latest...)
	}
	return append(lines, latest...)
}

// section adds a heading, after a blank line if there is room for those.
func section(lines []string, heading string, height int) []string {
	if height > compactHeight && len(lines) > 0 {
		lines = append(lines, "")
	}
	return append(lines, heading)
}

func (d *dashboard) runPanel(run model.Run, width, height int) []string {
	now := d.now()
	lines := []string{
		view.Join(view.Faint.Paint(model.ShortID(run.ID)), view.Title(run)),
		view.Join(view.Status(run.Status), view.Elapsed(run, now), view.Activity(run)),
	}
	if pace := view.Pace(d.state.pace.Runs[run.ID]); pace != "" {
		lines = append(lines, pace)
	}
	lines = append(lines, view.AlertText(run, now, width)...)
	if hint := view.ResumeHint(run); hint != "" {
		lines = append(lines, view.Wrap(hint, width)...)
	}
	if height > compactHeight {
		lines = append(lines,
			view.Join(view.Plain.Line(run.Agent), view.Plain.Line(run.Harness), view.Plain.Line(run.Model), view.Plain.Line(run.Pane.Target)),
			view.Join(text.Cost(run.TreeUsage), text.Plural(run.TreeUsage.Counted(), "token"), text.Plural(run.TreeUsage.Calls, "call")))
	}
	lines = append(lines, workLines(run, width, height/3)...)
	if run.BestOf > 0 {
		lines = append(lines, d.comparison(run, width)...)
	}
	lines = append(lines, gauges(run, width, now)...)
	lines = append(lines, d.guard.lines(now, width)...)

	var activity []string
	for _, step := range d.preview.steps[max(len(d.preview.steps)-height, 0):] {
		activity = append(activity, view.Step(step))
	}
	if run.Role == model.RoleBatch && run.BestOf == 0 {
		for _, r := range d.list.rows {
			if child := d.state.runs[r.runID]; r.kind == runRow && child.ParentID == run.ID && len(activity) < height {
				activity = append(activity, view.Icon(child.Status)+" "+view.Join(view.Title(child), workMark(child), view.Faint.Line(child.Result)))
			}
		}
	}
	var reply []string
	if run.Result != "" && height > compactHeight {
		reply = view.Wrap(text.Head(run.Result, width*height), width)
		replyHeight := max(height/3, height-len(lines)-len(activity)-3)
		reply = append([]string{"", view.Bold.Paint("Latest reply")}, reply[:min(len(reply), replyHeight)]...)
	}
	if height > compactHeight {
		lines = append(lines, "")
	}
	room := max(height-len(lines)-len(reply), 0)
	return slices.Concat(lines, activity[max(len(activity)-room, 0):], reply)
}

// gauges shows how much of each of its limits a run has used.
func gauges(run model.Run, width int, now time.Time) (lines []string) {
	add := func(name string, used, limit int64, label string) {
		if limit > 0 {
			lines = append(lines, view.Gauge(view.Pad(name, len("tokens")), float64(used)/float64(limit), label, width))
		}
	}
	limits := run.Limits
	tree := run.TreeUsage
	if run.IsWorker() {
		add("tokens", run.Usage.Counted(), limits.MaxTokens, view.Tokens(run.Usage, limits.MaxTokens))
		elapsed := run.Clock.Read(now)
		add("time", int64(elapsed), int64(limits.Timeout), text.Duration(elapsed)+view.Faint.Paint("/"+limits.Timeout.String()))
	}
	add("tokens", tree.Counted(), limits.MaxTotalTokens, view.Tokens(tree, limits.MaxTotalTokens))
	add("cost", int64(tree.Spent()), int64(limits.MaxCost), text.Cost(tree)+view.Faint.Paint("/"+text.Dollars(limits.MaxCost)))
	return lines
}
