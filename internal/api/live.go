package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"covey/internal/model"
)

func (s *Server) liveRoutes(api huma.API) {
	route(api, http.MethodPost, "/live/look", "look", "Wait until the store covers what is alive now", s.look)
	route(api, http.MethodPost, "/hooks/{harness}", "takeHook", "Take in a hook's event", s.takeHook, func(o *huma.Operation) {
		o.SkipValidateBody = true // a hook may be of a newer covey, and cannot be told
	})
}

func (s *Server) look(ctx context.Context, _ *none) (none, error) {
	return none{}, s.Monitor.Refresh(ctx)
}

type hookInput struct {
	Harness string `path:"harness"`
	Body    model.HookEvent
}

func (s *Server) takeHook(ctx context.Context, in *hookInput) (model.HookReply, error) {
	if in.Body.Waits {
		var cancel context.CancelFunc
		ctx, cancel = s.untilShutdown(ctx)
		defer cancel()
	}
	return s.Monitor.Hook(ctx, in.Harness, in.Body)
}
