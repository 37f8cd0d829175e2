package daemon

import (
	"context"
	"errors"
	"time"

	"covey/internal/price"
	"covey/internal/store"
)

// openStore opens the store, or a new one once a damaged one is set aside. Commands tell the user of that for as long as it is there.
func (d Daemon) openStore(ctx context.Context, prices *price.Table) (*store.Store, error) {
	path := d.Dir.Store()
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

// undoMigration makes the store this daemon's again, should a successor have migrated it before it failed.
func (d Daemon) undoMigration(ctx context.Context, since time.Time) {
	if isUndone, err := store.UndoMigration(ctx, d.Dir.Store(), since); isUndone || err != nil {
		d.Log.Warn("putting back the store from before the successor's migration", "error", err)
	}
}
