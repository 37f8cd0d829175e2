package price

import (
	"covey/internal/model"
)

// billTolerance is what a harness's floating-point sum may be off by.
const billTolerance = model.Dollar / 1_000_000

// typical has the usual proportions of rates. It divides a bill for a model that has no family.
var typical = flat(1, 5, 0.1, 1.25, 2).withFastFactor(nil)

// Agrees reports whether a bill is what the standard rates make of its tokens.
func (t *Table) Agrees(bill model.Bill) bool {
	m := t.match(bill.Model)
	return m.isKnown() && nearlyEqual(bill.Cost, searchCost(bill.WebSearches)+tokenCost(m.base, bill.Tokens, bill.CacheWrite1h))
}

// Apportion sets the ReportedCost of the calls that a bill covers, in proportion to what the rates make of
// each, or clears it where the bill only confirms the rates.
//
// A bill may hold more than the calls, such as what a fork has inherited, or less, after a
// crash. So it is taken for a rate, and is handed out whole only if the tokens are the same.
func (t *Table) Apportion(bill model.Bill, calls []model.Call) {
	m := t.match(bill.Model)
	rates := m.tariff
	if m.source == model.PriceNone || rates.base == (model.Rates{}) {
		rates = typical
	}
	weights := make([]model.USD, len(calls))
	var surcharged, standard model.USD
	for i, call := range calls {
		call.WebSearches = 0 // they cost the same on any model
		weights[i] = rates.cost(call)
		surcharged += weights[i]
		standard += tokenCost(rates.base, call.Tokens, call.CacheWrite1h)
	}
	billed := tokenCost(rates.base, bill.Tokens, bill.CacheWrite1h)
	if standard == 0 || billed == 0 {
		return
	}
	// A bill does not say which of its tokens were fast or long, but its calls do.
	expected := billed + scale(surcharged-standard, min(1, float64(billed)/float64(standard)))
	forTokens := max(bill.Cost-searchCost(bill.WebSearches), 0)
	confirms := m.isKnown() && nearlyEqual(forTokens, expected)

	// Running sums are rounded, so that the shares add up exactly.
	var weightSoFar, sharedSoFar model.USD
	for i := range calls {
		weightSoFar += weights[i]
		share := scale(weightSoFar, float64(forTokens)/float64(expected)) - sharedSoFar
		sharedSoFar += share
		calls[i].ReportedCost = share + searchCost(calls[i].WebSearches)
		if confirms {
			calls[i].ReportedCost = 0
		}
	}
}

func (m *match) isKnown() bool { return m.source != model.PriceEstimate && m.source != model.PriceNone }

func nearlyEqual(a, b model.USD) bool { return max(a-b, b-a) <= billTolerance }
