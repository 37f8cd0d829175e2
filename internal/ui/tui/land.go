package tui

import (
	"cmp"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"covey/internal/model"
	"covey/internal/text"
	"covey/internal/ui/view"
)

// landing is the sheet of a landing: its progress, and then its outcome. The landing goes on when the sheet is closed.
type landing struct {
	dashboard *dashboard
	runID     string
	// ownerIDs are the runs that are expected to land.
	ownerIDs []string
	target   string

	isOver bool
	report model.LandReport
	err    error
}

func isFixable(run *model.Run) bool {
	landing := lastLanding(*run)
	return landing != nil && landing.Fixable
}

// targetOf is the branch that a run's work was last meant for, or "" if it was started on a detached HEAD.
func targetOf(run *model.Run) string {
	if landing := lastLanding(*run); landing != nil && landing.Into != "" {
		return landing.Into
	}
	return run.Worktree.Target
}

func (d *dashboard) landKeyHints(run model.Run) (keys []string) {
	owners := d.state.children.landable(&run)
	switch {
	case d.landings[run.ID] != nil:
		return []string{"L", "show the landing"}
	case len(owners) == 0 || run.BestOf > 0 || d.whyNotOnCopy("L", run) != "":
		return nil
	case slices.ContainsFunc(owners, isFixable):
		keys = []string{"F", "fix and land"}
	}
	return append(keys, "L", "land")
}

// handleLandKey asks whether to land a run's work: as it is for L, and after a fix by its worker for F.
func (d *dashboard) handleLandKey(key string, run model.Run) {
	if key != "L" && key != "F" || run.ID == "" {
		return
	}
	if underWay := d.landings[run.ID]; underWay != nil {
		d.sheet = &sheet{content: underWay}
		return
	}
	owners := d.state.children.landable(&run)
	if reason := d.whyNotLand(run, owners); reason != "" {
		d.showNotice(reason)
		return
	}
	d.promptLanding(run.ID, owners, key == "F")
}

// promptLanding asks for a yes, or for the target if the work has none.
func (d *dashboard) promptLanding(runID string, owners []*model.Run, fix bool) {
	l := &landing{dashboard: d, runID: runID}
	for _, owner := range owners {
		l.ownerIDs = append(l.ownerIDs, owner.ID)
	}
	action, what, target := "Land", owners[0].Name(), targetOf(owners[0])
	if fix {
		action = "Let the worker fix it, and land"
	}
	if len(owners) > 1 {
		what = text.Plural(len(owners), "worker")
	}
	d.prompt = &prompt{label: action + " on " + target + ": " + what + "?", submit: func(typed string) tea.Cmd {
		l.target = cmp.Or(target, strings.TrimSpace(typed))
		return d.land(l, model.LandRequest{Into: l.target, Fix: fix, Env: d.options.Env})
	}}
	if target == "" {
		d.prompt.label, d.prompt.field = "Land on which branch?", view.NewField("")
	}
}

// whyNotLand returns what stands in the way of a landing, or "".
func (d *dashboard) whyNotLand(run model.Run, owners []*model.Run) string {
	switch {
	case run.BestOf > 0:
		return "Select the candidate that you want, and press L."
	case !d.state.children.hasWorktree(&run):
		return "This run has no work of its own to land: that takes a worktree."
	case len(owners) == 0 && !run.Status.Ended():
		return "Only work that has ended can land."
	case len(owners) == 0 && len(d.state.children.toLand(&run)) > 0:
		return "None of its workers has completed. Select one to land what it did."
	case len(owners) == 0:
		return "This run has no work of its own to land."
	}
	for _, owner := range owners {
		switch {
		case owner.IsLanding():
			return "It is being landed already."
		case targetOf(owner) != targetOf(owners[0]):
			return "Its workers are meant for different branches. Land them one by one."
		}
	}
	return ""
}

func (d *dashboard) land(l *landing, req model.LandRequest) tea.Cmd {
	d.landings[l.runID] = l
	d.sheet = &sheet{content: l}
	return func() tea.Msg {
		report, err := d.options.Client.Land(d.ctx, l.runID, req)
		return effect(func(*dashboard) tea.Cmd {
			l.end(report, err)
			return nil
		})
	}
}

// end records the outcome. With the sheet closed it is a notice, so that it takes no keys that were meant for the list.
func (l *landing) end(report model.LandReport, err error) {
	d := l.dashboard
	delete(d.landings, l.runID)
	l.isOver, l.report, l.err = true, report, err
	if d.sheet != nil && d.sheet.content == l {
		return
	}
	if err != nil {
		d.showNotice(view.Red.Line(model.AsError(err).Sentences()))
	} else if i := slices.IndexFunc(report.Landings, func(each model.RunLanding) bool { return each.Status == report.Status }); i >= 0 {
		d.showNotice(view.Join(view.LandOutcome(report.Landings[i].Landing), view.Plain.Line(report.Landings[i].Title)))
	}
}

func (l *landing) keyHints() []string {
	if !l.isOver {
		return nil
	}
	return l.dashboard.landKeyHints(l.dashboard.state.runs[l.runID])
}

func (l *landing) handleKey(d *dashboard, key string) tea.Cmd {
	if l.isOver {
		d.handleLandKey(key, d.state.runs[l.runID])
	}
	return nil
}

func (l *landing) lines(width int) []string {
	if !l.isOver {
		return l.progress(width)
	}
	lines := []string{view.Bold.Line("Landing on " + l.target)}
	if l.err != nil {
		lines = append(append(lines, ""), view.Red.Wrap(model.AsError(l.err).Sentences(), width)...)
	}
	for _, each := range l.report.Landings {
		lines = append(lines, "", view.Join(view.Bold.Line(each.Title), view.Check(each.Check)))
		lines = append(lines, outcomeLines(each.Landing, width, sheetOutputLines)...)
	}
	for _, warning := range l.report.Warnings {
		lines = append(append(lines, ""), view.Yellow.Wrap(warning, width)...)
	}
	return lines
}

func (l *landing) progress(width int) []string {
	d := l.dashboard
	lines := []string{view.Spinner(d.now()) + " " + view.Join(view.Bold.Line("Landing on "+l.target), view.Faint.Paint("Esc goes back, and it goes on"))}
	for _, id := range l.ownerIDs {
		run := d.state.runs[id]
		lines = append(lines, "", d.title(run))
		switch landing := lastLanding(run); {
		case run.IsLanding():
			lines = append(lines, view.Cyan.Wrap(strings.TrimPrefix(run.Activity, model.LandingActivity), width)...)
		case run.Status == model.StatusBlocked:
			lines = append(lines, view.Alert.Wrap("Its worker needs you, in the list: "+run.Reason, width)...)
		case !run.Status.Ended():
			lines = append(lines, view.Cyan.Wrap("its worker mends it: "+cmp.Or(run.Activity, string(run.Status)), width)...)
		case landing != nil:
			lines = append(lines, wrapStyled(view.LandOutcome(*landing), width)...)
		default:
			lines = append(lines, view.Faint.Paint("waiting"))
		}
	}
	return lines
}

// quit leaves the dashboard, after a question if that cancels a landing.
func (d *dashboard) quit() tea.Cmd {
	if len(d.landings) == 0 {
		return tea.Quit
	}
	d.prompt = &prompt{label: "Quit, and cancel the landing? No work is lost.", submit: func(string) tea.Cmd { return tea.Quit }}
	return nil
}
