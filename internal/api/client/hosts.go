package client

import (
	"context"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httputil"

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

// Relay returns a handler that passes another machine's requests to the daemon, as those of a login with some environment.
func (c *Client) Relay(login model.Env) http.Handler {
	place := login.AsPlace()
	return &httputil.ReverseProxy{
		Transport: c.http.Transport, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host = "http", "covey"
			r.Out.Header.Set(model.PlaceHeader, place)
			r.Out.Header.Set(model.LoginHeader, "true")
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) {
			w.WriteHeader(http.StatusBadGateway)
			_ = json.NewEncoder(w).Encode(model.ErrStopping()) // fails only if the client has left
		},
	}
}
