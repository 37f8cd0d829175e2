package harness

import "covey/internal/model"

// PriceSource is a harness that keeps a copy of models.dev's table of prices.
type PriceSource interface {
	Harness

	// PriceCatalog returns the path of that copy, which need not exist.
	PriceCatalog(env model.Env) string
}
