package monitor

import (
	"context"
	"slices"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/watch/probe"
)

// tieByStore finds the sessions of agents that no registry shows: by the title
// on screen, the command line, or what has changed in their directory.
func (m *Monitor) tieByStore(ctx context.Context) error {
	m.ties = map[*probe.Agent]harness.Ref{}
	neighbours := map[[2]string][]*probe.Agent{}
	for _, agent := range m.snapshot.Agents {
		if place := [2]string{agent.Info().Name, agent.Cwd}; agent.Session == nil && !isRegistry(agent) {
			neighbours[place] = append(neighbours[place], agent)
		}
	}
	for place, agents := range neighbours {
		runs, err := m.Store.SessionsIn(ctx, place[0], place[1])
		if err != nil {
			return err
		}
		holders := map[string]*probe.Agent{}
		for _, agent := range agents {
			ids := candidates(agent, runs)
			if len(ids) > 1 && len(agents) == 1 && agent.Process.Started.Before(runs[0].UpdatedAt) {
				ids = probe.Narrow(ids, func(id string) bool { return id == rootSession(runs[0], runs) })
			}
			if agent.Ambiguous = len(ids) > 1; len(ids) != 1 {
				continue
			}
			if other := holders[ids[0]]; other != nil {
				agent.Ambiguous, other.Ambiguous = true, true
				delete(m.ties, other)
				continue
			}
			holders[ids[0]], m.ties[agent] = agent, harness.Ref{Key: ids[0], ID: ids[0]}
		}
	}
	return nil
}

// candidates returns the ids of the root sessions that an agent may be showing, given those of its directory.
func candidates(agent *probe.Agent, runs []model.Run) (ids []string) {
	isNew := func(run model.Run) bool { return !run.UpdatedAt.Before(agent.Process.Started) }
	isNamed := func(run model.Run) bool { return run.SessionID == agent.SessionID }
	matches := slices.DeleteFunc(slices.Clone(runs), func(run model.Run) bool {
		return agent.Screen.Title == "" || !probe.IsTitle(agent.Screen.Title, run.Title)
	})
	switch {
	case len(matches) > 0:
		matches = probe.Narrow(probe.Narrow(matches, isNamed), isNew)
	case slices.ContainsFunc(runs, isNamed):
		matches = probe.Narrow(runs, isNamed)
	case agent.Screen.Status != model.StatusIdle || agent.Screen.Title != "": // a session that is at rest has its title
		matches = slices.DeleteFunc(slices.Clone(runs), func(run model.Run) bool { return !isNew(run) })
		matches = probe.Narrow(matches, func(run model.Run) bool { return run.Turn.Open() })
	}
	for _, run := range matches {
		if id := rootSession(run, runs); id != "" && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

func rootSession(run model.Run, runs []model.Run) string {
	for range runs {
		if run.ParentID == "" {
			return run.SessionID
		}
		if i := slices.IndexFunc(runs, func(parent model.Run) bool { return parent.ID == run.ParentID }); i >= 0 {
			run = runs[i]
		}
	}
	return ""
}
