package pool

import (
	"context"
	"fmt"
	"slices"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/store"
)

const (
	byPerson = "a person"
	// maxOpenAsks is far more than the tool calls of one reply.
	maxOpenAsks = 200
)

// openAsk is an ask that waits for a person.
type openAsk struct {
	model.Ask
	driverID string
}

// raise answers a driver's ask by the worker's policy, or else blocks the worker on it.
func (p *Pool) raise(w *worker, ask model.Ask) {
	open := openAsk{Ask: ask, driverID: ask.ID}
	open.RunID = w.run.ID
	if p.answerByPolicy(w, open) {
		return
	}
	if len(w.asks) >= maxOpenAsks {
		p.stop(w, failed(w.run.Harness+" asks without waiting for the answers"))
		return
	}
	open.ID, open.State, open.CreatedAt = model.NewID(), model.AskOpen, time.Now()
	w.asks = append(w.asks, open)
	p.putAsk(w, open.Ask)
}

// answerByPolicy reports false if the ask is for a person.
func (p *Pool) answerByPolicy(w *worker, ask openAsk) bool {
	answer := model.Answer{Message: "This run may not do that. Go on without it, and say what you left undone."}
	policy := w.chain[0].Permissions
	switch {
	case policy == model.PolicyAsk:
		return false
	case ask.Kind == model.AskQuestion:
		answer.Message = "Nobody is here to answer questions. Decide for yourself, and say what you assumed."
	case policy == model.PolicyAllow:
		answer = model.Answer{Allow: true}
	}
	p.reply(w, ask, answer, "policy "+string(policy))
	return true
}

// Answer settles a worker's or a workflow's open ask. A stale answer is refused.
func (p *Pool) Answer(ctx context.Context, ask model.Ask, answer model.Answer) error {
	answer, err := ask.Accept(answer)
	if err != nil {
		return err
	}
	if !p.answer(ask, answer) {
		return ask.Stale()
	}
	return p.acknowledge(ctx)
}

func (p *Pool) answer(ask model.Ask, answer model.Answer) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if g := p.group(ask.RunID); g != nil && g.flow != nil {
		return g.flow.answer(ask, answer)
	}
	w := p.workers[ask.RunID]
	if w == nil || w.ending != nil {
		return false
	}
	i := slices.IndexFunc(w.asks, func(open openAsk) bool { return open.ID == ask.ID })
	if i < 0 {
		return false
	}
	p.reply(w, w.asks[i], answer, byPerson)
	p.closeAsk(w, w.asks[i], model.AskAnswered)
	return true
}

func (p *Pool) reply(w *worker, to openAsk, answer model.Answer, by string) {
	select {
	case w.commands <- harness.Command{Reply: &harness.Reply{AskID: to.driverID, Answer: answer}}:
		p.auditAnswer(to.Ask, answer, by)
	default:
		p.stop(w, failed(w.run.Harness+" asks without reading the answers"))
	}
}

func (p *Pool) auditAnswer(ask model.Ask, answer model.Answer, by string) {
	p.audit(model.ActionAnswer, ask.RunID, fmt.Sprintf("%s by %s: %s", ask.Describe(answer), by, ask.Summary))
}

func (p *Pool) withdraw(w *worker, driverID string) {
	if i := slices.IndexFunc(w.asks, func(open openAsk) bool { return open.driverID == driverID }); i >= 0 {
		p.closeAsk(w, w.asks[i], model.AskWithdrawn)
	}
}

func (p *Pool) closeAsk(w *worker, ask openAsk, state model.AskState) {
	w.asks = slices.DeleteFunc(w.asks, func(open openAsk) bool { return open.ID == ask.ID })
	ask.State = state
	p.putAsk(w, ask.Ask)
}

// putAsk stores an ask, and blocks or unblocks its worker.
func (p *Pool) putAsk(w *worker, ask model.Ask) {
	p.journal.add(func(tx *store.Tx) { tx.PutAsk(ask) })
	p.refresh(w)
}
