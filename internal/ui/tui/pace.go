package tui

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"covey/internal/model"
	"covey/internal/text"
	"covey/internal/ui/view"
)

// refreshPace asks for the pace at most every two seconds: after a change, and until it has fallen to nothing.
func (d *dashboard) refreshPace() tea.Cmd {
	const interval = 2 * time.Second
	mayHaveChanged := d.paceStale || d.state.pace.Total.TokensPerMinute > 0
	if d.state.connection != connected || !mayHaveChanged || d.now().Sub(d.paceFetchedAt) < interval {
		return nil
	}
	d.paceFetchedAt, d.paceStale = d.now(), false
	return load(d, d.options.Client.Pace, func(report model.PaceReport) { d.state.pace = report })
}

// activity is what a row says of a run's work. The number of its subagents says more than that it has some.
func (st *state) activity(run model.Run) string {
	if live := st.pace.Runs[run.ID].LiveSubagents; live > 0 && run.Status == model.StatusRunning && run.Reason == model.ReasonSubagent {
		return view.Faint.Paint(text.Plural(live, "subagent"))
	}
	return view.Activity(run)
}

// withRate adds a running run's tokens a minute to its activity, if they fit a width whole.
func (st *state) withRate(activity string, run model.Run, width int) string {
	rate := st.pace.Runs[run.ID].TokensPerMinute
	longer := view.Join(activity, view.Faint.Paint(text.Compact(rate)+"/min"))
	if rate == 0 || run.Status != model.StatusRunning || view.Width(longer) > width {
		return activity
	}
	return longer
}
