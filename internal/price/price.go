// Package price says what a model call costs.
package price

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strings"
	"sync"

	"covey/internal/model"
)

// Rates are a model's prices, in dollars per million tokens.
type Rates struct {
	Input     model.USD `json:"input"`
	Output    model.USD `json:"output"`
	CacheRead model.USD `json:"cache_read"`
	// CacheWrite is for entries kept five minutes, CacheWrite1h for those kept an hour.
	CacheWrite   model.USD `json:"cache_write"`
	CacheWrite1h model.USD `json:"cache_write_1h"`
}

// tariff is all the rates of one model.
type tariff struct {
	base Rates
	// long prices the whole of a call whose prompt has more than longAbove
	// tokens. A longAbove of zero means that the base rates always hold.
	long      Rates
	longAbove int64
}

// match is what a model id resolves to.
type match struct {
	tariff
	known, overridden bool
}

// Table prices calls. It is safe for concurrent use.
type Table struct {
	overrides map[string]Rates // by spelling
	matches   sync.Map         // model id → *match
}

// New returns the built-in table under the user's own prices, keyed by model
// id. An override covers the ids that add a provider or a date to its own.
func New(overrides map[string]Rates) *Table {
	t := &Table{overrides: make(map[string]Rates, len(overrides))}
	// Sorted, so that of two spellings of one id the same always wins.
	for _, id := range slices.Sorted(maps.Keys(overrides)) {
		t.overrides[spelling(id)] = overrides[id]
	}
	return t
}

// Cost returns what a call costs: by the user's price, else as its harness
// reports, else by the built-in price. It returns false if none is known.
func (t *Table) Cost(call model.Call) (model.USD, bool) {
	m := t.match(call.Model)
	switch {
	case !m.overridden && call.ReportedCost > 0:
		return call.ReportedCost, true
	case !m.known:
		return 0, false
	case m.longAbove > 0 && call.Input+call.CacheRead+call.CacheWrite > m.longAbove:
		return m.long.cost(call), true
	}
	return m.base.cost(call), true
}

// Fingerprint identifies all prices: costs stored under another are stale.
func (t *Table) Fingerprint() string {
	// fmt prints a map in the order of its keys.
	sum := sha256.Sum256(fmt.Appendf(nil, "%#v %#v", builtIn(), t.overrides))
	return hex.EncodeToString(sum[:8])
}

func (t *Table) match(id string) *match {
	if m, ok := t.matches.Load(id); ok {
		return m.(*match)
	}
	m := t.resolve(id)
	// The id may be a slice of a large buffer, which the cache must not keep alive.
	t.matches.Store(strings.Clone(id), m)
	return m
}

func (t *Table) resolve(id string) *match {
	names := namesOf(id)
	for _, name := range names {
		if rates, ok := t.overrides[name]; ok {
			return &match{tariff: tariff{base: rates}, known: true, overridden: true}
		}
	}
	for _, name := range names {
		if listed, ok := builtIn()[name]; ok {
			return &match{tariff: listed, known: true}
		}
	}
	return &match{}
}

// maxCost caps one call, so that absurd counts in a damaged transcript cannot
// turn a total negative.
const maxCost = 1_000_000 * model.Dollar

// cost sums in 128 bits and rounds once, to a billionth of a dollar.
func (r Rates) cost(call model.Call) model.USD {
	const million = 1_000_000
	written := max(call.CacheWrite, 0)
	forAnHour := min(max(call.CacheWrite1h, 0), written)

	var high, low uint64 = 0, million / 2
	for _, term := range [...]struct {
		tokens int64
		rate   model.USD
	}{
		{call.Input, r.Input},
		{call.Output, r.Output},
		{call.CacheRead, r.CacheRead},
		{written - forAnHour, r.CacheWrite},
		{forAnHour, r.CacheWrite1h},
	} {
		h, l := bits.Mul64(uint64(max(term.tokens, 0)), uint64(max(term.rate, 0)))
		var carry uint64
		low, carry = bits.Add64(low, l, 0)
		if high += h + carry; high >= million {
			return maxCost
		}
	}
	cost, _ := bits.Div64(high, low, million)
	return model.USD(min(cost, uint64(maxCost)))
}
