package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"covey/internal/model"
)

func (s *Server) landRoutes(api huma.API) {
	route(api, http.MethodPost, "/runs/{ref}/land", "landRun", "Check a run's work on top of its target branch, and land it there", refuseWorkers("land work", s.landRun))
}

type landInput struct {
	Ref  string `path:"ref" doc:"A run, a team, or a worktree's branch."`
	Body model.LandRequest
}

// landRun answers when the landing is over. A client that leaves cancels it.
func (s *Server) landRun(ctx context.Context, in *landInput) (model.LandReport, error) {
	if err := callerOf(ctx).fillDefaults(&in.Body.Env, nil); err != nil {
		return model.LandReport{}, err
	}
	id, err := s.findOwner(ctx, in.Ref)
	if err != nil {
		return model.LandReport{}, err
	}
	ctx, cancel := s.untilShutdown(ctx)
	defer cancel()
	report, err := s.Landings.LandTree(ctx, id, in.Body)
	if err != nil && s.Shutdown.Err() != nil {
		err = model.ErrStopping()
	}
	if err == nil {
		_, _ = s.Store.MarkRead(ctx, id) // the report matters more
	}
	return report, err
}
