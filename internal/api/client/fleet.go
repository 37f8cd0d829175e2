package client

import (
	"context"

	"covey/internal/model"
)

// Fleet describes the fleet that was used last.
func (c *Client) Fleet(ctx context.Context) (model.Fleet, error) {
	return call[model.Fleet](ctx, c, get("fleet"))
}

// UseFleet connects the daemon to a fleet, unless it is, and describes that.
func (c *Client) UseFleet(ctx context.Context, req model.UseFleetRequest) (model.Fleet, error) {
	return call[model.Fleet](ctx, c, post(req, "fleet"))
}
