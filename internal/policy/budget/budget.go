// Package budget says whether what has been used is within its limits. It does no I/O, and stops nothing itself.
//
// Work that is under way may use a limit to the full, so it is stopped once the budget is exceeded.
// Nothing starts without room to spare, so it is refused once the budget is exhausted.
package budget

import (
	"fmt"
	"strings"
	"time"

	"covey/internal/model"
	"covey/internal/text"
)

// Budget is some limits, and what has been used of them. A zero limit is not set.
type Budget struct {
	// scope starts the name of each limit.
	scope string
	// tokensKey is the key of maxTokens in a request or the settings.
	tokensKey string

	maxTokens int64
	maxCost   model.USD
	maxTime   model.Duration

	used    model.Usage
	elapsed time.Duration
}

// OfWorker returns a worker's own budget, of tokens and running time.
func OfWorker(run model.Run, now time.Time) Budget {
	return Budget{tokensKey: "max_tokens", maxTokens: run.Limits.MaxTokens, maxTime: run.Limits.Timeout, used: run.Usage, elapsed: run.Clock.Read(now)}
}

// OfTree returns the budget of tokens and dollars that a run shares with its descendants.
func OfTree(run model.Run) Budget {
	return Budget{scope: "tree ", tokensKey: "max_total_tokens", maxTokens: run.Limits.MaxTotalTokens, maxCost: run.Limits.MaxCost, used: run.TreeUsage}
}

// OfSession returns the budget that a guard gives a watched session with its subagents.
func OfSession(guard model.Guard, used model.Usage) Budget {
	return Budget{tokensKey: "max_tokens", maxTokens: guard.MaxTokens, maxCost: guard.MaxCost, used: used}
}

const dayScope = "daily "

// IsReasonOfDay reports whether a reason is that of a budget from OfDay.
func IsReasonOfDay(reason string) bool { return strings.HasPrefix(reason, dayScope+"cost limit:") }

// OfDay returns the budget of dollars that all runs share.
func OfDay(day model.DailyGuard) Budget {
	return Budget{scope: dayScope, maxCost: day.Limit, used: model.Usage{CostUSD: day.Spent}}
}

// Exceeded reports whether more has been used than some limit allows.
func (b Budget) Exceeded() bool {
	return over(b.used.Counted(), b.maxTokens) || over(b.used.Spent(), b.maxCost) || over(model.Duration(b.elapsed), b.maxTime)
}

// Exhausted reports whether some limit leaves no room.
func (b Budget) Exhausted() bool {
	return reached(b.used.Counted(), b.maxTokens) || reached(b.used.Spent(), b.maxCost) || reached(model.Duration(b.elapsed), b.maxTime)
}

// Reason names the limit that leaves no room, with its figures. It is empty unless the budget is exhausted.
func (b Budget) Reason() string {
	switch {
	case reached(b.used.Counted(), b.maxTokens):
		return fmt.Sprintf("%stoken limit: used %s of %s tokens", b.scope, text.Count(b.used.Counted()), text.Count(b.maxTokens))
	case reached(b.used.Spent(), b.maxCost):
		spent := text.Dollars(b.used.Spent())
		if b.used.EstimatedCalls > 0 {
			spent = "~" + spent
		}
		return fmt.Sprintf("%scost limit: spent %s of %s", b.scope, spent, text.Dollars(b.maxCost))
	case reached(model.Duration(b.elapsed), b.maxTime):
		return fmt.Sprintf("%stime limit: ran %s of %s", b.scope, text.Duration(b.elapsed), b.maxTime)
	}
	return ""
}

// Key returns the key of the limit that Reason names, or "".
func (b Budget) Key() string {
	switch {
	case reached(b.used.Counted(), b.maxTokens):
		return b.tokensKey
	case reached(b.used.Spent(), b.maxCost):
		return "max_cost"
	case reached(model.Duration(b.elapsed), b.maxTime):
		return "timeout"
	}
	return ""
}

// CheckRoom refuses to go on with some work, such as "the workflow", if the budget is exhausted.
func (b Budget) CheckRoom(work string) error {
	if !b.Exhausted() {
		return nil
	}
	return model.Conflict("%s has no room to go on (%s)", work, b.Reason()).
		WithFix("Raise the limit, which covers what has been used already.").
		WithFlag("--" + strings.ReplaceAll(b.Key(), "_", "-")).At("limits." + b.Key())
}

// TimeLeft returns the running time until the time limit.
func (b Budget) TimeLeft() time.Duration { return time.Duration(b.maxTime) - b.elapsed }

func over[T ~int64](used, limit T) bool    { return limit > 0 && used > limit }
func reached[T ~int64](used, limit T) bool { return limit > 0 && used >= limit }
