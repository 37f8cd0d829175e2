package opencode

import (
	"path/filepath"

	"covey/internal/harness"
	"covey/internal/model"
)

var _ harness.PriceSource = (*Harness)(nil)

// PriceCatalog implements harness.PriceSource.
func (*Harness) PriceCatalog(env model.Env) string {
	return filepath.Join(env.Folder("XDG_CACHE_HOME", ".cache"), "opencode", "models.json")
}
