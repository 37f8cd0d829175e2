package monitor

import (
	"cmp"
	"context"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/store"
	"covey/internal/sys/proc"
)

// hookEvent is an event from a process that was alive.
type hookEvent struct {
	model.HookEvent
	harness string
	// process tells the session's process from a later one with its pid.
	process string
}

func (e *hookEvent) refs() (own, parent harness.Ref) {
	session := harness.Ref{Key: e.SessionID, ID: e.SessionID}
	if e.Child == "" {
		return session, harness.Ref{}
	}
	return harness.Ref{Key: e.Child, ID: e.ChildID}, session
}

// waiter is a hook that waits beside an open dialog.
type waiter struct {
	id    string
	ask   model.Ask
	since time.Time
	// answer is closed to let the hook go without one.
	answer chan model.Answer
}

// Hook takes in a hook's event. If the hook waits, so does Hook: until a person
// answers through covey, the dialog is gone, or ctx ends.
func (m *Monitor) Hook(ctx context.Context, harnessName string, e model.HookEvent) (model.HookReply, error) {
	var w *waiter
	if e.Waits && e.Ask != nil {
		w = &waiter{id: model.NewID(), ask: *e.Ask, since: e.Sign.Time, answer: make(chan model.Answer, 1)}
	}
	var noted *memory
	// A hook that does not wait has hung up by now.
	err := m.do(context.WithoutCancel(ctx), func(ctx context.Context) {
		event := &hookEvent{HookEvent: e, harness: harnessName}
		m.warn(ctx, m.noteTeam(ctx, event))
		if noted = m.note(event); noted != nil && w != nil {
			noted.waiters = append(noted.waiters, w)
		}
		m.lookWithin(newsPause)
		m.judge(ctx)
	})
	if err != nil || noted == nil || w == nil {
		return model.HookReply{}, err
	}
	select {
	case answer, ok := <-w.answer:
		if ok {
			return model.HookReply{Answer: &answer}, nil
		}
	case <-ctx.Done():
		err = m.do(context.WithoutCancel(ctx), func(ctx context.Context) {
			noted.release(func(other *waiter) bool { return other == w })
			m.lookWithin(newsPause)
			m.judge(ctx)
		})
	case <-m.stopped:
	}
	return model.HookReply{}, err
}

// note remembers an event, and returns the memory of its run, or nil if its process is gone.
func (m *Monitor) note(e *hookEvent) *memory {
	info, alive := proc.Lookup(e.PID)
	if !alive || e.SessionID == "" || e.Sign.Time.Add(time.Second).Before(info.Started) {
		return nil
	}
	e.process, e.Sign.Source = info.StartToken, model.SourceHook
	own, parent := e.refs()
	if parent.Key != "" { // a subagent's event shows that its session is alive
		session := *e
		session.Child, session.Agent, session.Ended, session.Ask, session.Sign.Status = "", "", false, nil, ""
		m.note(&session)
	}

	memory := m.memory(store.WatchedID(e.harness, own.Key))
	if last := memory.hook; last != nil {
		isLate := e.Sign.Time.Before(last.Sign.Time) || e.BeforeAsk && last.Sign.Status == model.StatusBlocked
		if isLate || e.Sign.Status == "" && !e.Ended && last.process == e.process {
			return memory
		}
		if e.Agent = cmp.Or(e.Agent, last.Agent); e.Ask == nil && e.Sign.Status == model.StatusBlocked && last.Ask != nil {
			return memory // a reminder says less than the request did
		}
	}
	memory.hook = e
	if e.Sign.Status != model.StatusBlocked {
		memory.release(func(*waiter) bool { return true })
	}
	return memory
}

// forgetDead drops what hooks have said of sessions whose process is gone, or has moved on to another session.
func (m *Monitor) forgetDead() {
	for _, memory := range m.memories {
		e := memory.hook
		if e == nil {
			continue
		}
		info, alive := proc.Lookup(e.PID)
		alive = alive && info.StartToken == e.process
		for _, s := range m.snapshot.Sightings {
			if s.PID == e.PID && !s.Shared && s.ID != e.SessionID && s.Sign.Time.After(e.Sign.Time) {
				alive = false
			}
		}
		if !alive {
			memory.hook = nil
			memory.release(func(*waiter) bool { return true })
		}
	}
}
