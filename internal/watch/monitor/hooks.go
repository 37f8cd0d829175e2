package monitor

import (
	"cmp"
	"context"
	"slices"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/store"
	"covey/internal/sys/proc"
)

// startTimeError is how far off the start time of a process may be.
const startTimeError = time.Second

// hookEvent is an event from a process that was alive.
type hookEvent struct {
	model.HookEvent
	harness string
	// startToken tells the session's process from a later one with its pid.
	startToken string
}

// refs returns the session or subagent that the event is about and, for a subagent, its session.
func (e *hookEvent) refs() (own, parent harness.Ref) {
	session := harness.Ref{Key: e.SessionID, ID: e.SessionID}
	if e.Child == "" {
		return session, harness.Ref{}
	}
	return harness.Ref{Key: e.Child, ID: e.ChildID}, session
}

// waiter is a hook that waits beside an open dialog.
type waiter struct {
	request model.Ask
	since   time.Time
	// answer is closed to let the hook go without one.
	answer chan model.Answer
}

// Hook takes in a hook's event. If the hook waits, so does Hook:
// until a rule or a person answers through covey, the dialog is gone, or ctx ends.
func (m *Monitor) Hook(ctx context.Context, harnessName string, e model.HookEvent) (model.HookReply, error) {
	if e.Waits {
		if answer, isDecided := m.AnswerByRule(ctx, harnessName, e); isDecided {
			return model.HookReply{Answer: &answer}, nil
		}
	}

	event := &hookEvent{HookEvent: e, harness: harnessName}
	var state *runState
	var w *waiter
	// ctx may be over already: a hook that does not wait has hung up by now.
	err := m.inLoop(context.WithoutCancel(ctx), func(ctx context.Context) error {
		m.warn(ctx, m.storeTeamFacts(ctx, event))
		state = m.applyHook(event)
		if state != nil && e.Waits && e.Ask != nil {
			w = &waiter{request: *e.Ask, since: e.Sign.Time, answer: make(chan model.Answer, 1)}
			state.waiters = append(state.waiters, w)
		}
		m.scanWithin(redrawDelay)
		m.warn(ctx, m.reconcile(ctx))
		return nil
	})
	if err != nil || w == nil {
		return model.HookReply{}, err
	}
	return m.awaitAnswer(ctx, state, w)
}

// Replay takes in the events of a spool, in their order. Only their outcome is stored, since a write for each would hold up the start.
func (m *Monitor) Replay(ctx context.Context, spooled []model.SpooledHook) {
	_ = m.inLoop(context.WithoutCancel(ctx), func(ctx context.Context) error { // fails only as the daemon stops
		var events []*hookEvent
		for _, s := range spooled {
			event := &hookEvent{HookEvent: s.Event, harness: s.Harness}
			event.Waits = false
			events = append(events, event)
		}
		m.warn(ctx, m.storeTeamFacts(ctx, events...))
		for _, event := range events {
			m.applyHook(event)
		}
		m.scanWithin(redrawDelay)
		m.warn(ctx, m.reconcile(ctx))
		return nil
	})
}

func (m *Monitor) awaitAnswer(ctx context.Context, state *runState, w *waiter) (model.HookReply, error) {
	select {
	case answer, isAnswered := <-w.answer:
		if !isAnswered {
			return model.HookReply{}, nil
		}
		return model.HookReply{Answer: &answer}, nil
	case <-m.stopped:
		return model.HookReply{}, nil
	case <-ctx.Done():
		return model.HookReply{}, m.inLoop(context.WithoutCancel(ctx), func(ctx context.Context) error {
			state.release(func(other *waiter) bool { return other == w })
			m.scanWithin(redrawDelay)
			m.warn(ctx, m.reconcile(ctx))
			return nil
		})
	}
}

// applyHook puts an event in the state of its run, and returns that, or nil if its process is gone.
func (m *Monitor) applyHook(e *hookEvent) *runState {
	info, alive := proc.Lookup(e.PID)
	if !alive || e.SessionID == "" {
		return nil
	}
	if e.Sign.Time.Add(startTimeError).Before(info.Started) {
		return nil // the pid has been reused
	}
	e.startToken = info.StartToken
	e.Sign.Source = model.SourceHook

	own, parent := e.refs()
	if parent.Key != "" {
		m.applyHook(e.forSession())
	}
	state := m.stateOf(store.WatchedID(e.harness, own.Key))
	state.noteCalls(e)
	if last := state.lastHook; last != nil {
		if !e.supersedes(last) {
			return state
		}
		e.Agent = cmp.Or(e.Agent, last.Agent)
	}
	state.lastHook = e
	if e.Sign.Status != model.StatusBlocked {
		state.releaseAll()
	}
	return state
}

// forSession returns what a subagent's event says of its session: only that it is alive.
func (e *hookEvent) forSession() *hookEvent {
	session := *e
	session.Child, session.Agent = "", ""
	session.Sign.Status = ""
	session.Ended = false
	session.Ask = nil
	return &session
}

// supersedes reports whether an event is newer than the last of its run, and says no less.
func (e *hookEvent) supersedes(last *hookEvent) bool {
	isLate := e.Sign.Time.Before(last.Sign.Time) || e.BeforeAsk && last.Sign.Status == model.StatusBlocked
	saysNothing := e.Sign.Status == "" && !e.Ended && e.startToken == last.startToken
	isReminder := e.Sign.Status == model.StatusBlocked && e.Ask == nil && last.Ask != nil
	return !isLate && !saysNothing && !isReminder
}

// dropStaleHooks forgets what hooks have said of sessions that their process no longer holds.
func (m *Monitor) dropStaleHooks() {
	for _, state := range m.states {
		if state.lastHook != nil && m.isStale(state.lastHook) {
			state.lastHook = nil
			state.releaseAll()
		}
	}
}

// isStale reports whether an event's process is gone, or has moved on to another session.
func (m *Monitor) isStale(e *hookEvent) bool {
	info, alive := proc.Lookup(e.PID)
	if !alive || info.StartToken != e.startToken {
		return true
	}
	return m.isSwappedOut(e) || slices.ContainsFunc(m.snapshot.Sessions, func(s *harness.LiveSession) bool {
		return s.PID == e.PID && !s.Shared && s.ID != e.SessionID && s.Sign.Time.After(e.Sign.Time)
	})
}

// isSwappedOut reports whether a later hook has named another session, in a process that holds one at a time and that no registry lists.
func (m *Monitor) isSwappedOut(e *hookEvent) bool {
	h, ok := harness.Find[harness.Harness](m.config.Harnesses, e.harness)
	if !ok || listsAllSessions(h) || !h.Info().SwapsSessions {
		return false
	}
	for _, state := range m.states {
		later := state.lastHook
		if later != nil && !later.Ended && later.PID == e.PID && later.SessionID != e.SessionID && later.Sign.Time.After(e.Sign.Time) {
			return true
		}
	}
	return false
}
