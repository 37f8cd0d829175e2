package pool

import (
	"fmt"
	"slices"
	"time"

	"covey/internal/model"
	"covey/internal/store"
	"covey/internal/text"
)

// A threshold says whether a figure has reached its limit. Work that is under
// way may use a limit to the full; nothing starts without room to spare.
type threshold func(used, limit int64) bool

func overLimit(used, limit int64) bool { return limit > 0 && used > limit }
func atLimit(used, limit int64) bool   { return limit > 0 && used >= limit }

// limitReached names the limit that a worker has reached, with the figures, or returns "".
func (w *worker) limitReached(reached threshold) string {
	limits, tokens, elapsed := w.run.Limits, w.run.Usage.Counted(), w.run.Clock.Read(time.Now())
	switch {
	case reached(tokens, limits.MaxTokens):
		return fmt.Sprintf("token limit: used %s of %s tokens", text.Count(tokens), text.Count(limits.MaxTokens))
	case reached(int64(elapsed), int64(limits.Timeout)):
		return fmt.Sprintf("time limit: ran %s of %s", text.Duration(elapsed), limits.Timeout)
	}
	return ""
}

// limitReached names the limit that a tree has reached, with the figures, or returns "".
func (g *group) limitReached(reached threshold) string {
	limits, used := g.run.Limits, g.run.TreeUsage
	switch {
	case reached(used.Counted(), limits.MaxTotalTokens):
		return fmt.Sprintf("tree token limit: used %s of %s tokens", text.Count(used.Counted()), text.Count(limits.MaxTotalTokens))
	case reached(int64(used.Spent()), int64(limits.MaxCost)):
		spent := text.Dollars(used.Spent())
		if used.EstimatedCalls > 0 {
			spent = "~" + spent
		}
		return fmt.Sprintf("tree cost limit: spent %s of %s", spent, text.Dollars(limits.MaxCost))
	}
	return ""
}

// meter counts reports of model calls, and stops what has crossed a limit.
func (p *Pool) meter(w *worker, calls ...model.Call) {
	for _, call := range calls {
		p.count(w, call)
	}
	if w.limitReached(overLimit) != "" {
		p.stopAtLimit(w)
	}
	if g := w.group.payer; g.limitReached(overLimit) != "" {
		p.spend(g, overLimit)
	}
}

func (p *Pool) count(w *worker, call model.Call) {
	g, prices := w.group.payer, p.store.Prices()
	before, isKnown := w.calls[call.ID]
	if !isKnown {
		w.unbilled = append(w.unbilled, call.ID)
	}
	after := before.Merge(call)
	w.calls[call.ID] = after
	change := prices.Usage(after).Sub(prices.Usage(before))
	w.run.Usage, g.run.TreeUsage = w.run.Usage.Add(change), g.run.TreeUsage.Add(change)
	if change.Counted() > 0 {
		w.stepsSinceCall = 0
	}
	runID := w.run.ID
	p.journal.add(func(tx *store.Tx) { tx.AddCall(runID, call) })

	if change.UncostedCalls() > 0 && g.run.Limits.MaxCost > 0 {
		p.warn(w, fmt.Sprintf(`the cost limit cannot be enforced on %s, which has no known price: add it to "prices" in covey.json`, after.Model))
	}
}

// applyBill prices a worker's latest calls to a model by its harness's own figure.
func (p *Pool) applyBill(w *worker, bill model.Bill) {
	var calls []model.Call
	w.unbilled = slices.DeleteFunc(w.unbilled, func(id string) bool {
		isCovered := w.calls[id].Model == bill.Model
		if isCovered {
			calls = append(calls, w.calls[id])
		}
		return isCovered
	})
	p.store.Prices().Apportion(bill, calls)
	p.meter(w, slices.DeleteFunc(calls, func(call model.Call) bool { return call.ReportedCost == 0 })...)
}

// watchClock has a worker stopped when its time is up, if its clock is running.
func (p *Pool) watchClock(w *worker) {
	if w.alarm != nil {
		w.alarm.Stop()
	}
	if w.run.Status != model.StatusRunning {
		return
	}
	w.alarm = time.AfterFunc(time.Duration(w.run.Limits.Timeout)-w.run.Clock.Read(time.Now()), func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if w.run.Status == model.StatusRunning && w.limitReached(atLimit) != "" {
			p.stopAtLimit(w)
		}
	})
}

func (p *Pool) stopAtLimit(w *worker) {
	if w.ending != nil {
		return
	}
	p.audit(model.ActionLimit, w.run.ID, w.limitReached(atLimit))
	p.stop(w, ending{model.StatusFailed, func() string { return w.limitReached(atLimit) }})
}

// spend ends a tree that has reached a limit: its queued workers are cancelled,
// and the others fail if it is over the limit.
func (p *Pool) spend(g *group, reached threshold) {
	if !g.spent {
		g.spent = true
		p.audit(model.ActionLimit, g.run.ID, g.limitReached(reached))
	}
	reason := func() string { return g.limitReached(atLimit) }
	paidFor := slices.DeleteFunc(slices.Clone(p.groups), func(other *group) bool { return other.payer != g || other == g })
	for _, other := range append(paidFor, g) { // a lead's workers before it, so that they get the reason too
		p.stopQueued(other, ending{model.StatusCancelled, reason})
		if g.limitReached(overLimit) != "" {
			p.stopGroup(other, ending{model.StatusFailed, reason})
		}
	}
}

// setLimits replaces the limits of a worker and its tree that are set, unless that leaves no room.
func (w *worker) setLimits(to model.Limits) error {
	g := w.group.payer
	own, shared := w.run.Limits, g.run.Limits
	w.run.Limits = model.Limits{MaxTokens: to.MaxTokens, Timeout: to.Timeout}.Or(own)
	g.run.Limits = model.Limits{MaxWorkers: to.MaxWorkers, MaxTotalTokens: to.MaxTotalTokens, MaxCost: to.MaxCost}.Or(shared)
	reason, flags := w.limitReached(atLimit), "--max-tokens or --timeout"
	if reason == "" {
		reason, flags = g.limitReached(atLimit), "--max-total-tokens or --max-cost"
	}
	if reason == "" {
		g.spent = false
		return nil
	}
	w.run.Limits, g.run.Limits = own, shared
	return model.Conflict("worker %s has no room to go on (%s)", model.ShortID(w.run.ID), reason).
		WithFix("Raise the limit with %s. It covers what has been used already.", flags)
}
