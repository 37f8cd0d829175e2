package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"covey/internal/model"
)

func (s *Server) priceRoutes(api huma.API) {
	route(api, http.MethodGet, "/prices", "listPrices", "List the models in use, with their rates", s.listPrices)
	route(api, http.MethodPost, "/prices/update", "updatePrices", "Fetch a current table of prices", refuseWorkers("change prices", s.updatePrices))
}

func (s *Server) listPrices(ctx context.Context, _ *none) (model.PriceList, error) {
	if _, err := s.Settings(ctx, callerOf(ctx).env, ""); err != nil {
		return model.PriceList{}, err
	}
	models, err := s.Store.ModelPrices(ctx)
	return model.PriceList{Models: models, Tables: s.Catalogs.Tables()}, err
}

type updatePricesInput struct {
	Body *model.UpdatePricesRequest
}

func (s *Server) updatePrices(ctx context.Context, in *updatePricesInput) (model.PriceList, error) {
	env := callerOf(ctx).env
	settings, err := s.Settings(ctx, env, "")
	if err != nil {
		return model.PriceList{}, err
	}
	if in.Body != nil && len(in.Body.Env) > 0 {
		env = in.Body.Env
	}
	if err := s.Catalogs.Fetch(ctx, settings.PricesURL, env); err != nil {
		return model.PriceList{}, err
	}
	return s.listPrices(ctx, nil)
}
