package client

import (
	"context"

	"covey/internal/model"
)

// Rules lists the rules that hold in the client's directory.
func (c *Client) Rules(ctx context.Context) (model.RuleList, error) {
	return call[model.RuleList](ctx, c, get("rules"))
}

// TestRules says what the rules would make of a call in the client's directory.
func (c *Client) TestRules(ctx context.Context, test model.RuleTest) (model.Ruling, error) {
	return call[model.Ruling](ctx, c, get("rules", "test").with("tool", test.Tool).with("input", test.Input).with("watched", test.Watched))
}
