package client

import (
	"context"
	"net/http"

	"covey/internal/model"
)

// Hosts lists the hosts by name. It waits for none of them.
func (c *Client) Hosts(ctx context.Context) ([]model.Host, error) {
	return call[[]model.Host](ctx, c, get("hosts"))
}

// HostsWithFleet is like Hosts, and has the link to the fleet too, once one has been used.
func (c *Client) HostsWithFleet(ctx context.Context) ([]model.Host, error) {
	return call[[]model.Host](ctx, c, get("hosts").with("fleet", true))
}

// AddHost connects to a machine, and keeps it as a host if that works.
func (c *Client) AddHost(ctx context.Context, req model.AddHostRequest) (model.Host, error) {
	return call[model.Host](ctx, c, post(req, "hosts"))
}

// RemoveHost forgets a host, and the copy of its runs.
func (c *Client) RemoveHost(ctx context.Context, name string) (model.Host, error) {
	return call[model.Host](ctx, c, request{method: http.MethodDelete, path: []string{"hosts", name}})
}
