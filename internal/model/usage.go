package model

import (
	"fmt"
	"math"
	"strconv"
	"time"
)

// USD is an amount of money in billionths of a dollar, so that a sum is exact
// whatever the order of its terms. In JSON it is a number of dollars.
type USD int64

// Dollar is one US dollar.
const Dollar USD = 1e9

// maxDollars keeps sums of amounts far from overflow.
const maxDollars = 1e9

// Dollars converts a number of dollars.
func Dollars(amount float64) USD { return USD(math.Round(amount * float64(Dollar))) }

// Float returns the amount in dollars.
func (u USD) Float() float64 { return float64(u) / float64(Dollar) }

// MarshalJSON writes the amount in dollars.
func (u USD) MarshalJSON() ([]byte, error) {
	return strconv.AppendFloat(nil, u.Float(), 'f', -1, 64), nil
}

// UnmarshalJSON reads a number of dollars.
func (u *USD) UnmarshalJSON(data []byte) error {
	amount, err := strconv.ParseFloat(string(data), 64)
	if err != nil || !(math.Abs(amount) <= maxDollars) {
		return fmt.Errorf("%s is not an amount of dollars, such as 2.50", data)
	}
	*u = Dollars(amount)
	return nil
}

// Tokens are the token counts of one or more model calls. They never overlap.
type Tokens struct {
	Input      int64 `json:"input" doc:"Input tokens, without those read from or written to the cache."`
	Output     int64 `json:"output" doc:"Output tokens, reasoning included."`
	CacheRead  int64 `json:"cache_read"`
	CacheWrite int64 `json:"cache_write"`
}

// Counted returns the tokens that count toward a limit: all but cache reads.
func (t Tokens) Counted() int64 { return t.Input + t.CacheWrite + t.Output }

// Total returns all tokens, cache reads included.
func (t Tokens) Total() int64 { return t.Counted() + t.CacheRead }

// Usage is the sum of a set of model calls.
type Usage struct {
	Tokens
	Calls         int64 `json:"calls"`
	CostUSD       USD   `json:"cost_usd" doc:"The cost of the calls that have a price."`
	UnpricedCalls int64 `json:"unpriced_calls" doc:"Calls whose price is unknown, and so not in cost_usd."`
	PartialCalls  int64 `json:"partial_calls" doc:"Calls that were not reported in full. Above zero, the other figures are a lower bound."`

	EstimatedCostUSD USD   `json:"estimated_cost_usd" doc:"A guess at the cost of unpriced calls, from the newest priced model of their family. It is not in cost_usd."`
	EstimatedCalls   int64 `json:"estimated_calls" doc:"Those of the unpriced calls that estimated_cost_usd covers."`
}

// Spent returns the cost with its estimated part. Limits and rankings go by it.
func (u Usage) Spent() USD { return u.CostUSD + u.EstimatedCostUSD }

// UncostedCalls returns the number of calls that have neither a price nor an estimate.
func (u Usage) UncostedCalls() int64 { return u.UnpricedCalls - u.EstimatedCalls }

// IsUnknown reports whether there were calls, and nothing is known of any.
func (u Usage) IsUnknown() bool { return u.PartialCalls > 0 && u.Calls == 0 && u.Total() == 0 }

// Add returns the sum of both usages.
func (u Usage) Add(v Usage) Usage { return u.addTimes(v, 1) }

// Sub returns u without v.
func (u Usage) Sub(v Usage) Usage { return u.addTimes(v, -1) }

func (u Usage) addTimes(v Usage, n int64) Usage {
	u.Input += n * v.Input
	u.Output += n * v.Output
	u.CacheRead += n * v.CacheRead
	u.CacheWrite += n * v.CacheWrite
	u.Calls += n * v.Calls
	u.CostUSD += USD(n) * v.CostUSD
	u.UnpricedCalls += n * v.UnpricedCalls
	u.PartialCalls += n * v.PartialCalls
	u.EstimatedCostUSD += USD(n) * v.EstimatedCostUSD
	u.EstimatedCalls += n * v.EstimatedCalls
	return u
}

