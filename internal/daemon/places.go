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

// places remembers where clients have said that their harnesses' folders and their tmux servers are.
type places struct {
	store *store.Store
	index *ingest.Index
	log   *slog.Logger
	// variables names those that locate folders.
	variables []string

	mu    sync.Mutex
	known []model.Env
}

func (p *places) load(ctx context.Context) (err error) {
	p.known, err = p.store.ClientEnvs(ctx)
	for _, place := range p.known {
		p.index.Follow(place)
	}
	return err
}

func (p *places) all() []model.Env {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.known
}

// learn adds the place of an environment, of which it keeps nothing else.
func (p *places) learn(ctx context.Context, env model.Env) {
	place := env.Only(p.variables...).With("TMUX", tmux.Socket(env)+",0,0")
	slices.Sort(place)
	p.mu.Lock()
	isNew := !slices.ContainsFunc(p.known, func(known model.Env) bool { return slices.Equal(known, place) })
	if isNew {
		p.known = append(slices.Clip(p.known), place)
		p.index.Follow(place)
	}
	p.mu.Unlock()
	if !isNew {
		return
	}
	if err := p.store.Write(context.WithoutCancel(ctx), func(tx *store.Tx) { tx.AddClientEnv(place) }); err != nil {
		p.log.Warn("a client's folders will be forgotten at a restart", "error", err)
	}
}
