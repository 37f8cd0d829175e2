package store

import (
	"context"

	"covey/internal/model"
)

// AddPlace remembers the variables that locate a client's folders.
func (tx *Tx) AddPlace(env model.Env) {
	tx.exec(`INSERT OR IGNORE INTO places (env) VALUES (?)`, jsonColumn{&env})
}

// Places returns all places that were added.
func (s *Store) Places(ctx context.Context) ([]model.Env, error) {
	return collect(ctx, s.reader, asJSON[model.Env], `SELECT env FROM places`)
}
