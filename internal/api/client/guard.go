package client

import (
	"context"
	"net/http"

	"covey/internal/model"
)

// Guard returns the guard of all watched sessions, and how the live ones stand.
func (c *Client) Guard(ctx context.Context) (model.GuardReport, error) {
	return call[model.GuardReport](ctx, c, get("guard"))
}

// SetGuard replaces the guard in the user's settings. An empty one turns it off.
func (c *Client) SetGuard(ctx context.Context, guard model.Guard) (model.GuardReport, error) {
	return call[model.GuardReport](ctx, c, request{method: http.MethodPut, path: []string{"guard"}, body: guard})
}

// SessionGuard returns a watched session's guard.
func (c *Client) SessionGuard(ctx context.Context, ref string) (model.SessionGuard, error) {
	return call[model.SessionGuard](ctx, c, get("runs", ref, "guard"))
}

// SetSessionGuard lays a guard over the settings', for one session. An empty one leaves it unguarded.
func (c *Client) SetSessionGuard(ctx context.Context, ref string, guard model.Guard) (model.SessionGuard, error) {
	return call[model.SessionGuard](ctx, c, request{method: http.MethodPut, path: []string{"runs", ref, "guard"}, body: guard})
}

// ResetSessionGuard gives a session the settings' guard again.
func (c *Client) ResetSessionGuard(ctx context.Context, ref string) (model.SessionGuard, error) {
	return call[model.SessionGuard](ctx, c, request{method: http.MethodDelete, path: []string{"runs", ref, "guard"}})
}
