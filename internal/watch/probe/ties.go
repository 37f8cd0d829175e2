package probe

import (
	"slices"
	"strings"

	"covey/internal/harness"
)

// tieByProcess gives each agent the session that its own process holds, or is attached to.
func (s *Snapshot) tieByProcess() {
	for _, agent := range s.Agents {
		for _, sighting := range s.Sightings {
			if sighting.Shared || sighting.Parent.Key != "" {
				continue
			}
			if slices.Contains(agent.PIDs, sighting.PID) || agent.isAttachedTo(sighting) {
				agent.Ambiguous = agent.Session != nil
				agent.Session = sighting
			}
		}
		if agent.Ambiguous {
			agent.Session = nil
		}
	}
	for _, agent := range s.Agents {
		for i, subagent := range agent.Subagents {
			for _, inner := range s.Agents {
				if inner.Process.PID == subagent.PID && inner.Session != nil {
					agent.Subagents[i].SessionID = inner.Session.ID
				}
			}
		}
	}
}

func (a *Agent) isAttachedTo(s *harness.LiveSession) bool {
	return a.Job != "" && s.Job != "" && (s.Job == a.Job || strings.Contains(s.Title, a.Job))
}

// tieShared ties a shared daemon's sessions to their clients, by directory and title.
func (s *Scanner) tieShared(snapshot *Snapshot) {
	claims := map[*harness.LiveSession][]*Agent{}
	for _, agent := range snapshot.Agents {
		if agent.Session != nil || agent.Mode != harness.ModeInteractive {
			continue
		}
		candidates := slices.DeleteFunc(slices.Clone(snapshot.Sightings), func(sighting *harness.LiveSession) bool { return !agent.mayShow(sighting) })
		candidates = Narrow(candidates, func(c *harness.LiveSession) bool { return s.owners[c.Key] == identify(agent.Process) })
		candidates = Narrow(candidates, func(c *harness.LiveSession) bool { return s.owners[c.Key] == process{} })
		candidates = Narrow(candidates, func(c *harness.LiveSession) bool { return c.ID == agent.SessionID })
		candidates = Narrow(candidates, func(c *harness.LiveSession) bool { return c.Sign.Status == agent.Screen.Status })
		if agent.Ambiguous = agent.Ambiguous || len(candidates) > 1; len(candidates) == 1 {
			claims[candidates[0]] = append(claims[candidates[0]], agent)
		}
	}
	owners := map[string]process{}
	for _, sighting := range snapshot.Sightings {
		owner := s.owners[sighting.Key]
		agents := Narrow(claims[sighting], func(a *Agent) bool { return identify(a.Process) == owner })
		agents = Narrow(agents, func(a *Agent) bool { return a.Screen.Status == sighting.Sign.Status })
		for _, agent := range agents {
			if agent.Ambiguous = len(agents) > 1; !agent.Ambiguous {
				agent.Session, owner = sighting, identify(agent.Process)
			}
		}
		owners[sighting.Key] = owner
	}
	s.owners = owners
}

// mayShow reports whether nothing rules out that the agent shows a shared session.
func (a *Agent) mayShow(s *harness.LiveSession) bool {
	if !s.Shared || s.Parent.Key != "" || s.Registry.Info().Name != a.Info().Name {
		return false
	}
	if a.Captured.IsZero() {
		return s.Cwd == a.Cwd
	}
	return IsTitle(a.Screen.Title, s.Title) && (s.Cwd == a.Cwd || s.Title != "")
}

// IsTitle reports whether a title on screen, which may be cut short, is a session's.
func IsTitle(shown, title string) bool {
	start := strings.TrimRight(shown, ".… ")
	return shown == title || start != "" && start != shown && strings.HasPrefix(title, start)
}

// Narrow returns the candidates that pass a test, or all if none does.
func Narrow[T any](candidates []T, test func(T) bool) []T {
	if !slices.ContainsFunc(candidates, test) {
		return candidates
	}
	return slices.DeleteFunc(slices.Clone(candidates), func(c T) bool { return !test(c) })
}
