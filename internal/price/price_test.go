package price

import (
	"flag"
	"math"
	"math/big"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"covey/internal/model"
)

// The property tests draw the same cases every time, short of -rapid.seed.
func init() { _ = flag.Set("rapid.seed", "1") }

func call(id string, input, output, cacheRead, cacheWrite int64) model.Call {
	return model.Call{Model: id, Tokens: model.Tokens{Input: input, Output: output, CacheRead: cacheRead, CacheWrite: cacheWrite}}
}

func wantCost(t *testing.T, table *Table, c model.Call, dollars float64) {
	t.Helper()
	if got := table.Usage(c); got.UnpricedCalls > 0 || got.CostUSD != model.Dollars(dollars) {
		t.Errorf("%+v comes to %+v, want $%v", c, got, dollars)
	}
}

func TestCostEqualsWhatClaudeCodeReports(t *testing.T) {
	wantCost(t, New(nil), call("claude-opus-5-5", 1123, 595, 11670, 2289), 0.030171)
	wantCost(t, New(nil), call("claude-opus-5-5", 1146, 460, 7340, 1378), 0.022142)
}

func TestEachKindOfCacheWriteHasItsRate(t *testing.T) {
	c := call("claude-opus-5-5", 0, 0, 0, 1_000_000)
	c.CacheWrite1h = 250_000
	wantCost(t, New(nil), c, 3.75+2)
	c.CacheWrite1h = 9_000_000 // it is a part, so it cannot be more than the whole
	wantCost(t, New(nil), c, 8)
}

func TestALongPromptRaisesTheWholeCall(t *testing.T) {
	table := New(nil)
	wantCost(t, table, call("claude-haiku-5-5", 100_000, 1000, 0, 0), 0.01+0.0005)
	wantCost(t, table, call("claude-haiku-5-5", 1000, 1000, 100_000, 0), 0.0005+0.0025+0.005)
	wantCost(t, table, call("gpt-6.1-sol", 272_000, 1000, 0, 0), 0.544+0.01)
	wantCost(t, table, call("gpt-6.1-sol", 300_000, 1000, 0, 0), 1.2+0.015)
	wantCost(t, table, call("gemini-2.5-pro", 200_000, 1000, 0, 0), 0.25+0.01)
	wantCost(t, table, call("gemini-2.5-pro", 200_000, 1000, 100_000, 0), 0.5+0.015+0.025)
}

func TestASumOfShortCallsIsNoLongOne(t *testing.T) {
	sum := call("gpt-6.1-sol", 300_000, 1000, 0, 0)
	sum.SumOf = 3
	wantCost(t, New(nil), sum, 0.6+0.01)
	if calls := New(nil).Usage(sum).Calls; calls != 3 {
		t.Errorf("it counts as %d calls", calls)
	}
}

func TestEveryWayToWriteAModel(t *testing.T) {
	for id, perMillionOutput := range map[string]float64{
		"claude-sonnet-4-5-20250929":                       15,
		"claude-sonnet-4-20250514":                         15,
		"claude-opus-4-20250514":                           75,
		"claude-opus-4-5-20251101[1m]":                     25,
		"anthropic/claude-opus-4.1":                        75,
		"openrouter/anthropic/Claude-Haiku-4.5":            5,
		"us.anthropic.claude-haiku-4-5-20251001-v1:0":      5,
		"amazon-bedrock/global.anthropic.claude-opus-5-v1": 25,
		"claude-3-5-sonnet-v2@20241022":                    15,
		"claude-opus-4-6@default":                          25,
		"claude-3-5-haiku-latest":                          4,
		"openai/gpt-5-2025-08-07":                          10,
		"gpt-5.1-codex-mini":                               2,
		"codex-mini-latest":                                6,
		"gpt-4o-2024-08-06":                                10,
		"gpt-4o-2024-05-13":                                15,
	} {
		wantCost(t, New(nil), call(id, 0, 1_000_000, 0, 0), perMillionOutput)
	}
}

func TestANearNameIsUnpriced(t *testing.T) {
	for _, id := range []string{
		"", "<synthetic>", "opus", "claude-opus", "claude-opus-4-9", "claude-opus-5-55", "claude-opus-5-5-fast",
		"claude-sonnet-4-9-20270101", "my-claude-opus-5", "gpt-5.9", "gpt-5-chat-latest", "gpt-6-sol@eu",
		"gpt-5-codex-mini", "gpt-5/", "o3-deep-research", "gpt-5:free",
	} {
		if got := New(nil).Usage(call(id, 10, 10, 0, 0)); got.UnpricedCalls != 1 || got.CostUSD != 0 {
			t.Errorf("%q comes to %+v, want it unpriced", id, got)
		}
	}
}

