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

// activityWithPace is what a row says of a run's work, in few words. The number of its subagents says more than that it has some.
func (st *state) activityWithPace(run model.Run) string {
	activity, pace := view.Activity(run), st.pace.Runs[run.ID]
	if run.Status != model.StatusRunning {
		return activity
	}
	if run.Reason == model.ReasonSubagent && pace.LiveSubagents > 0 {
		activity = view.Faint.Paint(text.Plural(pace.LiveSubagents, "sub"))
	}
	if pace.TokensPerMinute == 0 {
		return activity
	}
	return view.Join(activity, view.Faint.Paint(text.Compact(pace.TokensPerMinute)+"/min"))
}
