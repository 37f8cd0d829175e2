package monitor

import (
	"slices"
	"time"

	"covey/internal/model"
)

// runState is what the monitor keeps of a run between scans.
type runState struct {
	// lastHook is the latest event, with the latest sign that gave a status.
	lastHook *hookEvent
	waiters  []*waiter
	// calls are those that hooks have announced since the last model call or result. A dialog may follow for any of them.
	calls []model.Ask
	// treeIdleAt is when a registry last said that neither the run nor any subagent was at work.
	treeIdleAt time.Time
	// dismissedError is the error that a person has dismissed, until the run goes on.
	dismissedError string
	// turnTime is that of the transcript's latest turn, as last judged, and turnSeenAt is when that was news.
	turnTime, turnSeenAt time.Time
	// isJudged says that the run has been found live before, so that a change of its status is news.
	isJudged bool
}

func (m *Monitor) stateOf(runID string) *runState {
	if m.states[runID] == nil {
		m.states[runID] = new(runState)
	}
	return m.states[runID]
}

// noteCalls takes an announced call out of an event, and forgets the calls that an event shows to be over.
func (s *runState) noteCalls(e *hookEvent) {
	switch {
	case e.BeforeAsk && e.Ask != nil:
		s.calls, e.Ask = append(s.calls, *e.Ask), nil
	case !e.BeforeAsk && e.Sign.Status != model.StatusBlocked:
		s.calls = nil
	}
}

// announced returns the call that an ask is about, or nil unless just one has its summary.
func (s *runState) announced(asked *model.Ask) (call *model.Ask) {
	for _, c := range s.calls {
		if c.Kind != asked.Kind || squeeze(c.Summary) != squeeze(asked.Summary) {
			continue
		}
		if call != nil {
			return nil
		}
		call = &c
	}
	return call
}

// dialogClosed notes that the dialog which a hook announced had closed by some time. No hook says so until the tool has run.
func (s *runState) dialogClosed(by time.Time) {
	e := s.lastHook
	if e == nil || e.Sign.Status != model.StatusBlocked || !by.After(e.Sign.Time) || len(s.waiters) > 0 {
		return
	}
	e.Sign = model.Sign{Source: model.SourceHook, Status: model.StatusRunning, Time: by}
	e.Ask = nil
}

// release lets some of the waiting hooks go.
func (s *runState) release(which func(*waiter) bool) {
	s.waiters = slices.DeleteFunc(s.waiters, func(w *waiter) bool {
		if !which(w) {
			return false
		}
		close(w.answer)
		return true
	})
}

func (s *runState) releaseAll() { s.release(func(*waiter) bool { return true }) }
