package daemon

import (
	"covey/internal/config"
	"covey/internal/harness"
	"covey/internal/price"
)

func (d Daemon) catalogFiles() *price.CatalogFiles {
	var cached []string
	for _, h := range d.Harnesses {
		if source, ok := h.(harness.PriceSource); ok {
			cached = append(cached, source.PriceCatalog(d.Env))
		}
	}
	return price.NewCatalogFiles(d.Dir.Path("models.json"), cached...)
}

// firstPrices returns the table that the store opens with. Broken settings are
// reported to the first command that needs them; until then the user's prices are left out.
func (d Daemon) firstPrices(catalogs *price.CatalogFiles) *price.Table {
	settings, err := config.Loader{Harnesses: d.Harnesses}.Load(d.Env, "")
	if err != nil {
		d.Log.Warn("leaving out the user's prices", "error", err)
		return price.New(nil, catalogs.Load()...)
	}
	return price.New(settings.Prices, catalogs.Load()...)
}
