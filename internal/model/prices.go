package model

import (
	"slices"
	"time"
)

// Rates are a model's prices, in dollars per million tokens.
type Rates struct {
	Input     USD `json:"input"`
	Output    USD `json:"output"`
	CacheRead USD `json:"cache_read"`
	// CacheWrite is for entries kept five minutes, CacheWrite1h for those kept an hour.
	CacheWrite   USD `json:"cache_write"`
	CacheWrite1h USD `json:"cache_write_1h"`
}

// PriceSource is where a price comes from.
type PriceSource string

// The sources of prices. Each beats those below it.
const (
	PriceUser     PriceSource = "user"
	PriceHarness  PriceSource = "harness"
	PriceFetched  PriceSource = "fetched" // by "covey prices update"
	PriceCached   PriceSource = "cached"  // by a harness
	PriceBuiltIn  PriceSource = "built-in"
	PriceEstimate PriceSource = "estimate"
	PriceNone     PriceSource = "none"
)

// Price is how the calls to one model are priced.
type Price struct {
	Model  string      `json:"model"`
	Source PriceSource `json:"source" enum:"user,harness,fetched,cached,built-in,estimate,none" doc:"harness means that it has reported the cost of every call. Any other is the source of the rates."`
	Rates  *Rates      `json:"rates,omitempty" doc:"At standard speed, for a short prompt. Absent if the source is harness or none."`
	// EstimatedFrom is set for the source PriceEstimate.
	EstimatedFrom string `json:"estimated_from,omitempty" doc:"The model whose rates stand in."`
	ReportedCalls int64  `json:"reported_calls" doc:"Calls that cost what their harness reported, whatever the rates."`
	Usage         Usage  `json:"usage"`
}

// PriceTable is one list of prices that covey goes by.
type PriceTable struct {
	Source  PriceSource `json:"source" enum:"fetched,cached,built-in"`
	Path    string      `json:"path,omitempty"`
	Date    time.Time   `json:"date"`
	Models  int         `json:"models"`
	Problem string      `json:"problem,omitempty" doc:"Why it cannot be used."`
}

// PriceList is the prices of all models that have been called, the costliest first.
type PriceList struct {
	Models []Price      `json:"models"`
	Tables []PriceTable `json:"tables" doc:"Each beats those after it."`
}

// LacksPrices reports whether some calls are estimated, or have no cost at all.
func (l PriceList) LacksPrices() bool {
	return slices.ContainsFunc(l.Models, func(m Price) bool { return m.Usage.UnpricedCalls > 0 })
}

// UpdatePricesRequest asks for a current table of prices.
type UpdatePricesRequest struct {
	Env Env `json:"env,omitempty" doc:"HTTPS_PROXY, HTTP_PROXY and NO_PROXY, as NAME=value."`
}