// Call is one report of one model call: an entry of the ledger.
type Call struct {
	// ID is the call's own identity, prefixed with its harness's name. Every
	// report of a call has the same one, wherever it was read.
	ID    string    `json:"id"`
	Model string    `json:"model"`
	Time  time.Time `json:"time"`
	Tokens
	// CacheWrite1h is the part of CacheWrite that is kept for an hour.
	CacheWrite1h int64 `json:"cache_write_1h,omitempty"`
	// Fast marks a call in the vendor's fast mode or priority tier, and USOnly one that had to be served in the US.
	Fast   bool `json:"fast,omitempty"`
	USOnly bool `json:"us_only,omitempty"`
	// WebSearches counts those that the vendor ran, and charges for, within the call.
	WebSearches int64 `json:"web_searches,omitempty"`
	// ReportedCost is what the harness says the call cost. Zero means that it does not know.
	ReportedCost USD `json:"reported_cost,omitempty"`
	// Partial marks a call that is under way or was cut short: it used at least these tokens.
	Partial bool `json:"partial,omitempty"`
	// SumOf is the number of calls in an entry that sums those of a fleet's worker. It is zero for a call of its own.
	SumOf int64 `json:"sum_of,omitempty"`

	// Copy marks a report that is known to be inherited from another run. It is
	// charged only for as long as no original is known.
	Copy bool `json:"copy,omitempty"`
	// DedupKey is for harnesses that give a copy a new id: a call and its copies
	// have the same deduplication key. A copy has it as its ID too.
	DedupKey string `json:"likeness,omitempty"`
}

// Count returns how many model calls the entry stands for.
func (c Call) Count() int64 { return max(c.SumOf, 1) }

// Merge combines two reports of the same call. Counts only grow while a call
// streams, so the larger wins, and the order of reports does not matter.
func (c Call) Merge(other Call) Call {
	if c == (Call{}) {
		return other
	}
	c.Model = max(c.Model, other.Model)
	if c.Time.IsZero() || !other.Time.IsZero() && other.Time.Before(c.Time) {
		c.Time = other.Time
	}
	c.Input = max(c.Input, other.Input)
	c.Output = max(c.Output, other.Output)
	c.CacheRead = max(c.CacheRead, other.CacheRead)
	c.CacheWrite = max(c.CacheWrite, other.CacheWrite)
	c.CacheWrite1h = max(c.CacheWrite1h, other.CacheWrite1h)
	c.Fast = c.Fast || other.Fast
	c.USOnly = c.USOnly || other.USOnly
	c.WebSearches = max(c.WebSearches, other.WebSearches)
	c.ReportedCost = max(c.ReportedCost, other.ReportedCost)
	c.Partial = c.Partial && other.Partial
	return c
}

// Less returns what is left of a sum of calls without some of them. Copies were never in it.
func (c Call) Less(calls []Call) Call {
	for _, other := range calls {
		if other.Copy {
			continue
		}
		c.Input = max(c.Input-other.Input, 0)
		c.Output = max(c.Output-other.Output, 0)
		c.CacheRead = max(c.CacheRead-other.CacheRead, 0)
		c.CacheWrite = max(c.CacheWrite-other.CacheWrite, 0)
		c.ReportedCost = max(c.ReportedCost-other.ReportedCost, 0)
	}
	if c.Total() == 0 {
		c.ReportedCost = 0
	}
	return c
}

// Usage returns what the call adds to a total, given its cost. A call that
// has reported no tokens counts only as partial.
func (c Call) Usage(cost USD, priced bool) Usage {
	u := Usage{Tokens: c.Tokens}
	if c.Partial {
		u.PartialCalls = 1
	}
	if c.Total() == 0 {
		return u
	}
	u.Calls = c.Count()
	if priced {
		u.CostUSD = cost
	} else {
		u.UnpricedCalls = u.Calls
	}
	return u
}

// Bill is what a harness says that many calls to one model cost together. It
// is never counted: it sets the price of the calls that it covers.
type Bill struct {
	Model string `json:"model"`
	// Time is that of the latest call that the bill can cover.
	Time time.Time `json:"time"`
	Tokens
	CacheWrite1h int64 `json:"cache_write_1h,omitempty"`
	WebSearches  int64 `json:"web_searches,omitempty"`
	Cost         USD   `json:"cost"`
}
