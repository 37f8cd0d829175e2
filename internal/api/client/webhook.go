package client

import (
	"context"

	"covey/internal/model"
)

// Webhook says how posting to the user's webhook has gone.
func (c *Client) Webhook(ctx context.Context) (model.WebhookStatus, error) {
	return call[model.WebhookStatus](ctx, c, get("webhook"))
}

// TestWebhook has the daemon post a message to the user's webhook, and fails if that does not take it.
func (c *Client) TestWebhook(ctx context.Context) (model.WebhookStatus, error) {
	return call[model.WebhookStatus](ctx, c, post(nil, "webhook", "test"))
}
