package price

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"covey/internal/model"
)

func TestApportion(t *testing.T) {
	// At the built-in rates, 50,000 tokens of claude-opus-5-6 cost a dollar.
	plain := model.Call{Tokens: model.Tokens{Output: 50_000}}
	fast, searching := plain, plain
	fast.Fast, searching.WebSearches = true, 10
	for name, c := range map[string]struct {
		model            string
		output, searches int64
		cost             float64
		calls            []model.Call
		want             []float64
	}{
		"the rates are confirmed":        {"claude-opus-5-6", 100_000, 0, 2, []model.Call{plain, plain}, []float64{0, 0}},
		"so they are with surcharges":    {"claude-opus-5-6", 150_000, 10, 4.1, []model.Call{fast, searching}, []float64{0, 0}},
		"a discount":                     {"claude-opus-5-6", 100_000, 10, 1.6, []model.Call{fast, searching}, []float64{1, 0.6}},
		"an estimate becomes a price":    {"claude-opus-9", 100_000, 0, 2, []model.Call{plain, plain}, []float64{1, 1}},
		"a model without a family":       {"claude-sonata-1", 100_000, 0, 9, []model.Call{fast, plain}, []float64{6, 3}},
		"a fork's bill has its source's": {"claude-opus-9", 500_000, 0, 30, []model.Call{plain}, []float64{3}},
		"a crash has lost some":          {"claude-opus-9", 50_000, 0, 6, []model.Call{fast, fast}, []float64{6, 6}},
		"a bill without tokens":          {"claude-opus-9", 0, 0, 6, []model.Call{plain}, []float64{0}},
	} {
		bill := model.Bill{Model: c.model, Tokens: model.Tokens{Output: c.output}, WebSearches: c.searches, Cost: model.Dollars(c.cost)}
		New(nil).Apportion(bill, c.calls)
		if !slices.EqualFunc(c.calls, c.want, func(got model.Call, want float64) bool { return got.ReportedCost == model.Dollars(want) }) {
			t.Errorf("%s: got %+v, want %v", name, c.calls, c.want)
		}
	}
}

func TestSharesAddUpToTheBill(t *testing.T) {
	count := rapid.Int64Range(1, 200_000)
	rapid.Check(t, func(t *rapid.T) {
		bill := model.Bill{Model: rapid.SampledFrom([]string{"claude-haiku-9", "unheard-of"}).Draw(t, "model")}
		calls := make([]model.Call, rapid.IntRange(1, 50).Draw(t, "calls"))
		for i := range calls {
			calls[i] = call(bill.Model, count.Draw(t, "input"), count.Draw(t, "output"), 0, 0)
			calls[i].Fast = rapid.Bool().Draw(t, "fast")
			bill.Input, bill.Output = bill.Input+calls[i].Input, bill.Output+calls[i].Output
		}
		bill.Cost = model.USD(rapid.Int64Range(1e6, 1e12).Draw(t, "cost"))
		New(nil).Apportion(bill, calls)
		var sum model.USD
		for _, c := range calls {
			sum += c.ReportedCost
		}
		if sum != bill.Cost {
			t.Fatalf("the shares come to %d of %d", sum, bill.Cost)
		}
	})
}
