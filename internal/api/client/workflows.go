package client

import (
	"context"

	"covey/internal/model"
)

// Workflows lists those that can be run here, and the runs that can be resumed.
func (c *Client) Workflows(ctx context.Context) (model.WorkflowList, error) {
	return call[model.WorkflowList](ctx, c, get("workflows"))
}

// StartWorkflow starts a run of a workflow.
func (c *Client) StartWorkflow(ctx context.Context, req model.WorkflowRequest) (model.RunDetail, error) {
	return call[model.RunDetail](ctx, c, post(req, "workflows"))
}
