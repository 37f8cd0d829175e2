// Package price says what a model call costs.
//
// A price is the user's, else the harness's own figure, else that of a catalog,
// else the built-in one. A model that has none is estimated from its family.
package price

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"covey/internal/model"
)

// list is the tariffs of one source, by normalized name.
type list struct {
	source  model.PriceSource
	tariffs map[string]tariff
}

// match is what a model id resolves to.
type match struct {
	tariff
	source model.PriceSource
	// name is the normalized name under which the tariff is listed.
	name   string
	window int64
}

// Table prices calls. It is safe for concurrent use.
type Table struct {
	lists       []list // each beats those after it
	catalogs    []*Catalog
	fingerprint string
	matches     sync.Map // model id → *match
}

// New returns a table of the user's prices, keyed by model id, then the catalogs
// in order, then the built-in prices. A price covers the ids that add a provider or a date to its own.
func New(users map[string]model.Rates, catalogs ...*Catalog) *Table {
	own := make(map[string]tariff, len(users))
	// Sorted, so that of two spellings of one id the same always wins.
	for _, id := range slices.Sorted(maps.Keys(users)) {
		own[normalize(id)] = tariff{base: users[id]}
	}
	t := &Table{lists: []list{{model.PriceUser, own}}, catalogs: catalogs}
	hash := sha256.New()
	fmt.Fprintf(hash, "%d %#v %#v %v", rulesRevision, own, builtIn(), fastFactors) // fmt prints a map in the order of its keys
	for _, catalog := range catalogs {
		t.lists = append(t.lists, list{catalog.Source, catalog.tariffs})
		hash.Write(catalog.digest)
	}
	t.lists = append(t.lists, list{model.PriceBuiltIn, builtIn()})
	t.fingerprint = hex.EncodeToString(hash.Sum(nil)[:8])
	return t
}

// Fingerprint identifies all prices: costs stored under another are stale.
func (t *Table) Fingerprint() string { return t.fingerprint }

// Cost returns what a call costs, and who says so.
func (t *Table) Cost(call model.Call) (model.USD, model.PriceSource) {
	m := t.match(call.Model)
	switch {
	case m.source != model.PriceUser && call.ReportedCost > 0:
		return call.ReportedCost, model.PriceHarness
	case m.source == model.PriceNone:
		return 0, model.PriceNone
	}
	return m.cost(call), m.source
}

// Usage returns what a call adds to a total.
func (t *Table) Usage(call model.Call) model.Usage {
	cost, source := t.Cost(call)
	usage := call.Usage(cost, source != model.PriceEstimate && source != model.PriceNone)
	if source == model.PriceEstimate && usage.Calls > 0 {
		usage.EstimatedCostUSD, usage.EstimatedCalls = cost, usage.Calls
	}
	return usage
}

// Describe returns the rates of a model, and their source.
func (t *Table) Describe(id string) model.Price {
	m := t.match(id)
	price := model.Price{Model: id, Source: m.source}
	if m.source != model.PriceNone {
		price.Rates = new(m.base)
	}
	if m.source == model.PriceEstimate {
		price.EstimatedFrom = displayName(m.name)
	}
	return price
}

func (t *Table) match(id string) *match {
	if m, ok := t.matches.Load(id); ok {
		return m.(*match)
	}
	// The id may be a slice of a large buffer, which the cache must not keep alive.
	id = strings.Clone(id)
	m := t.resolve(id)
	m.window = t.resolveWindow(id)
	t.matches.Store(id, m)
	return m
}

func (t *Table) resolve(id string) *match {
	names := namesOf(id)
	for _, l := range t.lists {
		for _, name := range names {
			if listed, ok := l.tariffs[name]; ok {
				return &match{tariff: listed.withFastFactor(names), source: l.source, name: name}
			}
		}
	}
	if name, relative, ok := t.newestRelative(names); ok {
		return &match{tariff: relative.withFastFactor([]string{name}), source: model.PriceEstimate, name: name}
	}
	return &match{source: model.PriceNone}
}

// Window returns the size of a model's context, or zero if no catalog has it. It is never estimated.
func (t *Table) Window(id string) int64 { return t.match(id).window }

func (t *Table) resolveWindow(id string) int64 {
	for _, name := range namesOf(id) {
		for _, catalog := range t.catalogs {
			if size := catalog.windows[name]; size > 0 {
				return size
			}
		}
	}
	return 0
}
