package tui

import (
	"cmp"
	"context"
	"slices"

	tea "charm.land/bubbletea/v2"

	"covey/internal/model"
	"covey/internal/text"
	"covey/internal/ui/view"
)

const dearestTurnCount = 10

// details is the sheet of where a run is, and why it has cost what it has.
type details struct {
	withoutKeys
	dashboard *dashboard
	// run is as it was when the sheet was opened.
	run   model.Run
	turns []model.TurnCost
}

func (d *dashboard) openDetails() tea.Cmd {
	s := &details{dashboard: d, run: d.targetRun()}
	if s.run.ID == "" {
		return nil
	}
	d.sheet = &sheet{key: "i", content: s}
	request := func(ctx context.Context) ([]model.TurnCost, error) {
		return d.options.Client.DearestTurns(ctx, s.run.ID, dearestTurnCount)
	}
	return load(d, request, func(turns []model.TurnCost) { s.turns = turns })
}

func (s *details) lines(width int) []string {
	const nameWidth = len("Session")
	d, run := s.dashboard, s.run
	if current := d.run(run.ID); current.ID != "" {
		run = current
	}
	now := d.now()
	lines := append(wrapStyled(view.Join(view.Faint.Paint(model.ShortID(run.ID)), view.Bold.Line(run.Name())), width), "")
	for _, fact := range [][2]string{
		{"Status", view.Join(view.Status(run.Status)+" for "+text.Age(d.statusAge(run)), view.Activity(run))},
		{"Host", d.state.hosts.RunTag(run)},
		{"Runs on", view.Join(view.Plain.Line(run.Agent), view.Plain.Line(run.Harness), view.Plain.Line(run.Model))},
		{"Session", view.Plain.Line(run.SessionID)},
		{"Folder", view.Plain.Line(run.Cwd)},
		{"Branch", cmp.Or(view.Worktree(run), view.Cyan.Line(run.Branch))},
		{"Pane", view.Plain.Line(run.Pane.Target)},
		{"Context", view.Context(run.Context, now)},
		{"Usage", view.UsageSummary(run.TreeUsage)},
		{"Limits", view.Limits(run.Limits)},
	} {
		if name, value := fact[0], fact[1]; value != "" {
			for _, line := range wrapStyled(value, width-nameWidth-2) {
				lines, name = append(lines, cell(view.Faint.Paint(name), nameWidth+1)+line), ""
			}
		}
	}
	if len(s.turns) == 0 {
		return lines
	}
	return slices.Concat(lines, []string{"", view.Bold.Paint("Dearest turns")}, view.Turns(s.turns, now, width))
}
