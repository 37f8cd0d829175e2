package search

import (
	"cmp"
	"context"
	"time"

	"covey/internal/model"
)

const (
	// patience is how long a search waits for the index to catch up.
	patience = 2 * time.Second
	// spareCandidates is how many more steps are ranked than hits are wanted, in each tier.
	spareCandidates = 80
)

// Search returns the best steps for a query. It first gives the index a moment to catch up, and says if that was not enough.
func (x *Index) Search(ctx context.Context, req model.SearchQuery) (model.SearchResult, error) {
	if err := req.Validate(); err != nil {
		return model.SearchResult{}, err
	}
	// A pass that has taken long already is a build, which is not worth waiting for.
	waiting, cancel := context.WithDeadline(ctx, cmp.Or(x.progress.get().started, time.Now()).Add(patience))
	defer cancel()
	changed := x.config.Store.Changed()
	result, err := x.searchOnce(ctx, waiting, req)
	if err != nil || len(result.Hits) > 0 || result.Note != "" {
		return result, err
	}
	// File events bring most of what is written within milliseconds. A look at every folder is dearer than a search,
	// so only one that has found nothing pays for it.
	isSynced := x.config.History.Sync(waiting) == nil
	select {
	case <-changed:
		result, err = x.searchOnce(ctx, waiting, req)
	default:
	}
	result.Index.Complete = result.Index.Complete && isSynced
	return result, err
}

// searchOnce catches up until waiting ends, and then searches what there is.
func (x *Index) searchOnce(ctx, waiting context.Context, req model.SearchQuery) (model.SearchResult, error) {
	status, err := x.catchUp(ctx, waiting.Done())
	if err != nil {
		return model.SearchResult{}, err
	}
	result := model.SearchResult{Hits: []model.SearchHit{}, Index: status}
	q, f := parseQuery(req.Text), x.file.Load()
	if len(q.terms) == 0 {
		result.Note = "The query has no letter or digit, and search ignores punctuation."
		return result, nil
	}
	if f == nil {
		result.Index.Complete = false
		return result, nil
	}
	limit := cmp.Or(req.Limit, model.DefaultSearchLimit)
	hits, err := x.find(ctx, f, q, req, limit)
	if isDamage(err) {
		x.config.Log.Warn("building the search index anew", "cause", err)
		x.discard(f)
		x.hurry.Notify()
	}
	if err != nil && x.file.Load() != f {
		result.Index = model.SearchIndex{}
		return result, nil
	}
	result.Hits, result.More = hits[:min(len(hits), limit)], len(hits) > limit
	return result, err
}

// find returns hits in order, tier by tier, until it has more than limit.
func (x *Index) find(ctx context.Context, f *file, q query, req model.SearchQuery, limit int) ([]model.SearchHit, error) {
	in := scope{since: req.Since, until: req.Until}
	if req.Project != "" || req.Harness != "" {
		var err error
		if in.runIDs, err = x.config.Store.RunIDs(ctx, model.RunQuery{Host: model.LocalHost, Project: req.Project, Harness: req.Harness}); err != nil {
			return nil, storeError(err)
		} else if len(in.runIDs) == 0 {
			return []model.SearchHit{}, nil
		}
	}
	ranked, taken := newRanking(q, time.Now()), map[int64]bool{}
	for _, expression := range q.tiers() {
		if len(ranked.hits) > limit {
			break
		}
		steps, err := f.latestMatches(ctx, expression, in, limit+spareCandidates, taken)
		if err != nil {
			return nil, err
		} else if len(steps) == 0 {
			continue
		}
		runIDs := make([]string, len(steps))
		for i, step := range steps {
			runIDs[i] = step.runID
		}
		runs, err := x.config.Store.RunNames(context.WithoutCancel(ctx), runIDs) // which is short, and quicker so
		if err != nil {
			return nil, storeError(err)
		}
		ranked.addTier(steps, runs)
	}
	return ranked.hits, nil
}

// Message returns what the index has kept of a prompt or a reply, for when its transcript is gone. It is empty if that is nothing.
func (x *Index) Message(ctx context.Context, runID, stepID string) string {
	f := x.file.Load()
	if f == nil {
		waiting, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		_, _ = x.catchUp(ctx, waiting.Done()) // which opens the file, if anything can
		if f = x.file.Load(); f == nil {
			return ""
		}
	}
	text, _ := f.message(ctx, runID, stepID) // the step's preview will do, and a search reports the fault
	return text
}
