package client

import (
	"context"

	"covey/internal/model"
)

// Land lands the work of a run, a team or a branch, and returns when that is over. The end of ctx cancels it.
func (c *Client) Land(ctx context.Context, ref string, req model.LandRequest) (model.LandReport, error) {
	return call[model.LandReport](ctx, c, post(req, "runs", ref, "land"))
}
