package budget

import (
	"testing"
	"time"

	"covey/internal/model"
	"covey/internal/price"
)

func TestThresholds(t *testing.T) {
	now := time.Now()
	limits := model.Limits{MaxTokens: 100, Timeout: model.Duration(time.Minute), MaxTotalTokens: 1000, MaxCost: model.Dollar}
	tokens := func(n int64) model.Usage { return model.Usage{Tokens: model.Tokens{Input: n, CacheRead: 1e6}} }
	worker := func(used model.Usage, ran time.Duration) Budget {
		return OfWorker(model.Run{Limits: limits, Usage: used, Clock: model.Clock{Since: now.Add(-ran)}}, now)
	}
	tree := func(used model.Usage) Budget { return OfTree(model.Run{Limits: limits, TreeUsage: used}) }
	estimate := model.Usage{CostUSD: model.Dollars(0.5), EstimatedCostUSD: model.Dollars(0.7), EstimatedCalls: 1}

	for _, c := range []struct {
		budget   Budget
		exceeded bool
		reason   string
	}{
		{worker(tokens(99), 59*time.Second), false, ""},
		{worker(tokens(100), 0), false, "token limit: used 100 of 100 tokens"},
		{worker(tokens(101), 0), true, "token limit: used 101 of 100 tokens"},
		{worker(tokens(0), 61*time.Second), true, "time limit: ran 1m 01s of 1m"},
		{tree(tokens(999)), false, ""},
		{tree(tokens(1001)), true, "tree token limit: used 1,001 of 1,000 tokens"},
		{tree(estimate), true, "tree cost limit: spent ~$1.20 of $1.00"},
		{OfTree(model.Run{TreeUsage: estimate}), false, ""},
	} {
		if b := c.budget; b.Exceeded() != c.exceeded || b.Exhausted() != (c.reason != "") || b.Reason() != c.reason {
			t.Errorf("%+v: exceeded is %t, and the reason %q; want %t and %q", b, b.Exceeded(), b.Reason(), c.exceeded, c.reason)
		}
	}
}

func TestMeterCountsACallOnceAndBillsItOnce(t *testing.T) {
	var meter Meter
	var total model.Usage
	prices := price.New(nil)
	count := func(reports ...model.Call) {
		for _, report := range reports {
			_, added := meter.Count(report, prices)
			total = total.Add(added)
		}
	}
	whole := model.Call{ID: "1", Model: "homemade", Tokens: model.Tokens{Input: 10, Output: 5}}
	count(model.Call{ID: "1", Model: "homemade", Tokens: model.Tokens{Input: 10}, Partial: true}, whole, whole)
	bill := model.Bill{Model: "homemade", Tokens: whole.Tokens, Cost: model.Dollar}
	count(meter.Bill(bill, prices)...)
	count(meter.Bill(bill, prices)...)
	if want := (model.Usage{Tokens: whole.Tokens, Calls: 1, CostUSD: model.Dollar}); total != want {
		t.Errorf("the total is %+v, want %+v", total, want)
	}
}
