package monitor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/store"
)

// Answer carries an answer to a watched run: by its harness's protocol if there
// is one, and else by keys. A stale answer is refused.
func (m *Monitor) Answer(ctx context.Context, ask model.Ask, given model.Answer) error {
	answer, err := ask.Accept(given)
	if err != nil {
		return err
	}
	if answer.Action > 0 { // a plain choice can go by protocol
		switch choice := ask.Actions[answer.Action-1]; choice.Effect {
		case model.EffectAllow:
			answer = model.Answer{Allow: true}
		case model.EffectPick:
			if len(ask.Questions) == 1 {
				answer = model.Answer{Allow: true, Replies: []string{choice.Label}}
			}
		}
	}
	m.answering.Lock()
	defer m.answering.Unlock()

	open, route, err := m.take(ctx, ask, answer)
	switch {
	case err != nil:
		return err
	case open.ID == "":
		return ask.Stale()
	case route != "":
	case open.goesByProtocol() && answer.Action == 0:
		route, err = "protocol", respond(ctx, open, answer)
	default:
		route, err = "keys", m.press(ctx, open, given)
	}
	if err != nil && !errors.Is(err, errUnheeded) {
		return err
	}
	detail := fmt.Sprintf("%s by a person, through %s: %s", ask.Describe(answer), route, ask.Summary)
	return cmp.Or(m.settle(context.WithoutCancel(ctx), open.Ask, detail), err)
}

// take returns an ask as a fresh look finds it, or none if it no longer waits,
// and what answerInLoop made of it. It gives a dialog that is due the time to be drawn.
func (m *Monitor) take(ctx context.Context, ask model.Ask, answer model.Answer) (open openAsk, route string, err error) {
	for {
		open = openAsk{}
		err = m.do(ctx, func(ctx context.Context) {
			m.look(ctx)
			m.judge(ctx)
			if now := m.asks[ask.RunID]; now != nil && now.ID == ask.ID && now.answered.IsZero() {
				open, route = *now, m.answerInLoop(now, answer)
			}
		})
		if err != nil || route != "" || !open.isDialogDue() {
			return open, route, err
		}
		time.Sleep(newsPause)
	}
}

// isDialogDue reports whether an ask that is best answered by keys is so new that its pane may yet show it.
func (a openAsk) isDialogDue() bool {
	if a.dialog != nil || a.agent == nil || a.agent.Pane == nil || time.Since(a.CreatedAt) > drawLimit {
		return false
	}
	return a.requestID == "" || a.sighting.Parent.Key != "" && !a.agent.Captured.IsZero()
}

// answerInLoop gives an answer that needs no I/O, and names the way that it went, or returns "".
func (m *Monitor) answerInLoop(ask *openAsk, answer model.Answer) (route string) {
	memory := m.memory(ask.RunID)
	switch {
	case ask.Kind == model.AskError:
		memory.dismissed = ask.Detail
		return "covey"
	case ask.waiter == nil || answer.Action != 0:
		return ""
	}
	ask.waiter.answer <- answer
	memory.release(func(w *waiter) bool { return w == ask.waiter })
	memory.goOn(time.Now())
	ask.answered = time.Now()
	return "its hook"
}

// goesByProtocol leaves a subagent's ask to keys if it can: the protocol would not close the dialog in its parent's pane.
func (a openAsk) goesByProtocol() bool {
	return a.requestID != "" && (a.sighting.Parent.Key == "" || a.dialog == nil || a.agent.Ambiguous)
}

func respond(ctx context.Context, ask openAsk, answer model.Answer) error {
	waited, err := ask.sighting.Registry.(harness.Responder).Respond(ctx, ask.sighting.Env, ask.sighting.Ref, ask.requestID, answer)
	if err == nil && !waited {
		return ask.Stale()
	}
	return err
}

// settle records an answer that has been given.
func (m *Monitor) settle(ctx context.Context, ask model.Ask, detail string) (err error) {
	ask.State = model.AskAnswered
	stopped := m.do(ctx, func(ctx context.Context) {
		err = m.Store.Write(ctx, func(tx *store.Tx) {
			tx.PutAsk(ask)
			tx.Audit(model.AuditEntry{Time: time.Now(), Action: model.ActionAnswer, RunID: ask.RunID, Detail: detail})
		})
		if now := m.asks[ask.RunID]; now != nil && now.ID == ask.ID {
			now.answered = time.Now()
		}
		m.look(ctx)
		m.lookWithin(newsPause)
		m.judge(ctx)
	})
	return cmp.Or(stopped, err)
}
