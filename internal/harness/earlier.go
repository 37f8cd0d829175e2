package harness

import (
	"slices"

	"covey/internal/model"
)

// Earlier holds the ids of the calls and steps that a conversation had before a worker took it up.
// They are not that worker's, but a transcript that is read again from its start gives them again.
type Earlier map[string]bool

// Add notes a session's calls and steps as earlier.
func (e Earlier) Add(s Session) {
	for _, call := range s.Calls {
		e[call.ID] = true
	}
	for _, step := range s.Steps {
		e[step.ID] = true
	}
}

// Drop removes the earlier calls and steps from a session.
func (e Earlier) Drop(s *Session) {
	s.Calls = slices.DeleteFunc(s.Calls, func(call model.Call) bool { return e[call.ID] })
	s.Steps = slices.DeleteFunc(s.Steps, func(step model.Step) bool { return e[step.ID] })
}
