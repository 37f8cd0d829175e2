package monitor

import (
	"slices"
	"time"

	"covey/internal/model"
)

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

// goOn notes that the dialog which a hook announced had closed by some time. No hook says so until the tool has run.
func (m *memory) goOn(closed time.Time) {
	if e := m.hook; e != nil && e.Sign.Status == model.StatusBlocked && closed.After(e.Sign.Time) && len(m.waiters) == 0 {
		e.Sign, e.Ask = model.Sign{Source: model.SourceHook, Status: model.StatusRunning, Time: closed}, nil
	}
}

func (m *memory) release(which func(*waiter) bool) {
	m.waiters = slices.DeleteFunc(m.waiters, func(w *waiter) bool {
		if !which(w) {
			return false
		}
		close(w.answer)
		return true
	})
}
