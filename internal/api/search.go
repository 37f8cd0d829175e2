package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"covey/internal/model"
)

// A worker may search, as it may read any trace.
func (s *Server) searchRoutes(api huma.API) {
	route(api, http.MethodGet, "/search", "search", "Search the prompts, replies, commands and paths of all runs", s.search)
	route(api, http.MethodGet, "/search/index", "getSearchIndex", "Say whether the search index is complete", s.getSearchIndex)
	route(api, http.MethodPost, "/search/rebuild", "rebuildSearchIndex", "Start to build the search index again",
		refuseWorkers("rebuild the search index", s.rebuildSearchIndex))
}

// applySearchSetting has an edit of "search" count at once.
func (s *Server) applySearchSetting(ctx context.Context) error {
	_, err := s.Settings(ctx, callerOf(ctx).env, "")
	return err
}

type searchInput struct {
	model.SearchQuery
	InPeriod
}

func (s *Server) search(ctx context.Context, in *searchInput) (model.SearchResult, error) {
	period, _, err := in.resolve()
	if err != nil {
		return model.SearchResult{}, err
	}
	if err := s.applySearchSetting(ctx); err != nil {
		return model.SearchResult{}, err
	}
	query := in.SearchQuery
	query.Since, query.Until = period.Since, period.Until
	return s.searchEverywhere(ctx, query)
}

type searchIndexInput struct {
	Wait bool `query:"wait" doc:"Answer when the index covers all that is on disk, or has a problem."`
}

func (s *Server) getSearchIndex(ctx context.Context, in *searchIndexInput) (model.SearchIndex, error) {
	if err := s.applySearchSetting(ctx); err != nil {
		return model.SearchIndex{}, err
	}
	if in.Wait {
		return s.Search.Sync(ctx)
	}
	return s.Search.Status(ctx)
}

func (s *Server) rebuildSearchIndex(ctx context.Context, _ *none) (model.SearchIndex, error) {
	if err := s.applySearchSetting(ctx); err != nil {
		return model.SearchIndex{}, err
	}
	if err := s.Search.Rebuild(ctx); err != nil {
		return model.SearchIndex{}, err
	}
	return s.Search.Status(ctx)
}
