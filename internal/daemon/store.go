package daemon

import (
	"context"
	"errors"

	"covey/internal/config"
	"covey/internal/price"
	"covey/internal/store"
)

// openStore opens the store, or a new one once a damaged one is set aside. Commands tell the user of that for as long as it is there.
func (d Daemon) openStore(ctx context.Context) (*store.Store, error) {
	path, prices := d.Dir.Store(), d.prices()
	s, damage := store.Open(ctx, path, prices)
	if !errors.Is(damage, store.ErrDamaged) {
		return s, damage
	}
	aside, err := store.SetAside(path)
	if err != nil {
		return nil, errors.Join(damage, err)
	}
	d.Log.Error("starting a new store", "cause", damage, "old", aside)
	return store.Open(ctx, path, prices)
}

// prices returns the user's price table. Broken settings are reported to the
// first command that needs them; until then the built-in prices stand.
func (d Daemon) prices() *price.Table {
	settings, err := config.Loader{Harnesses: d.Harnesses}.Load(d.Env, "")
	if err != nil {
		d.Log.Warn("using built-in prices", "error", err)
		return price.New(nil)
	}
	return price.New(settings.Prices)
}
