package monitor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"covey/internal/harness"
	"covey/internal/live"
	"covey/internal/model"
	"covey/internal/proc"
	"covey/internal/store"
)

// presence is the evidence that one session is alive.
type presence struct {
	store.Present
	pid      int
	agent    *live.Agent    // nil for a subagent, or a session without a program of its own
	sighting *live.Sighting // nil unless a registry shows it
	// abandoned says that it is alive only for as long as it has workers.
	abandoned bool
}

func (p *presence) isRoot() bool { return p.Parent.Key == "" }

// presences returns the live sessions, by run id.
func (m *Monitor) presences() map[string]*presence {
	all := map[string]*presence{}
	add := func(harnessName string, ref, parent harness.Ref, pid int, cwd string) *presence {
		id := store.WatchedID(harnessName, ref.Key)
		if all[id] == nil {
			all[id] = &presence{Present: store.Present{Harness: harnessName, Ref: ref, Parent: parent, Cwd: cwd}, pid: pid}
		}
		return all[id]
	}
	for _, s := range m.survey.Sightings {
		p := add(s.Harness.Info().Name, s.Ref, s.Parent, s.PID, s.Cwd)
		if p.sighting == nil || p.abandoned {
			p.sighting, p.Title, p.abandoned = s, s.Title, m.isAbandoned(s)
		}
	}
	hooked := map[int]*presence{}
	for _, memory := range m.memories {
		if e := memory.hook; e != nil && !e.Ended {
			ref, parent := e.refs()
			p := add(e.harness, ref, parent, e.PID, e.Cwd)
			if p.Agent = e.Agent; p.isRoot() {
				hooked[e.PID] = p
			}
		}
	}
	for _, agent := range m.survey.Agents {
		ref, isTied := m.ties[agent]
		if agent.Team != "" {
			ref, isTied = m.teammateSession(agent)
		}
		for _, pid := range agent.PIDs {
			if p := hooked[pid]; p != nil {
				ref, isTied = p.Ref, true
			}
		}
		switch {
		case agent.Session != nil:
			ref = agent.Session.Ref
		case isTied:
		case agent.Team != "":
			continue // its lead shows it until it has a transcript
		case agent.Pane == nil || agent.Mode != harness.ModeInteractive || agent.Ambiguous && isRegistry(agent):
			continue // someone else's, or shown among its registry's sessions
		default: // the pane stands in for a session
			ref = harness.Ref{Key: fmt.Sprintf("process %d %s", agent.Process.PID, agent.Process.StartToken)}
		}
		p := add(agent.Info().Name, ref, harness.Ref{}, agent.Process.PID, agent.Cwd)
		if p.agent == nil || agent.Pane != nil {
			p.agent, p.Title = agent, cmp.Or(p.Title, agent.Screen.Title)
		}
	}
	for _, p := range all {
		if info, alive := proc.Lookup(p.pid); alive && p.isRoot() {
			p.Since = info.Started
		}
	}
	return all
}

func isRegistry(agent *live.Agent) bool {
	_, is := agent.Observer.(harness.Registry)
	return is && !agent.Info().NeedsPlugin
}

// isAbandoned reports whether a shared daemon merely keeps a session loaded, with nothing to do and nobody to show it to.
func (m *Monitor) isAbandoned(s *live.Sighting) bool {
	isAtWork := func(s *live.Sighting) bool {
		return s.Sign.Status == model.StatusRunning || s.Sign.Status == model.StatusBlocked
	}
	return s.Shared && s.Parent.Key == "" && !isAtWork(s) &&
		!slices.ContainsFunc(m.survey.Sightings, func(child *live.Sighting) bool { return child.Parent.Key == s.Key && isAtWork(child) }) &&
		!slices.ContainsFunc(m.survey.Agents, func(a *live.Agent) bool { return a.Session == s || a.Ambiguous && a.Cwd == s.Cwd })
}

// tieByStore finds the sessions of agents that no registry shows: by the title
// on screen, the command line, or what has changed in their directory.
func (m *Monitor) tieByStore(ctx context.Context) error {
	m.ties = map[*live.Agent]harness.Ref{}
	neighbours := map[[2]string][]*live.Agent{}
	for _, agent := range m.survey.Agents {
		if place := [2]string{agent.Info().Name, agent.Cwd}; agent.Session == nil && !isRegistry(agent) {
			neighbours[place] = append(neighbours[place], agent)
		}
	}
	for place, agents := range neighbours {
		runs, err := m.Store.SessionsIn(ctx, place[0], place[1])
		if err != nil {
			return err
		}
		holders := map[string]*live.Agent{}
		for _, agent := range agents {
			ids := candidates(agent, runs)
			if len(ids) > 1 && len(agents) == 1 && agent.Process.Started.Before(runs[0].UpdatedAt) {
				ids = live.Narrow(ids, func(id string) bool { return id == rootSession(runs[0], runs) })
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
func candidates(agent *live.Agent, runs []model.Run) (ids []string) {
	isNew := func(run model.Run) bool { return !run.UpdatedAt.Before(agent.Process.Started) }
	isNamed := func(run model.Run) bool { return run.SessionID == agent.SessionID }
	matches := slices.DeleteFunc(slices.Clone(runs), func(run model.Run) bool {
		return agent.Screen.Title == "" || !live.IsTitle(agent.Screen.Title, run.Title)
	})
	switch {
	case len(matches) > 0:
		matches = live.Narrow(live.Narrow(matches, isNamed), isNew)
	case slices.ContainsFunc(runs, isNamed):
		matches = live.Narrow(runs, isNamed)
	case agent.Screen.Status != model.StatusIdle || agent.Screen.Title != "": // a session that is at rest has its title
		matches = slices.DeleteFunc(slices.Clone(runs), func(run model.Run) bool { return !isNew(run) })
		matches = live.Narrow(matches, func(run model.Run) bool { return run.Turn.Open() })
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

// memory is what the monitor keeps of a run between looks.
type memory struct {
	// hook is the latest event, with the latest sign that gave a status.
	hook    *hookEvent
	waiters []*waiter
	// rested is when a record last said that neither the run nor any subagent was at work.
	rested time.Time
	// dismissed is the error that a person has dismissed, until the run goes on.
	dismissed string
	// turn is the transcript's, as last judged.
	turn time.Time
}

func (m *Monitor) memory(runID string) *memory {
	if m.memories[runID] == nil {
		m.memories[runID] = new(memory)
	}
	return m.memories[runID]
}
