package client

import (
	"context"

	"covey/internal/model"
)

// Sync waits until the store covers all that is on disk.
func (c *Client) Sync(ctx context.Context) error {
	_, err := call[model.IndexProgress](ctx, c, post(nil, "index", "sync"))
	return err
}

// Look waits until the store covers what is alive now.
func (c *Client) Look(ctx context.Context) error {
	_, err := call[struct{}](ctx, c, post(nil, "live", "look"))
	return err
}

// IndexProgress says how far the reading of history has come.
func (c *Client) IndexProgress(ctx context.Context) (model.IndexProgress, error) {
	return call[model.IndexProgress](ctx, c, get("index"))
}

// Histories describes what has been read of each harness.
func (c *Client) Histories(ctx context.Context) ([]model.History, error) {
	return call[[]model.History](ctx, c, get("histories"))
}

// Prune removes old history.
func (c *Client) Prune(ctx context.Context, req model.PruneRequest) (model.PruneReport, error) {
	return call[model.PruneReport](ctx, c, post(req, "prune"))
}
