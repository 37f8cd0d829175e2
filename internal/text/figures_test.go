package text

import (
	"testing"
	"time"

	"covey/internal/model"
)

func TestCounts(t *testing.T) {
	equal(t, Count(1234567), "1,234,567")
	equal(t, Plural(1, "task"), "1 task")
	equal(t, Plural(0, "task"), "0 tasks")
	equal(t, Plural(int64(1200), "call"), "1,200 calls")
	for n, want := range map[int64]string{
		0: "0", 999: "999", 1000: "1k", 12_345: "12.3k", 99_960: "100k", 200_000: "200k",
		999_499: "999k", 999_500: "1M", 1_240_000: "1.2M", 3e9: "3B",
	} {
		equal(t, Compact(n), want)
	}
}

func TestDollars(t *testing.T) {
	for amount, want := range map[float64]string{
		0: "$0.00", 0.00001: "<$0.0001", 0.0123: "$0.0123", 0.05: "$0.05", 0.125: "$0.13",
		0.999: "$1.00", 1234.5: "$1,234.50",
	} {
		equal(t, Dollars(model.Dollars(amount)), want)
	}
}

func TestCostNeverShowsUnpricedAsFree(t *testing.T) {
	equal(t, Cost(model.Usage{}), "$0.00")
	equal(t, Cost(model.Usage{Calls: 2, UnpricedCalls: 2}), "unpriced")
	equal(t, Cost(model.Usage{Calls: 2, UnpricedCalls: 1, CostUSD: model.Dollar}), "$1.00+")
	equal(t, Cost(model.Usage{Calls: 2, CostUSD: model.Dollar}), "$1.00")
}

func TestDurations(t *testing.T) {
	for _, c := range []struct {
		d         time.Duration
		span, age string
	}{
		{-time.Second, "0.0s", "0s"},
		{400 * time.Millisecond, "0.4s", "0s"},
		{9960 * time.Millisecond, "10s", "9s"},
		{time.Minute - 1, "59s", "59s"},
		{242 * time.Second, "4m 02s", "4m"},
		{185 * time.Minute, "3h 05m", "3h"},
		{52 * time.Hour, "2d 4h", "2d"},
	} {
		equal(t, Span(c.d), c.span)
		equal(t, Age(c.d), c.age)
	}
}

func TestOr(t *testing.T) {
	equal(t, Or([]string{}), "")
	equal(t, Or([]string{"a"}), "a")
	equal(t, Or([]string{"a", "b"}), "a or b")
	equal(t, Or([]string{"a", "b", "c"}), "a, b or c")
}
