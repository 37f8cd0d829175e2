package tui

import (
	"slices"

	"covey/internal/model"
	"covey/internal/ui/view"
)

// hostFilters returns the machines by which the list can be narrowed: none, until there is another than this one.
func (st *state) hostFilters() []string {
	if len(st.hosts) == 0 {
		return nil
	}
	names := []string{model.LocalHost}
	for _, host := range st.hosts {
		names = append(names, host.Name)
	}
	return names
}

// nextHostFilter goes from all machines through each one, and back.
func (d *dashboard) nextHostFilter() {
	l := &d.list
	choices := append(d.state.hostFilters(), "")
	l.host, l.stale = choices[(slices.Index(choices, l.host)+1)%len(choices)], true
	l.found.query = "" // to ask again
}

func (l *list) showsHost(host string) bool { return model.PassesHostFilter(l.host, host) }

// askingRun returns an ask's run as being on the ask's host: a session that is on two machines waits on the one that asks.
func (st *state) askingRun(ask model.Ask) model.Run {
	run := st.runs[ask.RunID]
	run.Host = ask.Host
	return run
}

// staleLines says since when a run is out of date, and why.
func (d *dashboard) staleLines(run model.Run, width int) []string {
	host, isStale := d.state.hosts.Stale(run.Host)
	if !isStale {
		return nil
	}
	lines := view.Yellow.Wrap(d.state.hosts.StaleNote(run.Host, d.now())+".", width)
	if host.Problem != nil {
		lines = append(lines, view.Cut(view.Faint.Line(host.Problem.Message), width))
	}
	return lines
}

// whyNotOnCopy says why a key cannot act on another machine's run, or returns "".
func (d *dashboard) whyNotOnCopy(key string, run model.Run) string {
	needsOwner := []string{"m", "x", "o", "O", "s", "S"}
	if run.Host != model.FleetHost { // the fleet's work comes by git
		needsOwner = append(needsOwner, "d", "L", "F")
	}
	if !d.state.hosts.IsStale(run.Host) || !slices.Contains(needsOwner, key) {
		return ""
	}
	return d.state.hosts.StaleNote(run.Host, d.now()) + ". That key works again once it is back."
}
