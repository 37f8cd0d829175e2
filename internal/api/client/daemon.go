package client

import (
	"context"

	"covey/internal/model"
)

// Daemon describes the daemon.
func (c *Client) Daemon(ctx context.Context) (model.DaemonInfo, error) {
	return call[model.DaemonInfo](ctx, c, get("daemon"))
}

// DaemonAfterGC describes the daemon once it has collected its garbage.
func (c *Client) DaemonAfterGC(ctx context.Context) (model.DaemonInfo, error) {
	return call[model.DaemonInfo](ctx, c, get("daemon").with("gc", true))
}

// ServeWeb has the daemon serve the web UI.
func (c *Client) ServeWeb(ctx context.Context, req model.WebRequest) (model.Web, error) {
	return call[model.Web](ctx, c, post(req, "web"))
}
