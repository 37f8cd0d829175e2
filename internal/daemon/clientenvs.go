package daemon

import (
	"context"
	"log/slog"
	"slices"
	"sync"

	"covey/internal/model"
	"covey/internal/store"
	"covey/internal/sys/tmux"
	"covey/internal/watch/ingest"
)

// clientEnvs remembers where clients have said that their harnesses' folders and their tmux servers are.
type clientEnvs struct {
	store *store.Store
	index *ingest.Index
	log   *slog.Logger
	// variables names those that locate folders.
	variables []string

	mu    sync.Mutex
	known []model.Env
}

func (c *clientEnvs) load(ctx context.Context) (err error) {
	c.known, err = c.store.ClientEnvs(ctx)
	for _, env := range c.known {
		c.index.Follow(env)
	}
	return err
}

func (c *clientEnvs) all() []model.Env {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.known
}

// learn adds an environment, of which it keeps only the variables that locate things.
func (c *clientEnvs) learn(ctx context.Context, env model.Env) {
	located := env.Only(c.variables...).With("TMUX", tmux.Socket(env)+",0,0")
	slices.Sort(located)
	c.mu.Lock()
	isNew := !slices.ContainsFunc(c.known, func(known model.Env) bool { return slices.Equal(known, located) })
	if isNew {
		c.known = append(slices.Clip(c.known), located)
		c.index.Follow(located)
	}
	c.mu.Unlock()
	if !isNew {
		return
	}
	if err := c.store.Write(context.WithoutCancel(ctx), func(tx *store.Tx) { tx.AddClientEnv(located) }); err != nil {
		c.log.Warn("a client's folders will be forgotten at a restart", "error", err)
	}
}
