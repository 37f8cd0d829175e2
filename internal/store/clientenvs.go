package store

import (
	"context"

	"covey/internal/model"
)

// AddClientEnv remembers the variables that locate a client's folders.
func (tx *Tx) AddClientEnv(env model.Env) {
	tx.exec(`INSERT OR IGNORE INTO places (env) VALUES (?)`, jsonColumn{&env})
}

// ClientEnvs returns all environments that were added.
func (s *Store) ClientEnvs(ctx context.Context) ([]model.Env, error) {
	return collect(ctx, s.reader, asJSON[model.Env], `SELECT env FROM places`)
}
