package monitor

import (
	"cmp"
	"fmt"
	"slices"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/store"
	"covey/internal/sys/proc"
	"covey/internal/watch/probe"
)

// presence is the evidence that one session is alive.
type presence struct {
	store.Present
	pid      int
	agent    *probe.Agent         // nil for a subagent, or a session without a program of its own
	sighting *harness.LiveSession // nil unless a registry shows it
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
	for _, s := range m.snapshot.Sightings {
		p := add(s.Registry.Info().Name, s.Ref, s.Parent, s.PID, s.Cwd)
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
	for _, agent := range m.snapshot.Agents {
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

func isRegistry(agent *probe.Agent) bool {
	_, is := agent.Observer.(harness.Registry)
	return is && !agent.Info().NeedsPlugin
}

// isAbandoned reports whether a shared daemon merely keeps a session loaded, with nothing to do and nobody to show it to.
func (m *Monitor) isAbandoned(s *harness.LiveSession) bool {
	isAtWork := func(s *harness.LiveSession) bool {
		return s.Sign.Status == model.StatusRunning || s.Sign.Status == model.StatusBlocked
	}
	return s.Shared && s.Parent.Key == "" && !isAtWork(s) &&
		!slices.ContainsFunc(m.snapshot.Sightings, func(child *harness.LiveSession) bool { return child.Parent.Key == s.Key && isAtWork(child) }) &&
		!slices.ContainsFunc(m.snapshot.Agents, func(a *probe.Agent) bool { return a.Session == s || a.Ambiguous && a.Cwd == s.Cwd })
}
