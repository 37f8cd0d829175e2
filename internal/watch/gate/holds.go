package gate

import (
	"context"
	"time"

	"covey/internal/model"
	"covey/internal/policy/ask"
	"covey/internal/policy/guard"
	"covey/internal/store"
)

// hold is the one ask for which all held calls of a session wait.
type hold struct {
	ask    model.Ask
	breach guard.Breach
	// isOvernight says that it is for the limit of a day that has ended. Only a person ends it, or a runaway would go on at midnight.
	isOvernight bool
}

// clear sends a conversation its clearance, and after a hold the one that ends it. A hold that outlasts maxHold ends in a stop.
func (g *Gate) clear(ctx context.Context, s *session, arrival guard.Arrival, maxHold time.Duration, send func(model.Clearance)) {
	clearance, changed := g.rule(s, arrival, false)
	if clearance.Signal == model.SignalHold {
		defer g.leave(s)
		send(clearance)
	}
	expired := time.After(maxHold)
	for clearance.Signal == model.SignalHold {
		select {
		case <-changed:
		case <-expired:
			arrival.CanHold = false
		case <-ctx.Done():
			return
		}
		clearance, changed = g.rule(s, arrival, true)
	}
	send(clearance)
}

// rule returns a conversation's clearance, and a channel that is closed when that may have changed.
func (g *Gate) rule(s *session, arrival guard.Arrival, isHeld bool) (model.Clearance, <-chan struct{}) {
	g.mu.Lock()
	defer g.mu.Unlock()
	now := time.Now()
	shared := g.sharedBreachLocked(s)
	if s.hold != nil && s.hold.isOvernight {
		shared = s.hold.breach
	}
	ruling := s.tree.Decide(arrival, shared, now)
	g.saveLocked(s)
	if entry := ruling.Audit; entry.Action != "" {
		g.audit(entry.Action, s.id, entry.Detail)
	}
	if ruling.Signal != model.SignalHold {
		return ruling.Clearance, g.changed
	}
	if !isHeld {
		s.held++
	}
	if s.hold == nil {
		request := model.Ask{Kind: model.AskGuard, Summary: ruling.Breach.Reason, Actions: model.HoldActions()}
		raised := ask.Raise(s.id, request, model.PolicyAsk, now.UTC())
		s.hold = &hold{ask: raised.Ask, breach: ruling.Breach}
		g.record(raised)
	}
	return ruling.Clearance, g.changed
}

// leave notes that a call is held no longer, and withdraws an ask for which no other waits.
func (g *Gate) leave(s *session) {
	g.mu.Lock()
	defer g.mu.Unlock()
	s.held--
	if s.held == 0 && s.hold != nil {
		g.record(ask.Withdraw(s.hold.ask))
		s.hold = nil
	}
}

func (g *Gate) record(change ask.Change) {
	g.journal.Add(func(tx *store.Tx) { change.Record(tx) })
}

// Answer carries out a person's answer to a guard's ask.
func (g *Gate) Answer(ctx context.Context, open model.Ask, answer model.Answer) error {
	decision, err := ask.ByPerson(open, answer)
	if err != nil {
		return err
	}
	if err := g.decide(open, decision); err != nil {
		return err
	}
	return g.journal.Acknowledge(ctx)
}

func (g *Gate) decide(open model.Ask, decision ask.Decision) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	s := g.sessions[open.RunID]
	if s == nil || s.hold == nil || s.hold.ask.ID != open.ID {
		return open.Stale()
	}
	now := time.Now()
	switch breach, choice := s.hold.breach, decision.Answer.Action; {
	case choice == model.HoldStop:
		s.tree.StopHeld(breach)
	case choice == model.HoldUnguarded:
		s.tree.SetOwn(new(model.Guard), s.settings, now)
	case s.hold.isOvernight: // today has room of its own
	case breach.Limit == guard.DailyCost:
		g.day.GoOn()
		g.saveDayLocked()
	case breach.Limit == guard.MaxQuota:
		g.quota.GoOn(s.harness, now)
		g.saveQuotaLocked()
	default:
		s.tree.GoOn(breach.Limit)
	}
	s.hold = nil
	g.saveLocked(s)
	g.record(ask.Decide(open, decision, now))
	g.announceLocked()
	return nil
}
