package price

import (
	"math"
	"math/bits"

	"covey/internal/model"
)

// rulesRevision is raised with any change to how a cost follows from the rates, so that stored history is priced anew.
const rulesRevision = 1

const (
	usOnlyFactor      = 1.1
	defaultFastFactor = 2
	webSearchCost     = model.Dollar / 100
	// maxCost caps one call, so that absurd counts in a damaged transcript cannot turn a total negative.
	maxCost = 1_000_000 * model.Dollar
)

// fastFactors holds the exceptions to defaultFastFactor, by normalized name.
var fastFactors = map[string]float64{"claude-opus-4-7": 6, "gpt-5-5": 2.5}

// tariff is all the rates of one model. Its field names are part of a Table's fingerprint.
type tariff struct {
	base model.Rates
	// tiers are in rising order.
	tiers []tier
	// fastFactor is what a fast call costs over a standard one, as a factor, or zero if the source does not say.
	fastFactor float64
}

// tier prices the whole of a call whose prompt has more than some tokens.
type tier struct {
	above int64
	rates model.Rates
}

func (t tariff) withFastFactor(names []string) tariff {
	for _, name := range names {
		if t.fastFactor == 0 {
			t.fastFactor = fastFactors[name]
		}
	}
	if t.fastFactor == 0 {
		t.fastFactor = defaultFastFactor
	}
	return t
}

func (t tariff) cost(call model.Call) model.USD {
	rates := t.base
	prompt := (call.Input + call.CacheRead + call.CacheWrite) / call.Count() // many short calls are no long one
	for _, long := range t.tiers {
		if prompt > long.above {
			rates = long.rates
		}
	}
	cost := tokenCost(rates, call.Tokens, call.CacheWrite1h)
	if call.Fast {
		cost = scale(cost, t.fastFactor)
	}
	if call.USOnly {
		cost = scale(cost, usOnlyFactor)
	}
	return min(cost+searchCost(call.WebSearches), maxCost)
}

func scale(amount model.USD, factor float64) model.USD {
	return model.USD(min(math.Round(float64(amount)*factor), float64(maxCost)))
}

func searchCost(searches int64) model.USD { return scale(webSearchCost, float64(max(searches, 0))) }

// tokenCost sums in 128 bits and rounds once, to a billionth of a dollar.
func tokenCost(r model.Rates, used model.Tokens, cacheWrite1h int64) model.USD {
	const million = 1_000_000
	written := max(used.CacheWrite, 0)
	forAnHour := min(max(cacheWrite1h, 0), written)

	var high, low uint64 = 0, million / 2
	for _, term := range [...]struct {
		tokens int64
		rate   model.USD
	}{
		{used.Input, r.Input},
		{used.Output, r.Output},
		{used.CacheRead, r.CacheRead},
		{written - forAnHour, r.CacheWrite},
		{forAnHour, r.CacheWrite1h},
	} {
		h, l := bits.Mul64(uint64(max(term.tokens, 0)), uint64(max(term.rate, 0)))
		var carry uint64
		low, carry = bits.Add64(low, l, 0)
		high += h + carry
		if high >= million {
			return maxCost
		}
	}
	cost, _ := bits.Div64(high, low, million)
	return model.USD(min(cost, uint64(maxCost)))
}
