package api

import (
	"context"
	"sync"

	"covey/internal/model"
	"covey/internal/store"
)

type tracePageInput struct {
	RunRef
	Show   string `query:"show" enum:"all,messages,tools,model,errors" default:"all" doc:"The steps that match."`
	Text   string `query:"text" maxLength:"500" doc:"What their whole input or output must hold too, in any case."`
	Offset int    `query:"offset" minimum:"0" doc:"The number of matching steps to skip."`
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" default:"200" doc:"The size of a page."`
	Around string `query:"around" doc:"In place of offset and end: the page with the step of this id, if that matches."`
	End    bool   `query:"end" doc:"In place of offset: the last page."`
}

func (s *Server) getTracePage(ctx context.Context, in *tracePageInput) (model.TracePage, error) {
	id, err := s.Store.FindRun(ctx, in.Ref)
	if err != nil {
		return model.TracePage{}, err
	}
	isShown := func(step *model.Step) bool { return step.IsShownBy(in.Show) }
	query := store.TraceQuery{Matches: isShown, Offset: in.Offset, Limit: in.Limit, Around: in.Around, End: in.End}
	if in.Text != "" {
		found, err := s.stepsHolding(ctx, id, in.Text)
		if err != nil {
			return model.TracePage{}, err
		}
		query.Matches = func(step *model.Step) bool { return found[step.ID] && isShown(step) }
	}
	return s.Store.TracePage(ctx, id, query)
}

// findCache holds the last search of a trace for its other pages, since a search reads the run's transcripts.
type findCache struct {
	mu    sync.Mutex
	key   findKey
	found map[string]bool
}

type findKey struct {
	runID, text  string
	traceVersion int64
}

// stepsHolding returns the set of the ids of a run's steps that hold a text. The caller must not change it.
func (s *Server) stepsHolding(ctx context.Context, runID, text string) (map[string]bool, error) {
	cache := &s.lastFind
	cache.mu.Lock()
	defer cache.mu.Unlock()
	version, err := s.Store.TraceVersion(ctx, runID)
	if err != nil {
		return nil, err
	}
	if key := (findKey{runID, text, version}); key != cache.key {
		ids, err := s.findSteps(ctx, &findStepsInput{RunRef{Ref: runID}, text})
		if err != nil {
			return nil, err
		}
		cache.key, cache.found = key, make(map[string]bool, len(ids))
		for _, id := range ids {
			cache.found[id] = true
		}
	}
	return cache.found, nil
}
