package monitor

import (
	"cmp"
	"context"
	"reflect"
	"time"

	"covey/internal/config"
	"covey/internal/model"
	"covey/internal/policy/ask"
	"covey/internal/store"
)

// A rule's answer goes only by a hook or a protocol, which tie it to the very call that was judged. Keys would not.

// ApplyRules judges the open asks anew, after a change to the rules.
func (m *Monitor) ApplyRules(ctx context.Context) error {
	return m.inLoop(ctx, func(ctx context.Context) error {
		for _, t := range m.asks {
			t.isRulingStale = true
		}
		return m.reconcile(ctx)
	})
}

// judge returns what the rules make of an ask in a session's tree. A subagent's folder is its session's.
func (m *Monitor) judge(ctx context.Context, session model.Run, request model.Ask) *model.Ruling {
	subject := config.Subject{Env: m.config.Env, Dir: session.Cwd, Tree: cmp.Or(session.ParentID, session.ID), Watched: true}
	return m.config.Rules.Judge(ctx, subject, request)
}

// AnswerByRule decides a hook's ask, if a rule does so before the hook leaves and ends ctx. It never waits for the loop.
func (m *Monitor) AnswerByRule(ctx context.Context, harnessName string, event model.HookEvent) (model.Answer, bool) {
	e := &hookEvent{HookEvent: event, harness: harnessName}
	if e.Ask == nil || e.Ask.Input == nil {
		return model.Answer{}, false
	}
	session := model.Run{ID: store.WatchedID(e.harness, e.SessionID), Cwd: e.Cwd}
	if stored, err := m.config.Store.Run(ctx, session.ID); err == nil && !stored.IsRemote() && stored.Cwd != "" {
		session = stored.Run // the hook's directory follows the shell
	}
	request := *e.Ask
	request.Ruling = m.judge(ctx, session, request)
	own, _ := e.refs()
	change := ask.Raise(store.WatchedID(e.harness, own.Key), request, model.PolicyAsk, time.Now())
	if change.Decision == nil || e.BeforeAsk && change.Decision.Answer.Allow || ctx.Err() != nil {
		return model.Answer{}, false
	}
	change.Decision.Through = routeHook
	m.ruledAt.Store(new(time.Now()))
	m.inBackground(func(ctx context.Context) error {
		return m.config.Store.Write(context.WithoutCancel(ctx), func(tx *store.Tx) { change.Record(tx) })
	})
	return change.Decision.Answer, true
}

// addRuling gives an ask its ruling, which holds for as long as the call and the rules stay the same.
func (r *reconciler) addRuling(ctx context.Context, t, earlier *trackedAsk, s subject) {
	isSameCall := earlier != nil && earlier.ask.ID == t.ask.ID && earlier.waiter == t.waiter && earlier.requestID == t.requestID &&
		reflect.DeepEqual(earlier.ask.Input, t.ask.Input)
	if isSameCall {
		t.delivery = earlier.delivery
	}
	switch {
	case t.delivery == deliveryFailed:
		t.ask.Ruling = &model.Ruling{Finding: model.FindingOpen, Reason: "a rule's answer did not reach the session"}
	case isSameCall && (!earlier.isRulingStale || t.delivery == deliveryBegun):
		t.ask.Ruling = earlier.ask.Ruling
	default:
		t.ask.Ruling = r.monitor.judge(ctx, r.stored[s.root.runID], t.ask)
		if t.wasAnnounced {
			t.leaveToPerson()
		}
	}
}

// leaveToPerson has a ruling neither decide the ask nor offer a rule for its like, which could not answer either.
func (t *trackedAsk) leaveToPerson() {
	if _, isDecided := ask.ByRule(t.ask); isDecided {
		t.ask.Ruling = &model.Ruling{Finding: model.FindingOpen, Reason: "one matches, but only keys reach this dialog, and a rule presses none"}
	} else if t.ask.Ruling != nil {
		t.ask.Ruling.Like = nil
	}
}

// delivery is how far a rule's answer has come.
type delivery int

const (
	deliveryBegun delivery = iota + 1
	deliveryFailed
)

// isForRule reports whether a rule answers the ask, so that no person need hear of it.
func (t *trackedAsk) isForRule() bool {
	_, isDecided := ask.ByRule(t.ask)
	return isDecided && (t.waiter != nil || t.requestID != "")
}

// deliverRulings answers the asks that rules have decided.
func (m *Monitor) deliverRulings() {
	for _, t := range m.asks {
		if !t.isForRule() || t.isAnswered() || t.delivery != 0 {
			continue
		}
		t.delivery = deliveryBegun
		m.ruledAt.Store(new(time.Now()))
		decision, _ := ask.ByRule(t.ask)
		decision.Through = routeProtocol
		if t.waiter != nil {
			decision.Through = routeHook
			m.answerInLoop(t, routeHook, decision.Answer)
		}
		tracked := *t
		m.inBackground(func(ctx context.Context) error { return m.deliverRuling(ctx, tracked, decision) })
	}
}

// deliverRuling records a rule's answer, after sending it if that takes I/O. If it fails, the ask goes to a person.
func (m *Monitor) deliverRuling(ctx context.Context, t trackedAsk, decision ask.Decision) error {
	if decision.Through == routeHook || answerByProtocol(ctx, t, decision.Answer) == nil {
		return m.recordAnswer(ctx, ask.Decide(t.ask, decision, time.Now()))
	}
	return m.inLoop(ctx, func(ctx context.Context) error {
		if current := m.asks[t.ask.RunID]; current != nil && current.requestID == t.requestID {
			current.delivery = deliveryFailed
		}
		m.refresh(ctx)
		return nil
	})
}
