package claude

import (
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"covey/internal/model"
)

// maxBill is more dollars than any session has cost, and keeps sums far from overflow.
const maxBill = 1e6

// usageByModel are Claude Code's own sums of its calls, by model.
type usageByModel map[string]modelUsage

type modelUsage struct {
	Input        int64   `json:"inputTokens"`
	Output       int64   `json:"outputTokens"`
	CacheRead    int64   `json:"cacheReadInputTokens"`
	CacheWrite   int64   `json:"cacheCreationInputTokens"`
	CacheWrite1h int64   `json:"cacheCreationEphemeral1hInputTokens"`
	WebSearches  int64   `json:"webSearchRequests"`
	Cost         float64 `json:"costUSD"`
	Window       int64   `json:"contextWindow"`
	// CostBasis is "unknown" for a model that Claude Code has priced as its default one.
	CostBasis string `json:"costBasis"`
}

func (u modelUsage) isPriced() bool {
	return u.CostBasis != "unknown" && u.Cost > 0 && u.Cost < maxBill &&
		min(u.Input, u.Output, u.CacheRead, u.CacheWrite, u.CacheWrite1h, u.WebSearches) >= 0
}

// byModel adds up the sums under the names that calls have. One that holds a guess has no cost.
func (s usageByModel) byModel() map[string]model.Bill {
	bills, guessed := map[string]model.Bill{}, map[string]bool{}
	for name, u := range s {
		name, _, _ = strings.Cut(name, "[") // claude-opus-5-5[1m] picks a context size
		bill := bills[name]
		bill.Model = name
		bill.Input += u.Input
		bill.Output += u.Output
		bill.CacheRead += u.CacheRead
		bill.CacheWrite += u.CacheWrite
		bill.CacheWrite1h += u.CacheWrite1h
		bill.WebSearches += u.WebSearches
		bill.Cost += model.USD(math.Round(u.Cost * float64(model.Dollar)))
		guessed[name] = guessed[name] || !u.isPriced()
		if guessed[name] {
			bill.Cost = 0
		}
		bills[name] = bill
	}
	return bills
}

// window returns the size of a model's context, or zero.
func (s usageByModel) window(modelName string) (size int64) {
	for name, u := range s {
		if name, _, _ = strings.Cut(name, "["); name == modelName || len(s) == 1 { // behind a gateway the names can differ
			size = max(size, u.Window)
		}
	}
	return size
}

// bills returns the sums whose price Claude Code knows, as covering the calls up to some time.
func (s usageByModel) bills(at time.Time) (bills []model.Bill) {
	all := s.byModel()
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if bill := all[name]; bill.Cost > 0 {
			bill.Time = at
			bills = append(bills, bill)
		}
	}
	return bills
}

// addCostState takes in the sums that a session writes at its exit. They include
// subagents and what a fork inherits, so they never count as calls.
func (f *fileParser) addCostState(line []byte) {
	var state struct {
		Sums     usageByModel `json:"modelUsage"`
		HasGuess bool         `json:"hasUnknownModelCost"`
	}
	if decode(line, &state) != nil || state.HasGuess || f.isForeign() || f.Main.UpdatedAt.IsZero() {
		return
	}
	t := f.touchMain()
	t.delta.bills = append(t.delta.bills, state.Sums.bills(t.UpdatedAt)...)
}

// unlistedCalls returns, as one call per model, what a turn's result says was
// used beyond the turn's messages. Compaction, a web search and the reading of
// a web page call a model, and are in neither the stream nor the transcript.
func unlistedCalls(result record, listed []model.Call) []model.Call {
	rest := result.TurnUsage.byModel()
	for _, known := range listed {
		sum, ok := rest[known.Model]
		if !ok {
			return nil // behind a gateway the names can differ, and all would count twice
		}
		sum.Input = max(sum.Input-known.Input, 0)
		sum.Output = max(sum.Output-known.Output, 0)
		sum.CacheRead = max(sum.CacheRead-known.CacheRead, 0)
		sum.CacheWrite = max(sum.CacheWrite-known.CacheWrite, 0)
		sum.CacheWrite1h = min(max(sum.CacheWrite1h-known.CacheWrite1h, 0), sum.CacheWrite)
		sum.WebSearches = max(sum.WebSearches-known.WebSearches, 0)
		rest[known.Model] = sum
	}
	var calls []model.Call
	for _, name := range slices.Sorted(maps.Keys(rest)) {
		if sum := rest[name]; sum.Total() > 0 {
			calls = append(calls, model.Call{
				ID: Name + ":" + result.UUID + "#" + name, Model: name, Time: result.Timestamp,
				Tokens: sum.Tokens, CacheWrite1h: sum.CacheWrite1h, WebSearches: sum.WebSearches,
			})
		}
	}
	return calls
}
