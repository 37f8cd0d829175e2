package client

import (
	"context"

	"covey/internal/model"
)

// Quota lists each window of each harness's subscription.
func (c *Client) Quota(ctx context.Context) ([]model.Quota, error) {
	return call[[]model.Quota](ctx, c, get("quota"))
}
