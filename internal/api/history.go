package api

import (
	"context"
	"errors"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"covey/internal/model"
)

func (s *Server) historyRoutes(api huma.API) {
	route(api, http.MethodGet, "/index", "getIndex", "Say how far the reading of history has come", s.getIndex)
	route(api, http.MethodPost, "/index/sync", "syncIndex", "Wait until the store covers all that is on disk", s.syncIndex)
	route(api, http.MethodGet, "/histories", "listHistories", "List each harness's sources, and what was skipped", s.listHistories)
	route(api, http.MethodPost, "/prune", "prune", "Remove old history for good", refuseWorkers("remove history", s.prune))
}

func (s *Server) getIndex(context.Context, *none) (model.IndexProgress, error) {
	return s.Index.Progress(), nil
}

func (s *Server) syncIndex(ctx context.Context, _ *none) (model.IndexProgress, error) {
	// This applies changed prices. Broken settings are for the routes that need them to report.
	_, _ = s.Settings(ctx, callerOf(ctx).env, "")
	err := s.Index.Sync(ctx)
	return s.Index.Progress(), err
}

func (s *Server) listHistories(ctx context.Context, _ *none) ([]model.History, error) {
	return s.Index.Histories(ctx)
}

func (s *Server) prune(ctx context.Context, in *struct{ Body model.PruneRequest }) (model.PruneReport, error) {
	if err := in.Body.Validate(); err != nil {
		return model.PruneReport{}, err
	}
	// A session that is alive, or has unread history, is not old.
	if err := errors.Join(s.Index.Sync(ctx), s.Monitor.Refresh(ctx)); err != nil {
		return model.PruneReport{}, err
	}
	report, err := s.Pool.Prune(ctx, in.Body)
	if in.Body.DryRun {
		return report, err
	}
	// Even after an error: the store may have removed the runs, and only failed to give back their room.
	return report, errors.Join(err, s.Search.Prune(ctx))
}
