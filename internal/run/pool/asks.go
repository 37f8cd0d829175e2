package pool

import (
	"context"
	"slices"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/policy/ask"
	"covey/internal/store"
)

// maxOpenAsks is far more than the tool calls of one reply.
const maxOpenAsks = 200

// openAsk is a worker's or a workflow's ask that waits for a person.
type openAsk struct {
	model.Ask
	// driverID is the id that the ask has for what raised it. A parked one has none.
	driverID string
	// deliverLocked hands the answer to what waits for it, and reports whether it could.
	deliverLocked func(model.Answer) bool
	// isParked says that what raised it is gone, for a restart.
	isParked bool
}

func everyAsk(openAsk) bool { return true }

// Answer decides a worker's or a workflow's open ask. A stale answer is refused.
func (p *Pool) Answer(ctx context.Context, a model.Ask, answer model.Answer) error {
	decision, err := ask.ByPerson(a, answer)
	if err != nil {
		return err
	}
	wasOpen := false
	p.withLock(func() {
		n := p.nodes[a.RunID]
		if n == nil || n.isEnding() {
			return
		}
		if i := slices.IndexFunc(n.asks, func(open openAsk) bool { return open.ID == a.ID }); i >= 0 {
			wasOpen = true
			p.applyAskLocked(n, n.asks[i], ask.Decide(n.asks[i].Ask, decision, time.Now()))
		}
	})
	if !wasOpen {
		return a.Stale()
	}
	return p.journal.Acknowledge(ctx)
}

// raiseWorkerAskLocked answers a driver's ask by its ruling or the worker's policy, or else blocks the worker on it.
func (p *Pool) raiseWorkerAskLocked(n *node, request model.Ask) {
	w := n.worker
	if len(n.asks) >= maxOpenAsks {
		p.stopLocked(n, failed(n.run.Harness+" asks without waiting for the answers"))
		return
	}
	open := openAsk{driverID: request.ID, deliverLocked: func(answer model.Answer) bool {
		isDelivered := w.command(harness.Command{Reply: &harness.Reply{AskID: request.ID, Answer: answer, IsPersonal: answer.From != ""}})
		if !isDelivered {
			p.stopLocked(n, failed(n.run.Harness+" asks without reading the answers"))
		}
		return isDelivered
	}}
	p.raiseAskLocked(n, open, request, w.profile().Permissions)
}

// raiseAskLocked starts the life of an ask, unless that has begun before a restart.
func (p *Pool) raiseAskLocked(n *node, open openAsk, request model.Ask, policy model.Policy) {
	if !n.unparkLocked(open, request) {
		p.applyAskLocked(n, open, ask.Raise(n.run.ID, request, policy, time.Now()))
	}
	if p.isSuspended && !n.isEnding() {
		p.parkAsksLocked(n)
	}
}

// applyPolicyLocked decides those of a worker's open asks that its policy no longer leaves to a person.
func (p *Pool) applyPolicyLocked(n *node) {
	for _, open := range slices.Clone(n.asks) {
		if decision, isDecided := ask.ByPolicy(open.Ask, n.worker.profile().Permissions); isDecided {
			p.applyAskLocked(n, open, ask.Decide(open.Ask, decision, time.Now()))
		}
	}
}

func (p *Pool) withdrawAsksLocked(n *node, match func(openAsk) bool) {
	for _, open := range slices.Clone(n.asks) {
		if match(open) {
			p.applyAskLocked(n, open, ask.Withdraw(open.Ask))
		}
	}
}

// applyAskLocked carries out a step in an ask's life: it delivers a decision, stores the step, and blocks or unblocks the run.
func (p *Pool) applyAskLocked(n *node, open openAsk, change ask.Change) {
	if change.Decision != nil && !open.deliverLocked(change.Decision.Answer) {
		return // the attempt's end withdraws the ask
	}
	open.Ask = change.Ask
	n.asks = slices.DeleteFunc(n.asks, func(other openAsk) bool { return other.ID == open.ID })
	if open.State == model.AskOpen {
		n.asks = append(n.asks, open)
	}
	p.journal.Add(func(tx *store.Tx) { change.Record(tx) })
	p.refreshLocked(n)
	if change.Decision != nil && open.isParked {
		p.continueLocked(n)
	}
}
