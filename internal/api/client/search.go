package client

import (
	"context"

	"covey/internal/model"
)

// Search returns the best steps for a query, and says whether the index is complete. It needs no Sync before it.
func (c *Client) Search(ctx context.Context, query model.SearchQuery) (model.SearchResult, error) {
	return call[model.SearchResult](ctx, c, get("search").with("q", query.Text).with("since", timestamp(query.Since)).
		with("until", timestamp(query.Until)).with("project", query.Project).with("harness", query.Harness).with("limit", query.Limit).
		with("host", query.Host))
}

// SearchIndex says how much of the history a search covers now.
func (c *Client) SearchIndex(ctx context.Context) (model.SearchIndex, error) {
	return call[model.SearchIndex](ctx, c, get("search", "index"))
}

// SyncSearchIndex waits until the search index covers all that is on disk, or has a problem.
func (c *Client) SyncSearchIndex(ctx context.Context) (model.SearchIndex, error) {
	return call[model.SearchIndex](ctx, c, get("search", "index").with("wait", true))
}

// RebuildSearchIndex starts to build the search index again.
func (c *Client) RebuildSearchIndex(ctx context.Context) error {
	_, err := call[model.SearchIndex](ctx, c, post(nil, "search", "rebuild"))
	return err
}

// FindSteps returns the ids of a run's steps whose whole text holds a text, in any case.
func (c *Client) FindSteps(ctx context.Context, ref, text string) ([]string, error) {
	return call[[]string](ctx, c, get("runs", ref, "find").with("text", text))
}
