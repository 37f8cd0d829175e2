package probe

import (
	"slices"
	"strings"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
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
	if session.Parent.Key != "" {
		return false
	}
	if session.Shared {
		return session.InView && slices.Contains(p.PIDs, session.Viewer)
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
	if slices.Contains(p.PIDs, session.Viewer) { // it is in another of its tabs
		return false
	}
	if p.CapturedAt.IsZero() {
		return session.Cwd == p.Cwd
	}
	return TitleMatches(p.Screen.Title, session.Title) && (session.Cwd == p.Cwd || session.Title != "")
}

// matchTabs blocks the sessions whose tab says that they wait, where only storage tells of them.
func (s *Snapshot) matchTabs() {
	for _, p := range s.Processes {
		isDialogsTab := func(tab harness.Tab) bool {
			return p.Screen.Dialog != nil && strings.HasPrefix(p.Screen.Title, tab.Title)
		}
		own := slices.IndexFunc(p.Screen.WaitingTabs, isDialogsTab)
		for i, tab := range p.Screen.WaitingTabs {
			candidates := filter(s.Sessions, func(c *harness.LiveSession) bool {
				isShown := c == p.Session && p.Screen.Dialog != nil
				return c.Shared && c.Parent.Key == "" && c.Sign.Source == model.SourceTranscript && !isShown && strings.HasPrefix(c.Title, tab.Title)
			})
			candidates = Prefer(candidates, func(c *harness.LiveSession) bool { return c.Cwd == p.Cwd })
			if i == own || len(candidates) == 0 {
				continue
			}
			waits := model.Ask{Kind: tab.Waits, Summary: "its dialog is out of view"}
			candidates[0].Viewer = p.Info.PID
			candidates[0].Sign = model.Sign{Source: model.SourceScreen, Status: model.StatusBlocked, Reason: waits.Reason(), Time: time.Now()}
		}
	}
}

// Viewer returns the process that has a session as a tab, or nil.
func (s *Snapshot) Viewer(session *harness.LiveSession) *Process {
	if i := slices.IndexFunc(s.Processes, func(p *Process) bool { return slices.Contains(p.PIDs, session.Viewer) }); i >= 0 {
		return s.Processes[i]
	}
	return nil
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
