package probe

import (
	"slices"
	"strings"

	"covey/internal/harness"
)

// matchByPID gives each process the session that it holds, or is attached to.
func (s *Snapshot) matchByPID() {
	sessionIDs := map[int]string{} // by pid
	for _, process := range s.Processes {
		held := filter(s.Sessions, process.holds)
		process.Ambiguous = len(held) > 1
		if len(held) == 1 {
			process.Session = held[0]
			sessionIDs[process.Info.PID] = held[0].ID
		}
	}
	for _, process := range s.Processes {
		for i, subagent := range process.Subagents {
			if id, ok := sessionIDs[subagent.PID]; ok {
				process.Subagents[i].SessionID = id
			}
		}
	}
}

func (p *Process) holds(session *harness.LiveSession) bool {
	if session.Shared || session.Parent.Key != "" {
		return false
	}
	return slices.Contains(p.PIDs, session.PID) || p.isAttachedTo(session)
}

func (p *Process) isAttachedTo(session *harness.LiveSession) bool {
	job := p.Program.Job
	return job != "" && session.Job != "" && (session.Job == job || strings.Contains(session.Title, job))
}

// matchShared matches a shared daemon's sessions with their clients, by directory and title.
func (s *Scanner) matchShared(snapshot *Snapshot) {
	claims := map[*harness.LiveSession][]*Process{}
	for _, process := range snapshot.Processes {
		if process.Session != nil || process.Program.Mode != harness.ModeInteractive {
			continue
		}
		switch candidates := s.sharedCandidates(process, snapshot.Sessions); {
		case len(candidates) == 1:
			claims[candidates[0]] = append(claims[candidates[0]], process)
		case len(candidates) > 1:
			process.Ambiguous = true
		}
	}

	lastClients := map[string]processID{}
	for _, session := range snapshot.Sessions {
		last := s.lastClients[session.Key]
		clients := Prefer(claims[session], func(p *Process) bool { return idOf(p.Info) == last })
		clients = Prefer(clients, func(p *Process) bool { return p.Screen.Status == session.Sign.Status })
		for _, client := range clients {
			client.Ambiguous = len(clients) > 1
		}
		if len(clients) == 1 {
			clients[0].Session = session
			last = idOf(clients[0].Info)
		}
		lastClients[session.Key] = last
	}
	s.lastClients = lastClients
}

// sharedCandidates returns the shared sessions that a process most likely shows.
func (s *Scanner) sharedCandidates(p *Process, sessions []*harness.LiveSession) []*harness.LiveSession {
	candidates := filter(sessions, p.mayShow)
	candidates = Prefer(candidates, func(c *harness.LiveSession) bool { return s.lastClients[c.Key] == idOf(p.Info) })
	candidates = Prefer(candidates, func(c *harness.LiveSession) bool { return s.lastClients[c.Key] == processID{} })
	candidates = Prefer(candidates, func(c *harness.LiveSession) bool { return c.ID == p.Program.SessionID })
	return Prefer(candidates, func(c *harness.LiveSession) bool { return c.Sign.Status == p.Screen.Status })
}

// mayShow reports whether nothing rules out that the process shows a shared session.
func (p *Process) mayShow(session *harness.LiveSession) bool {
	if !session.Shared || session.Parent.Key != "" || session.Registry.Info().Name != p.Harness.Info().Name {
		return false
	}
	if p.CapturedAt.IsZero() {
		return session.Cwd == p.Cwd
	}
	return TitleMatches(p.Screen.Title, session.Title) && (session.Cwd == p.Cwd || session.Title != "")
}

// TitleMatches reports whether a title on screen, which may be cut short, is a session's.
func TitleMatches(shown, title string) bool {
	prefix := strings.TrimRight(shown, ".… ")
	isCutShort := prefix != "" && prefix != shown
	return shown == title || isCutShort && strings.HasPrefix(title, prefix)
}

// Prefer returns the candidates that pass a test, or all if none does.
func Prefer[T any](candidates []T, test func(T) bool) []T {
	if passed := filter(candidates, test); len(passed) > 0 {
		return passed
	}
	return candidates
}

func filter[T any](all []T, test func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(each T) bool { return !test(each) })
}
