package delegate

import (
	"context"
	"maps"
	"slices"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/sys/proc"
)

// A program can leave a session and go on running, as on /clear or /resume. The session's
// workers then stay in its tree, and belong to the session that takes its place.

// process tells a program from a later one with its pid.
type process struct {
	PID   int    `json:"pid"`
	Start string `json:"start"`
}

// processOf returns the program that holds a watched run and could leave it, or else the zero value.
func (s *Service) processOf(run model.Run) process {
	h, ok := harness.Find[harness.Harness](s.planner.Harnesses, run.Harness)
	if !ok || !h.Info().SwapsSessions {
		return process{}
	}
	info, isAlive := proc.Lookup(run.PID)
	if !isAlive {
		return process{}
	}
	return process{run.PID, info.StartToken}
}

func (p process) isAlive() bool {
	info, isAlive := proc.Lookup(p.PID)
	return p.PID != 0 && isAlive && info.StartToken == p.Start
}

// noteProgramLocked remembers which program a session has delegated from.
func (s *Service) noteProgramLocked(session model.Run) {
	maps.DeleteFunc(s.programs, func(_ string, p process) bool { return !p.isAlive() })
	if p := s.processOf(session); p.PID != 0 {
		s.programs[session.ID] = p
	}
}

func (s *Service) programOf(sessionID string) process {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.programs[sessionID]
}

// Successor returns the session that has taken the place of one whose program has left it, if any has.
// It reports false once that program has ended too.
func (s *Service) Successor(ctx context.Context, left model.Run) (successor *model.Run, isProgramAlive bool) {
	program := s.programOf(left.ID)
	if !program.isAlive() {
		return nil, false
	}
	live, err := s.store.Runs(ctx, model.RunQuery{Host: model.LocalHost, Harness: left.Harness, Brief: true})
	s.logFailure(ctx, err)
	i := slices.IndexFunc(live, func(run model.Run) bool { return run.ParentID == "" && run.PID == program.PID && run.SessionID != "" })
	if i < 0 {
		return nil, true
	}
	return &live[i], true
}

// Selves returns the ids of a caller and of the sessions whose place it has taken.
func (s *Service) Selves(caller model.Run) []string {
	selves, program := []string{caller.ID}, s.processOf(caller)
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, p := range s.programs {
		if p == program && id != caller.ID {
			selves = append(selves, id)
		}
	}
	return selves
}
