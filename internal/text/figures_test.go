package text

import (
	"strings"
	"testing"
	"time"

	"covey/internal/model"
)

func TestFigures(t *testing.T) {
	unreported := model.Usage{PartialCalls: 1}
	partial := unreported.Add(model.Usage{Tokens: model.Tokens{Input: 1234}, Calls: 1, CostUSD: model.Dollar})
	for _, c := range [][2]string{
		{Compact(999), "999"},
		{Compact(12_345), "12.3k"},
		{Compact(99_960), "100k"},
		{Compact(999_600), "1M"},
		{Dollars(0), "$0.00"},
		{Dollars(1), "<$0.0001"},
		{Dollars(model.Dollars(0.0123)), "$0.0123"},
		{Dollars(model.Dollars(1234.995)), "$1,235.00"},
		{Cost(model.Usage{Calls: 2, UnpricedCalls: 2}), "unpriced"},
		{Cost(model.Usage{Calls: 2, UnpricedCalls: 1, CostUSD: model.Dollar}), "$1.00+"},
		{Cost(model.Usage{Calls: 2, UnpricedCalls: 2, EstimatedCalls: 2, EstimatedCostUSD: model.Dollar}), "~$1.00"},
		{Cost(model.Usage{Calls: 3, UnpricedCalls: 2, EstimatedCalls: 1, CostUSD: model.Dollar, EstimatedCostUSD: model.Dollar}), "~$2.00+"},
		{TotalCost(model.UsageReport{Unread: make([]model.Unread, 1)}), "$0.00+"},
		{TotalCost(model.UsageReport{Unread: make([]model.Unread, 1), Total: model.Usage{Calls: 2, UnpricedCalls: 1}}), "unpriced"},
		{Cost(model.Usage{Calls: 1, CostUSD: model.Dollars(0.0012)}), "$0.0012"},
		{CostToTheCent(model.Usage{Calls: 1, CostUSD: model.Dollars(0.0012)}), "<$0.01"},
		{CostToTheCent(model.Usage{Calls: 1, CostUSD: model.Dollars(0.0462)}), "$0.05"},
		{CostToTheCent(model.Usage{Calls: 1, UnpricedCalls: 1, EstimatedCalls: 1, EstimatedCostUSD: 1}), "~<$0.01"},
		{CostToTheCent(model.Usage{}), "$0.00"},
		{Cost(unreported) + " " + Tokens(unreported) + " " + TokenCount(unreported), "unknown ? ? tokens"},
		{Cost(partial) + " " + Tokens(partial) + " " + TokenCount(partial), "$1.00+ 1.2k+ 1,234+ tokens"},
		{TotalCost(model.UsageReport{Unread: make([]model.Unread, 1), Total: unreported}), "unknown"},
		{strings.Join(LastLines("one\ntwo\r\n\n  three \nfour\n\n", 3, 9), "|"), "two|  three|four"},
		{strings.Join(LastLines("a"+strings.Repeat("é", 50)+"z", 3, 4), "|"), "…ééz"},
		{Duration(-time.Second), "0.0s"},
		{Duration(9960 * time.Millisecond), "10s"},
		{Duration(242 * time.Second), "4m 02s"},
		{Age(50 * time.Hour), "2d"},
		{Or([]string{"a", "b", "c"}), "a, b or c"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}
