package pool

import (
	"fmt"
	"slices"

	"covey/internal/harness"
	"covey/internal/model"
)

// An ask outlives a suspension by being parked: it stays open, while what raised it is gone. When that
// is back and raises the same ask again, it takes over the parked one, or gets the answer that came meanwhile.

const (
	parkedRefusal = "Not carried out, since covey restarts. Do nothing else: you will be told the user's answer."
	// The answer to a parked ask, as its worker is told it.
	parkedAllowed  = "The user has allowed what covey's restart kept you from (%s). Make exactly that call again."
	parkedAnswered = "The user has answered what you asked before covey's restart (%s): %s. %s"
)

// earlyAnswer is that to a parked ask.
type earlyAnswer struct {
	Ask    model.Ask    `json:"ask"`
	Answer model.Answer `json:"answer"`
}

// parkAsksLocked parks a run's open asks. A worker's driver is told that they are refused, so that it can come to rest.
func (p *Pool) parkAsksLocked(n *node) {
	for i, open := range n.asks {
		if open.isParked {
			continue
		}
		refusal := harness.Command{Reply: &harness.Reply{AskID: open.driverID, Answer: model.Answer{Message: parkedRefusal}}}
		if n.worker != nil && !n.worker.command(refusal) {
			n.worker.interrupt(errSuspended)
		}
		n.asks[i] = p.parked(n, open.Ask)
	}
}

func (p *Pool) parked(n *node, a model.Ask) openAsk {
	return openAsk{Ask: a, isParked: true, deliverLocked: func(answer model.Answer) bool {
		n.earlyAnswers = append(n.earlyAnswers, earlyAnswer{a, answer})
		if n.worker != nil {
			p.deliverMessageLocked(n, tellAnswer(a, answer))
		}
		return true
	}}
}

func tellAnswer(a model.Ask, answer model.Answer) string {
	if answer.Allow && a.Kind != model.AskQuestion {
		return fmt.Sprintf(parkedAllowed, a.Summary)
	}
	return fmt.Sprintf(parkedAnswered, a.Summary, a.Describe(answer), answer.Message)
}

// unparkLocked gives a request the answer that it has had already, or the place of its parked ask. It reports false for a new request.
func (n *node) unparkLocked(open openAsk, request model.Ask) bool {
	if i := slices.IndexFunc(n.earlyAnswers, func(early earlyAnswer) bool { return early.Ask.AsksTheSame(request) }); i >= 0 {
		answer := n.earlyAnswers[i].Answer
		n.earlyAnswers = slices.Delete(n.earlyAnswers, i, i+1)
		open.deliverLocked(answer)
		return true
	}
	i := slices.IndexFunc(n.asks, func(other openAsk) bool { return other.isParked && other.AsksTheSame(request) })
	if i >= 0 {
		open.Ask = n.asks[i].Ask
		n.asks[i] = open
	}
	return i >= 0
}
