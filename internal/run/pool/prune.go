package pool

import (
	"context"

	"covey/internal/model"
)

// Prune removes old trees from the store, while no run of one can be reopened.
func (p *Pool) Prune(ctx context.Context, req model.PruneRequest) (model.PruneReport, error) {
	p.reopening.Lock()
	defer p.reopening.Unlock()
	if err := p.journal.flush(ctx); err != nil {
		return model.PruneReport{}, err
	}
	return p.store.Prune(ctx, req)
}
