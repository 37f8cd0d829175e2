package client

import (
	"context"
	"net/http"

	"covey/internal/model"
)

// UseFleet connects the daemon to a fleet, unless it is, and describes that.
func (c *Client) UseFleet(ctx context.Context, req model.UseFleetRequest) (model.Fleet, error) {
	return call[model.Fleet](ctx, c, post(req, "fleet"))
}

// ForgetFleet has the daemon stop following the fleet, and returns where that was.
func (c *Client) ForgetFleet(ctx context.Context) (model.TemporalTarget, error) {
	return call[model.TemporalTarget](ctx, c, request{method: http.MethodDelete, path: []string{"fleet"}})
}
