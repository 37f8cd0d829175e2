package delegate

import (
	"maps"
	"slices"

	"covey/internal/model"
)

// Handover is what another daemon needs to go on supervising sessions' workers. It holds environments, and so is never stored.
type Handover struct {
	Parents []handedParent `json:"parents,omitempty"`
	// Programs holds the process of each watched session that has delegated, by run id.
	Programs map[string]process `json:"programs,omitempty"`
}

type handedParent struct {
	Run          model.Run `json:"run"`
	Env          model.Env `json:"env"`
	WasLive      bool      `json:"was_live"`
	Unreported   []string  `json:"unreported,omitempty"`
	ShownSession string    `json:"shown_session,omitempty"`
}

// HandOver stops supervising, without cutting short a report to a parent.
func (s *Service) HandOver() Handover {
	s.leave()
	s.goroutines.Wait()
	h := Handover{Programs: s.programs}
	for _, v := range s.supervisors {
		h.Parents = append(h.Parents, handedParent{v.parent, v.env, v.wasLive, slices.Collect(maps.Keys(v.unreported)), v.shownSession})
	}
	return h
}

// TakeOver goes on where another service has handed over.
func (s *Service) TakeOver(h Handover) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.Copy(s.programs, h.Programs)
	for _, parent := range h.Parents {
		v := newSupervisor(parent.Run, parent.WasLive)
		v.env, v.shownSession = parent.Env, parent.ShownSession
		for _, id := range parent.Unreported {
			v.unreported[id] = true
		}
		s.startSupervisorLocked(v)
	}
}
