package price

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"covey/internal/harness/format/jsonscan"
	"covey/internal/model"
)

// MaxCatalogSize is some ten times the size of models.dev's.
const MaxCatalogSize = 64 << 20

// maxRate is more dollars per million tokens than any model costs.
const maxRate = 100_000

// maxWindow is more tokens than any context holds.
const maxWindow = 1e10

// vendors are the providers whose prices also hold for an id that names no provider.
var vendors = []string{"anthropic", "openai", "google"}

// Catalog is a table of prices in the form of models.dev's api.json.
type Catalog struct {
	model.PriceTable
	tariffs map[string]tariff
	// windows has the size of each model's context, by the same names.
	windows map[string]int64
	// digest stands for the prices alone: the rest of a catalog changes far more often.
	digest []byte
}

// parseCatalog leaves out the models that cost nothing, since subscriptions are listed so.
// It is on the way to the daemon's first answer, which is why it scans rather than decodes.
func parseCatalog(data []byte) (*Catalog, error) {
	catalog := &Catalog{tariffs: map[string]tariff{}, windows: map[string]int64{}}
	hash := sha256.New()
	s := jsonscan.New(bytes.TrimPrefix(data, []byte("\ufeff")))
	for key := range s.Members() {
		provider := string(key)
		for key := range s.Members() {
			if string(key) != "models" {
				continue
			}
			for key := range s.Members() {
				id := jsonscan.Text(key).String()
				cost, fastCost, window := readModel(s)
				catalog.addWindow(provider, id, window)
				listed, isPriced := parseTariff(id, cost, fastCost)
				if !isPriced {
					continue
				}
				catalog.Models++
				catalog.tariffs[normalize(provider+"/"+id)] = listed
				if slices.Contains(vendors, provider) {
					catalog.tariffs[normalize(id)] = listed
				}
				fmt.Fprintf(hash, "%s/%s %s %s\n", provider, id, cost, fastCost)
			}
		}
	}
	switch {
	case !s.Done():
		return nil, errors.New("it is not JSON, or is cut short")
	case catalog.Models == 0:
		return nil, errors.New("it holds no prices in the form of models.dev")
	}
	catalog.digest = hash.Sum(nil)
	return catalog, nil
}

func (c *Catalog) addWindow(provider, id string, size float64) {
	if size < 1 || size > maxWindow {
		return
	}
	c.windows[normalize(provider+"/"+id)] = int64(size)
	if slices.Contains(vendors, provider) {
		c.windows[normalize(id)] = int64(size)
	}
}

// readModel returns the JSON of a model's prices and of those in fast mode, and the size of its context.
func readModel(s *jsonscan.Scanner) (cost, fastCost []byte, window float64) {
	for key := range s.Members() {
		switch string(key) {
		case "cost":
			cost = s.Raw()
		case "experimental":
			fastCost = valueAt(s, "modes", "fast", "cost")
		case "limit":
			window = jsonscan.New(valueAt(s, "context")).Number()
		}
	}
	return cost, fastCost, window
}

func valueAt(s *jsonscan.Scanner, path ...string) (value []byte) {
	if len(path) == 0 {
		return s.Raw()
	}
	for key := range s.Members() {
		if string(key) == path[0] {
			value = valueAt(s, path[1:]...)
		}
	}
	return value
}

func parseTariff(id string, cost, fastCost []byte) (t tariff, isPriced bool) {
	t.base, isPriced = parseRates(id, cost)
	if !isPriced {
		return t, false
	}
	if fast, ok := parseRates(id, fastCost); ok && t.base.Output > 0 {
		t.fastFactor = float64(fast.Output) / float64(t.base.Output)
	}
	tiers := jsonscan.New(valueAt(jsonscan.New(cost), "tiers"))
	for range tiers.Elements() {
		cost := tiers.Raw()
		above := jsonscan.New(valueAt(jsonscan.New(cost), "tier", "size")).Number()
		if rates, ok := parseRates(id, cost); ok && above > 0 {
			t.tiers = append(t.tiers, tier{int64(min(above, 1e15)), rates})
		}
	}
	slices.SortFunc(t.tiers, func(a, b tier) int { return cmp.Compare(a.above, b.above) })
	return t, true
}

func parseRates(id string, cost []byte) (r model.Rates, isPriced bool) {
	s := jsonscan.New(cost)
	inRange := true
	read := func() model.USD {
		rate := s.Number()
		inRange = inRange && rate >= 0 && rate <= maxRate
		return model.Dollars(rate)
	}
	r.CacheRead = -1
	for key := range s.Members() {
		switch string(key) {
		case "input":
			r.Input = read()
		case "output":
			r.Output = read()
		case "cache_read":
			r.CacheRead = read()
		case "cache_write":
			r.CacheWrite = read()
		}
	}
	if r.CacheRead < 0 {
		r.CacheRead = r.Input
	}
	r.CacheWrite = cmp.Or(r.CacheWrite, r.Input)
	r.CacheWrite1h = r.CacheWrite
	if strings.Contains(id, "claude") { // models.dev has no such rate
		r.CacheWrite1h = 2 * r.Input
	}
	return r, inRange && r.Input+r.Output > 0
}
