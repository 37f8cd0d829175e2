package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
)

func (s *Server) liveRoutes(api huma.API) {
	route(api, http.MethodPost, "/live/look", "look", "Wait until the store covers what is alive now", s.look)
}

func (s *Server) look(ctx context.Context, _ *none) (none, error) {
	return none{}, s.Monitor.Refresh(ctx)
}