func TestAnUnknownModelIsEstimatedFromTheNewestOfItsFamily(t *testing.T) {
	table := New(map[string]model.Rates{"glm-4.5": {Output: model.Dollar}, "glm-4.10": {Output: 2 * model.Dollar}, "glm-5": {}})
	for id, from := range map[string]string{
		"claude-opus-9":                           "claude-opus-5-6",
		"claude-opus-4-9":                         "claude-opus-5-6",
		"claude-opus-9-preview[1m]":               "claude-opus-5-6",
		"us.anthropic.claude-haiku-7-20270101-v1": "claude-haiku-5-5",
		"gpt-6.2-sol":                             "gpt-6.1-sol",
		"openai/gpt-6.3-astra":                    "gpt-6-astra",
		"gpt-7":                                   "gpt-5.6",
		"gpt-4o-2027-01-01-preview":               "gpt-4o",
		"glm-6":                                   "glm-4.10",

		"": "", "opus": "", "claude-sonata-1": "", "gpt-oss-120b": "", "llama-4": "", "5": "",
	} {
		unknown := call(id, 1000, 1000, 1000, 1000)
		want := model.Usage{Tokens: unknown.Tokens, Calls: 1, UnpricedCalls: 1}
		if from != "" {
			want.EstimatedCalls, want.EstimatedCostUSD = 1, table.Usage(call(from, 1000, 1000, 1000, 1000)).CostUSD
		}
		if got := table.Usage(unknown); got != want || table.Describe(id).EstimatedFrom != from {
			t.Errorf("%q comes to %+v as %q, want %+v as %q", id, got, table.Describe(id).EstimatedFrom, want, from)
		}
	}
}

func TestSurcharges(t *testing.T) {
	for _, c := range []struct {
		call    model.Call
		dollars float64
	}{
		{model.Call{Model: "claude-opus-5-6"}, 2},
		{model.Call{Model: "claude-sonnet-5-6"}, 1},
		{model.Call{Model: "claude-opus-5-6", Fast: true}, 4},
		{model.Call{Model: "claude-opus-4-7[1m]", Fast: true}, 15},
		{model.Call{Model: "gpt-5.4", Fast: true}, 3},
		{model.Call{Model: "openai/gpt-5.5", Fast: true}, 7.5},
		{model.Call{Model: "claude-opus-5-6", USOnly: true}, 2.2},
		{model.Call{Model: "claude-opus-5-6", Fast: true, USOnly: true, WebSearches: 3}, 4.43},
		{model.Call{Model: "claude-opus-5-6", Fast: true, WebSearches: 3, ReportedCost: model.Dollar}, 1},
	} {
		c.call.Output = 100_000
		wantCost(t, New(nil), c.call, c.dollars)
	}
}

func TestOverrideBeatsReportBeatsBuiltIn(t *testing.T) {
	table := New(map[string]model.Rates{
		"claude-opus-4.5":        {Output: 7 * model.Dollar},
		"github-copilot/gpt-5.5": {},
	})
	reported := func(id string) model.Call {
		c := call(id, 0, 1_000_000, 0, 0)
		c.ReportedCost = 3 * model.Dollar
		return c
	}
	wantCost(t, table, reported("anthropic/claude-opus-4-5-20251101"), 7)
	wantCost(t, table, reported("github-copilot/gpt-5.5"), 0)
	wantCost(t, table, reported("openai/gpt-5.5"), 3)
	wantCost(t, table, reported("unheard-of"), 3)
	wantCost(t, table, call("gpt-5.5", 0, 1_000_000, 0, 0), 30)
}

func TestCostIsExactAndNeverOverflows(t *testing.T) {
	amount := rapid.OneOf(rapid.Int64Range(0, 1e12), rapid.Int64Range(0, math.MaxInt64))
	rapid.Check(t, func(t *rapid.T) {
		var tokens, rates [4]int64
		sum := big.NewInt(500_000)
		for i := range tokens {
			tokens[i], rates[i] = amount.Draw(t, "tokens"), amount.Draw(t, "rate")
			sum.Add(sum, new(big.Int).Mul(big.NewInt(tokens[i]), big.NewInt(rates[i])))
		}
		want := maxCost
		if sum.Div(sum, big.NewInt(1_000_000)).IsInt64() {
			want = min(want, model.USD(sum.Int64()))
		}
		table := New(map[string]model.Rates{"m": {
			Input: model.USD(rates[0]), Output: model.USD(rates[1]),
			CacheRead: model.USD(rates[2]), CacheWrite: model.USD(rates[3]),
		}})
		if got, _ := table.Cost(call("m", tokens[0], tokens[1], tokens[2], tokens[3])); got != want {
			t.Fatalf("got %d, want %d", got, want)
		}
	})
}

func TestFingerprintFollowsThePrices(t *testing.T) {
	overrides := []map[string]model.Rates{nil, {"a": {}}, {"b": {}}, {"a": {CacheWrite1h: 1}}, {"a": {}, "b": {}}}
	seen := map[string]bool{}
	for _, o := range overrides {
		first, second := New(o).Fingerprint(), New(o).Fingerprint()
		if seen[first] || first != second {
			t.Errorf("%v: fingerprints %s and %s, after %v", o, first, second, seen)
		}
		seen[first] = true
	}

	original := builtIn()["gpt-5-5"]
	t.Cleanup(func() { builtIn()["gpt-5-5"] = original })
	changed := original
	changed.base.CacheRead++
	builtIn()["gpt-5-5"] = changed
	if seen[New(nil).Fingerprint()] {
		t.Error("a change of a built-in price kept the fingerprint")
	}
}

func TestTableIsSafeToShare(t *testing.T) {
	table := New(nil)
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() { wantCost(t, table, call("claude-haiku-4-5-20251001", 1000, 0, 0, 0), 0.001) })
	}
	wg.Wait()
}

func BenchmarkCost(b *testing.B) {
	table, c := New(nil), call("claude-sonnet-4-5-20250929", 1123, 595, 11670, 2289)
	for b.Loop() {
		table.Cost(c)
	}
}
