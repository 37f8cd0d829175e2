package monitor

import (
	"cmp"
	"context"
	"errors"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/policy/ask"
	"covey/internal/sys/wakeup"
)

// The routes by which an answer reaches a watched run, as the audit log names them.
const (
	routeDismissal = "covey"
	routeHook      = "its hook"
	routeProtocol  = "protocol"
	routeKeys      = "keys"
)

// Answer carries an answer to a watched run: by its hook or its harness's
// protocol if it can, and else by keys. A stale answer is refused.
func (m *Monitor) Answer(ctx context.Context, open model.Ask, given model.Answer) error {
	decision, err := ask.ByPerson(open, given)
	if err != nil {
		return err
	}
	decision.Answer = withoutChoiceNumber(open, decision.Answer)

	m.answerMu.Lock()
	defer m.answerMu.Unlock()
	m.answering.Store(&open.ID)
	defer m.answering.Store(nil)
	tracked, route, err := m.chooseRoute(ctx, open, decision.Answer)
	if err != nil {
		return err
	}
	switch route {
	case routeProtocol:
		err = answerByProtocol(ctx, tracked, decision.Answer)
	case routeKeys:
		err = m.answerByKeys(ctx, tracked, given)
	}
	if err != nil && !errors.Is(err, errDialogStillOpen) {
		return err
	}
	decision.Through = route
	recordErr := m.recordAnswer(context.WithoutCancel(ctx), ask.Decide(tracked.ask, decision, time.Now()))
	return cmp.Or(recordErr, err)
}

// withoutChoiceNumber puts a plain choice in the terms of a hook or a protocol, which know no numbers.
func withoutChoiceNumber(open model.Ask, answer model.Answer) model.Answer {
	if answer.Action == 0 {
		return answer
	}
	switch choice := open.Actions[answer.Action-1]; {
	case choice.Effect == model.EffectAllow:
		return model.Answer{Allow: true}
	case choice.Effect == model.EffectPick && len(open.Questions) == 1:
		return model.Answer{Allow: true, Replies: []string{choice.Label}}
	}
	return answer
}

// chooseRoute returns an ask as a fresh scan finds it, and the route for its answer. An answer whose
// route needs no I/O has been given by then. For the others, it gives a dialog that is due time to be drawn.
func (m *Monitor) chooseRoute(ctx context.Context, open model.Ask, answer model.Answer) (trackedAsk, string, error) {
	for {
		var tracked trackedAsk // a copy, for use outside the loop
		var route string
		err := m.inLoop(ctx, func(ctx context.Context) error {
			m.scan(ctx)
			if err := m.reconcile(ctx); err != nil {
				return err // the ways to answer may be out of date
			}
			if current := m.asks[open.RunID]; current != nil && current.ask.ID == open.ID && !current.isAnswered() && !current.isForRule() {
				tracked = *current
				route = current.routeFor(answer)
				m.answerInLoop(current, route, answer)
			}
			return nil
		})
		switch {
		case err != nil:
			return trackedAsk{}, "", err
		case route == "":
			return trackedAsk{}, "", open.Stale()
		case route == routeDismissal || route == routeHook || !tracked.isDialogDue():
			return tracked, route, nil
		}
		if err := wakeup.Sleep(ctx, redrawDelay); err != nil {
			return trackedAsk{}, "", err
		}
	}
}

func (t *trackedAsk) routeFor(answer model.Answer) string {
	switch {
	case t.ask.Kind == model.AskError:
		return routeDismissal
	case answer.Action != 0:
		return routeKeys
	case t.waiter != nil:
		return routeHook
	case t.requestID == "":
		return routeKeys
	case t.listing.Parent.Key != "" && t.dialog != nil && !t.process.Ambiguous:
		return routeKeys // the protocol would not close a subagent's dialog in its parent's pane
	}
	return routeProtocol
}

// isDialogDue reports whether an ask that is best answered by keys is so new that its pane may yet show it.
func (t *trackedAsk) isDialogDue() bool {
	hasPane := t.process != nil && t.process.Pane != nil
	if t.dialog != nil || !hasPane || time.Since(t.ask.CreatedAt) > redrawTimeout {
		return false
	}
	if t.requestID == "" {
		return true
	}
	isSubagents := t.listing.Parent.Key != ""
	return isSubagents && !t.process.CapturedAt.IsZero()
}

// answerInLoop gives an answer whose route needs no I/O.
func (m *Monitor) answerInLoop(t *trackedAsk, route string, answer model.Answer) {
	state := m.stateOf(t.ask.RunID)
	switch route {
	case routeDismissal:
		state.dismissedError = t.ask.Detail
	case routeHook:
		t.waiter.answer <- answer
		state.release(func(w *waiter) bool { return w == t.waiter })
		state.dialogClosed(time.Now())
	default:
		return
	}
	t.answeredAt = time.Now()
}

func answerByProtocol(ctx context.Context, t trackedAsk, answer model.Answer) error {
	responder := t.listing.Registry.(harness.Responder) // only one gives a request id
	wasWaiting, err := responder.Respond(ctx, t.listing.Env, t.listing.Ref, t.requestID, answer)
	if err == nil && !wasWaiting {
		return t.ask.Stale()
	}
	return err
}

// recordAnswer stores an answer that has been given, together with the status that follows.
func (m *Monitor) recordAnswer(ctx context.Context, answered ask.Change) error {
	return m.inLoop(ctx, func(ctx context.Context) error {
		if current := m.asks[answered.Ask.RunID]; current != nil && current.ask.ID == answered.Ask.ID {
			current.answeredAt = time.Now()
		}
		m.unsavedAnswers = append(m.unsavedAnswers, answered)
		m.scan(ctx)
		m.scanWithin(redrawDelay)
		return m.reconcile(ctx)
	})
}
