package runaway

import (
	"fmt"
	"slices"
	"time"

	"covey/internal/text"
)

const (
	// burnFloor is the fewest tokens a minute that are a sign, whatever is usual.
	burnFloor = 1_500_000
	// burnFactor is how many times the usual pace is far above it.
	burnFactor = 5
	// minPastPaces is how many it takes to tell what is usual, so that a few earlier runaways do not set it.
	minPastPaces = 20
)

// UsualPeriod is the time from which the usual pace is taken.
const UsualPeriod = 30 * 24 * time.Hour

// Burn is what a tree has spent in the last minute.
type Burn struct {
	Tokens int64
	// Largest is the tokens of the largest call, and Model is its model.
	Largest int64
	Model   string
}

// Burn sums the tokens that count toward a limit.
func (t Tree) Burn(now time.Time) (b Burn) {
	for _, run := range t {
		for _, call := range run.Calls {
			if !isWithin(call.Time, PaceWindow, now) {
				continue
			}
			b.Tokens += call.Counted()
			if call.Counted() > b.Largest {
				b.Largest, b.Model = call.Counted(), call.Model
			}
		}
	}
	return b
}

// IsSign reports whether the burn is far above a usual pace, which is zero if it is unknown.
// The largest call is left out: a long session whose cache has expired pays for its whole context once.
func (b Burn) IsSign(usual int64) bool {
	return b.Tokens-b.Largest >= max(burnFloor, burnFactor*usual)
}

func (b Burn) String() string {
	return fmt.Sprintf("It spent %s tokens within a minute", text.Compact(b.Tokens))
}

// Usual returns the pace that nine in ten of some past ones stay within, or zero if they are too few. It sorts them.
func Usual(past []int64) int64 {
	if len(past) < minPastPaces {
		return 0
	}
	slices.Sort(past)
	return past[len(past)*9/10-1]
}
