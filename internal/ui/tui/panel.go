package tui

import (
	"cmp"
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
	runID string
	// run is set only if the state lacks it.
	run            model.Run
	steps          []model.Step
	stale, loading bool
}

func (d *dashboard) loadPreview() tea.Cmd {
	id := d.list.selection().runID
	if d.preview.runID != id {
		d.preview = &preview{runID: id, stale: true}
	}
	p := d.preview
	if id == "" || !p.stale || p.loading || d.state.connection != connected || d.state.hosts.IsStale(d.run(id).Host) {
		return nil
	}
	p.stale = false
	_, isKnown := d.state.runs[id]
	return loadOnce(d, &p.loading, func(ctx context.Context) (fresh preview, err error) {
		fresh.steps, err = d.options.Client.LatestSteps(ctx, id, previewSteps)
		if err != nil || isKnown {
			return fresh, err
		}
		detail, err := d.options.Client.Run(ctx, id)
		fresh.run = detail.Run
		return fresh, err
	}, func(fresh preview) {
		p.run = fresh.run
		p.steps = slices.DeleteFunc(fresh.steps, func(s model.Step) bool { return s.Kind == model.StepCall })
	})
}

// panel shows more of the selection, in lines that fit.
func (d *dashboard) panel(width, height int) (lines []string) {
	r := d.list.selection()
	team, isTeam := d.state.team(r.teamID)
	switch run := d.run(r.runID); {
	case r.kind == hitRow:
		lines = append(hitLines(*r.hit, width), "")
		if isLoaded := !run.CreatedAt.IsZero(); isLoaded {
			lines = append(lines, d.runPanel(run, width, max(height-len(lines), 0))...)
		}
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
	run := d.state.askingRun(ask)
	kind := view.Alert.Line(view.AskKind(ask))
	lines := []string{view.Join(kind, text.Age(d.now().Sub(ask.CreatedAt)), d.state.hosts.On(run), d.list.columns.folderName(run.Project), view.Title(run))}
	lines = append(lines, d.staleLines(run, width)...)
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
	lines := []string{view.Join(view.Faint.Paint(model.ShortID(id)), view.Bold.Line(name), text.Age(d.now().Sub(since)), d.state.hosts.On(model.Run{Host: team.Host}))}
	lines = append(lines, d.staleLines(model.Run{Host: team.Host}, width)...)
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

// runPanel says where a run stands, and gives all the room that is left to its output.
func (d *dashboard) runPanel(run model.Run, width, height int) []string {
	now := d.now()
	listed := d.state.listedFor(run)
	lines := []string{
		view.Join(view.Faint.Paint(model.ShortID(run.ID)), view.Title(run)),
		view.Join(view.Status(run.Status), d.state.hosts.On(run), view.Elapsed(run, d.state.hosts.AsOf(run, now)), view.Activity(run)),
	}
	lines = append(lines, d.staleLines(run, width)...)
	hasRoomForFigures := height > compactHeight || !isAtRest(run) // or else the reply needs it
	if pace := view.Pace(d.state.pace.Runs[run.ID]); pace != "" && hasRoomForFigures {
		lines = append(lines, pace)
	}
	lines = slices.Concat(lines, view.Queued(run, width), view.AlertText(run, now, width))
	if hint := view.ResumeHint(listed); hint != "" {
		lines = append(lines, view.Wrap(hint, width)...)
	}
	if height > compactHeight {
		lines = slices.Concat(lines,
			flow(width, view.Plain.Line(run.Agent), view.Plain.Line(run.Harness), view.Plain.Line(run.Model)),
			flow(width, d.list.columns.folderName(run.Project), view.Cyan.Line(checkoutBranch(run)), view.Plain.Line(run.Pane.Target)),
			flow(width, text.Cost(run.TreeUsage), text.TokenCount(run.TreeUsage), view.Calls(run.TreeUsage)))
		if context := contextLine(run, now); context != "" {
			lines = append(lines, wrapStyled(context, width)...)
		}
	}
	lines = append(lines, workLines(run, width, height/3)...)
	if run.BestOf > 0 {
		lines = append(lines, d.comparison(run, width)...)
	}
	if hasRoomForFigures {
		lines = append(lines, d.gauges(run, width)...)
		lines = append(lines, d.guard.lines(now, width)...)
	}
	if height > compactHeight {
		lines = append(lines, "")
	}
	return append(lines, d.output(run, width, max(height-len(lines), 0))...)
}

func isAtRest(run model.Run) bool { return run.Status == model.StatusIdle || run.Status.Ended() }

// checkoutBranch is a run's branch, unless that is its worktree's, which workLines shows.
func checkoutBranch(run model.Run) string {
	if run.Worktree != nil {
		return ""
	}
	return run.Branch
}

func contextLine(run model.Run, now time.Time) string {
	if fill := view.Context(run.Context, now); fill != "" {
		return view.Faint.Paint("context ") + fill
	}
	return ""
}

// flow joins parts on as few lines as hold each of them whole.
func flow(width int, parts ...string) (lines []string) {
	for _, part := range parts {
		if last := len(lines) - 1; last >= 0 && view.Width(view.Join(lines[last], part)) <= width {
			lines[last] = view.Join(lines[last], part)
		} else if part != "" {
			lines = append(lines, part)
		}
	}
	return lines
}

// gauges has those of a batch of one too, which holds the limits of the whole tree.
func (d *dashboard) gauges(run model.Run, width int) []string {
	if batch := d.state.listedFor(run); batch.ID != run.ID {
		run.Limits.MaxTotalTokens = cmp.Or(run.Limits.MaxTotalTokens, batch.Limits.MaxTotalTokens)
		run.Limits.MaxCost = cmp.Or(run.Limits.MaxCost, batch.Limits.MaxCost)
	}
	return gauges(run, width, d.state.hosts.AsOf(run, d.now()))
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
