package client

import (
	"context"

	"covey/internal/model"
)

// Waiting lists what waits for a person: the asks and then the unread runs, each the oldest first.
func (c *Client) Waiting(ctx context.Context) ([]model.Waiting, error) {
	return call[[]model.Waiting](ctx, c, get("waiting"))
}

// Next returns the oldest thing that waits and that no earlier call has returned. An unread run is then read.
func (c *Client) Next(ctx context.Context, host string) (model.NextWaiting, error) {
	return call[model.NextWaiting](ctx, c, post(nil, "waiting", "next").with("host", host))
}

// MarkRead notes that the user has looked at a run. It is refused to agents.
func (c *Client) MarkRead(ctx context.Context, ref string) error {
	_, err := call[model.MarkedRead](ctx, c, post(nil, "runs", ref, "read"))
	return err
}

// MarkTaken is MarkRead for a caller that has waited for a run's result. For work that covey runs, that may be an agent.
func (c *Client) MarkTaken(ctx context.Context, ref string) error {
	_, err := call[model.MarkedRead](ctx, c, post(nil, "runs", ref, "read").with("taken", true))
	return err
}

// MarkAllRead marks every unread run as read.
func (c *Client) MarkAllRead(ctx context.Context) (model.MarkedRead, error) {
	return call[model.MarkedRead](ctx, c, post(nil, "waiting", "read"))
}

// Reopen says how a run's session is resumed in its harness and, on request, does so in a new tmux window.
func (c *Client) Reopen(ctx context.Context, ref string, req model.ReopenRequest) (model.Reopening, error) {
	return call[model.Reopening](ctx, c, post(req, "runs", ref, "reopen"))
}
