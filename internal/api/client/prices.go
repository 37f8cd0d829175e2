package client

import (
	"context"

	"covey/internal/model"
	"covey/internal/sys/proxy"
)

// Prices lists the models in use, with their rates.
func (c *Client) Prices(ctx context.Context) (model.PriceList, error) {
	return call[model.PriceList](ctx, c, get("prices"))
}

// UpdatePrices fetches a current table of prices, through the proxy that env names, and reprices history.
func (c *Client) UpdatePrices(ctx context.Context, env model.Env) (model.PriceList, error) {
	req := model.UpdatePricesRequest{Env: env.Only(proxy.Variables...)}
	return call[model.PriceList](ctx, c, post(req, "prices", "update"))
}
