package client

import (
	"context"

	"covey/internal/model"
)

// Asks lists what waits for a person, the oldest first.
func (c *Client) Asks(ctx context.Context) ([]model.Ask, error) {
	return call[[]model.Ask](ctx, c, get("asks"))
}

// Ask returns an ask, named by its id or by its run.
func (c *Client) Ask(ctx context.Context, ref string) (model.Ask, error) {
	return call[model.Ask](ctx, c, get("asks", ref))
}

// Answer answers an ask.
func (c *Client) Answer(ctx context.Context, ref string, answer model.Answer) (model.Ask, error) {
	return call[model.Ask](ctx, c, post(answer, "asks", ref, "answer").with("from", answer.From))
}
