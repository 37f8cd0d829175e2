package pool

import (
	"covey/internal/model"
	"covey/internal/policy/budget"
)

// SetDay gives the pool the limit that all runs share, and what the store says they have spent.
// The pool adds its workers' calls as they come, so the limit holds however far the store is behind.
func (p *Pool) SetDay(day model.DailyGuard) {
	p.withLock(func() {
		if day.Since.Equal(p.day.Since) {
			day.Spent = max(day.Spent, p.day.Spent)
		}
		p.day = day
	})
}

// enforceDayLocked cancels the queued workers once the day's budget is exhausted, and fails the others once it is exceeded.
func (p *Pool) enforceDayLocked() {
	day := budget.OfDay(p.day)
	if !day.Exhausted() {
		return
	}
	for _, n := range p.nodes {
		p.stopQueuedLocked(n, atSharedLimit(model.StatusCancelled, day.Reason))
	}
	for _, n := range p.nodes {
		if day.Exceeded() && n.worker != nil && !n.isEnding() {
			p.stopLocked(n, atSharedLimit(model.StatusFailed, day.Reason))
		}
	}
}

// checkDayLocked refuses new work while the day's budget is exhausted.
func (p *Pool) checkDayLocked() error {
	if reason := budget.OfDay(p.day).Reason(); reason != "" {
		return model.Conflict("there is no room for more work today (%s)", reason).WithFix("Raise the guard's limit for the day.").WithFlag("covey guard --daily-cost")
	}
	return nil
}
