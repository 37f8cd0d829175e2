package client

import (
	"context"
	"net/http"

	"covey/internal/model"
)

// Agents lists the agents that can be used in the client's directory.
func (c *Client) Agents(ctx context.Context) (model.AgentList, error) {
	return call[model.AgentList](ctx, c, get("agents"))
}

// ProjectFiles lists the settings and agent files of the client's project.
func (c *Client) ProjectFiles(ctx context.Context) ([]model.ProjectFile, error) {
	return call[[]model.ProjectFile](ctx, c, get("trust"))
}

// Trust trusts the project's files as they are now.
func (c *Client) Trust(ctx context.Context) ([]model.ProjectFile, error) {
	return call[[]model.ProjectFile](ctx, c, post(nil, "trust"))
}

// Distrust stops trusting the project's files.
func (c *Client) Distrust(ctx context.Context) ([]model.ProjectFile, error) {
	return call[[]model.ProjectFile](ctx, c, request{method: http.MethodDelete, path: []string{"trust"}})
}
