package monitor

import (
	"context"
	"slices"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/watch/probe"
)

// matchByStore finds the sessions of processes that no registry lists and no hook has named: by the
// title on screen, the command line, or what has changed in their directory.
func (m *Monitor) matchByStore(ctx context.Context) error {
	type location struct{ harness, cwd string }
	unmatched := map[location][]*probe.Process{}
	hooked := sessionSet{}
	hookedRoots := m.addHooked(hooked)
	isHooked := func(pid int) bool { return hookedRoots[pid].Key != "" }
	for _, process := range m.snapshot.Processes {
		if process.Session == nil && !listsAllSessions(process.Harness) && !slices.ContainsFunc(process.PIDs, isHooked) {
			at := location{process.Harness.Info().Name, process.Cwd}
			unmatched[at] = append(unmatched[at], process)
		}
	}

	earlier := map[int]string{}
	for process, ref := range m.storeMatches {
		earlier[process.Info.PID] = ref.ID
	}
	m.storeMatches = map[*probe.Process]harness.Ref{}
	for at, processes := range unmatched {
		runs, err := m.config.Store.SessionsIn(ctx, at.harness, at.cwd)
		if err != nil {
			return err
		}
		runs = slices.DeleteFunc(runs, func(run model.Run) bool { return hooked[run.ID] != nil })
		m.matchInDirectory(processes, runs, earlier)
	}
	return nil
}

// matchInDirectory matches the processes of one directory with its runs, which come latest first.
// earlier holds the ids of the sessions that were last matched, by pid.
func (m *Monitor) matchInDirectory(processes []*probe.Process, runs []model.Run, earlier map[int]string) {
	claims := map[string][]*probe.Process{} // by session id
	for _, process := range processes {
		ids := candidateSessions(process, runs, earlier[process.Info.PID])
		// The only process in a directory has made its latest change.
		if len(ids) > 1 && len(processes) == 1 && process.Info.Started.Before(runs[0].UpdatedAt) {
			latest := rootSessionID(runs[0], runs)
			ids = probe.Prefer(ids, func(id string) bool { return id == latest })
		}
		process.Ambiguous = len(ids) > 1
		if len(ids) == 1 {
			claims[ids[0]] = append(claims[ids[0]], process)
		}
	}
	for id, claimants := range claims {
		for _, process := range claimants {
			process.Ambiguous = len(claimants) > 1
		}
		if len(claimants) == 1 {
			m.storeMatches[claimants[0]] = harness.Ref{Key: id, ID: id}
		}
	}
}

// candidateSessions returns the ids of the root sessions that a process may be showing, given the runs of its directory
// and the session that it was last matched with, if any.
func candidateSessions(process *probe.Process, runs []model.Run, earlier string) []string {
	title := process.Screen.Title
	hasTitle := func(run model.Run) bool { return title != "" && probe.TitleMatches(title, run.Title) }
	isNamed := func(run model.Run) bool { return run.SessionID == process.Program.SessionID }
	isRecent := func(run model.Run) bool { return !run.UpdatedAt.Before(process.Info.Started) }
	// Between its first prompt and the start of the reply, a session looks idle and has no title.
	isStarting := func(run model.Run) bool { return run.SessionID == earlier && (run.Turn.Open() || run.Usage.Calls == 0) }

	var matches []model.Run
	switch {
	case slices.ContainsFunc(runs, hasTitle):
		matches = probe.Prefer(runs, hasTitle)
		matches = probe.Prefer(matches, isNamed)
		matches = probe.Prefer(matches, isRecent)
	case slices.ContainsFunc(runs, isNamed):
		matches = probe.Prefer(runs, isNamed)
	case process.Screen.Status == model.StatusIdle && process.Harness.Info().ShowsNoTitle:
		if slices.ContainsFunc(runs, isRecent) {
			matches = probe.Prefer(runs, isRecent)
		}
	case process.Screen.Status == model.StatusIdle && title == "":
		// Any other idle session would show its title, so there is none yet.
		if slices.ContainsFunc(runs, isStarting) {
			matches = probe.Prefer(runs, isStarting)
		}
	case slices.ContainsFunc(runs, isRecent):
		matches = probe.Prefer(runs, isRecent)
		matches = probe.Prefer(matches, func(run model.Run) bool { return run.Turn.Open() })
	}

	var ids []string
	for _, run := range matches {
		if id := rootSessionID(run, runs); id != "" && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// rootSessionID returns the session id of a run's root, or "" if that is not among runs.
func rootSessionID(run model.Run, runs []model.Run) string {
	for range runs { // no chain is longer, unless it is a cycle
		if run.ParentID == "" {
			return run.SessionID
		}
		i := slices.IndexFunc(runs, func(parent model.Run) bool { return parent.ID == run.ParentID })
		if i < 0 {
			break
		}
		run = runs[i]
	}
	return ""
}
