package monitor

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/store"
	"covey/internal/sys/proc"
	"covey/internal/watch/probe"
)

// session joins what registries, hooks and the process table show of one live session.
type session struct {
	runID, harness    string
	ref, parent       harness.Ref
	agent, title, cwd string

	// pid is the process that holds the session. For a root, startedAt is when that process started.
	pid       int
	startedAt time.Time
	process   *probe.Process       // nil for a subagent, or a session without a program of its own
	listing   *harness.LiveSession // nil unless a registry lists it
	// abandoned says that a shared daemon merely keeps it loaded, so it is live only for as long as it has workers.
	abandoned bool
}

func (s *session) isRoot() bool { return s.parent.Key == "" }

// openedAt returns when the program that shows a root session started, or zero if that is not known.
// A shared daemon's start says nothing of it.
func (s *session) openedAt() time.Time {
	switch {
	case s.process != nil:
		return s.process.Info.Started
	case s.listing != nil && s.listing.Shared:
		return time.Time{}
	}
	return s.startedAt
}

// isAttended reports whether a person could act on the session's error.
func (s *session) isAttended() bool {
	return s.process == nil || s.process.Program.Mode == harness.ModeInteractive
}

// sessionSet holds sessions by run id.
type sessionSet map[string]*session

// add adds a session unless the set has it already, and returns the one in the set.
func (set sessionSet) add(s session) *session {
	s.runID = store.WatchedID(s.harness, s.ref.Key)
	if set[s.runID] == nil {
		set[s.runID] = &s
	}
	return set[s.runID]
}

// liveSessions returns the sessions that the last scan and the hooks show to be alive.
func (m *Monitor) liveSessions() sessionSet {
	sessions := sessionSet{}
	m.addListed(sessions)
	hookedRoots := m.addHooked(sessions)
	m.addProcesses(sessions, hookedRoots)
	for _, s := range sessions {
		if !s.isRoot() {
			continue
		}
		if info, alive := proc.Lookup(s.pid); alive {
			s.startedAt = info.Started
		}
	}
	return sessions
}

// addListed adds the sessions that registries list.
func (m *Monitor) addListed(sessions sessionSet) {
	for _, listing := range m.snapshot.Sessions {
		s := sessions.add(session{
			harness: listing.Registry.Info().Name, ref: listing.Ref, parent: listing.Parent, pid: listing.PID, cwd: listing.Cwd,
		})
		if s.listing == nil || s.abandoned {
			s.listing, s.title = listing, listing.Title
			s.abandoned = m.isAbandoned(listing)
		}
	}
}

// addHooked adds the sessions that hooks have told of, and returns the roots among them by pid.
func (m *Monitor) addHooked(sessions sessionSet) map[int]harness.Ref {
	roots := map[int]harness.Ref{}
	for _, state := range m.states {
		e := state.lastHook
		if e == nil || e.Ended {
			continue
		}
		ref, parent := e.refs()
		s := sessions.add(session{harness: e.harness, ref: ref, parent: parent, pid: e.PID, cwd: e.Cwd})
		s.agent = e.Agent
		if s.isRoot() {
			roots[e.PID] = s.ref
		}
	}
	return roots
}

// addProcesses gives sessions their processes, and adds those that only a process shows.
func (m *Monitor) addProcesses(sessions sessionSet, hookedRoots map[int]harness.Ref) {
	for _, process := range m.snapshot.Processes {
		ref, ok := m.sessionOf(process, hookedRoots)
		if !ok {
			continue
		}
		s := sessions.add(session{harness: process.Harness.Info().Name, ref: ref, pid: process.Info.PID, cwd: process.Cwd})
		if s.process == nil || process.Pane != nil {
			s.process = process
			s.title = cmp.Or(s.title, process.Screen.Title)
		}
	}
}

// sessionOf returns the session that a process shows, from the surest source that knows.
func (m *Monitor) sessionOf(process *probe.Process, hookedRoots map[int]harness.Ref) (harness.Ref, bool) {
	if process.Session != nil {
		return process.Session.Ref, true
	}
	for _, pid := range slices.Backward(process.PIDs) {
		if ref, ok := hookedRoots[pid]; ok {
			return ref, true
		}
	}
	if process.Program.Team != "" {
		return m.teammateSession(process) // until it has a transcript, its lead shows it
	}
	if ref, ok := m.storeMatches[process]; ok {
		return ref, true
	}
	isInteractivePane := process.Pane != nil && process.Program.Mode == harness.ModeInteractive
	isAmongListed := process.Ambiguous && listsAllSessions(process.Harness)
	if !isInteractivePane || isAmongListed {
		return harness.Ref{}, false
	}
	// The pane stands in for a session.
	return harness.Ref{Key: fmt.Sprintf("process %d %s", process.Info.PID, process.Info.StartToken)}, true
}

// listsAllSessions reports whether a harness has a registry that needs no set-up.
func listsAllSessions(h harness.Harness) bool {
	_, isRegistry := h.(harness.Registry)
	return isRegistry && !h.Info().NeedsPlugin
}

// isAbandoned reports whether a shared daemon keeps a session with nothing to do and nobody to show it to.
func (m *Monitor) isAbandoned(listing *harness.LiveSession) bool {
	if !listing.Shared || listing.Parent.Key != "" || listing.Viewer != 0 || isActive(listing.Sign) {
		return false
	}
	hasActiveChild := slices.ContainsFunc(m.snapshot.Sessions, func(child *harness.LiveSession) bool {
		return child.Parent.Key == listing.Key && isActive(child.Sign)
	})
	mayHaveClient := slices.ContainsFunc(m.snapshot.Processes, func(p *probe.Process) bool {
		return p.Session == listing || p.Ambiguous && p.Cwd == listing.Cwd
	})
	return !hasActiveChild && !mayHaveClient
}

// isActive reports whether a sign shows a turn under way.
func isActive(sign model.Sign) bool {
	return sign.Status == model.StatusRunning || sign.Status == model.StatusBlocked
}
