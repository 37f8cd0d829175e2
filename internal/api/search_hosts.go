package api

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"

	"covey/internal/model"
)

// searchEverywhere searches this machine and its hosts at once. Transcripts stay where they are, so each host has its own index.
func (s *Server) searchEverywhere(ctx context.Context, query model.SearchQuery) (result model.SearchResult, err error) {
	if err := query.Validate(); err != nil {
		return result, err
	}
	hosts := s.hostsFor(ctx, query.Host)
	results := make([]model.SearchResult, len(hosts))
	var asking sync.WaitGroup
	asking.Go(func() {
		askHosts(ctx, hosts, func(ctx context.Context, i int, host string) { results[i] = s.searchHost(ctx, host, query) })
	})
	result = model.SearchResult{Hits: []model.SearchHit{}, Index: model.SearchIndex{Complete: true}}
	if query.Host == "" || query.Host == model.LocalHost {
		result, err = s.Search.Search(ctx, query)
	}
	asking.Wait()
	if err != nil || len(hosts) == 0 {
		return result, err
	}

	rankings := [][]model.SearchHit{result.Hits}
	for i, theirs := range results {
		rankings, result.More = append(rankings, theirs.Hits), result.More || theirs.More
		if !theirs.Index.Complete {
			result.MissingHosts = append(result.MissingHosts, hosts[i])
		}
	}
	hits, limit := interleave(rankings), cmp.Or(query.Limit, model.DefaultSearchLimit)
	result.Hits, result.More = firstOf(hits, limit), result.More || len(hits) > limit
	return result, nil
}

// searchHost takes a host that does not answer for one whose index is incomplete.
func (s *Server) searchHost(ctx context.Context, host string, query model.SearchQuery) model.SearchResult {
	params := url.Values{"q": {query.Text}, "project": {query.Project}, "harness": {query.Harness}, "limit": {strconv.Itoa(query.Limit)}}
	for name, bound := range map[string]time.Time{"since": query.Since, "until": query.Until} {
		if !bound.IsZero() {
			params.Set(name, bound.Format(time.RFC3339Nano))
		}
	}
	result, err := callHost[model.SearchResult](ctx, s, host, hostRequest{method: http.MethodGet, path: "/search", query: params})
	if err != nil {
		return model.SearchResult{}
	}
	result.Hits = firstOf(result.Hits, model.MaxSearchLimit)
	for i := range result.Hits {
		result.Hits[i].Host = host
	}
	return result
}

// interleave merges rankings place by place, since the scores of two indexes do not compare. A step that two machines have is there once.
func interleave(rankings [][]model.SearchHit) []model.SearchHit {
	hits, seen := []model.SearchHit{}, map[[2]string]bool{}
	for place := range model.MaxSearchLimit {
		for _, ranking := range rankings {
			if place >= len(ranking) {
				continue
			}
			if step := [2]string{ranking[place].RunID, ranking[place].StepID}; !seen[step] {
				seen[step] = true
				hits = append(hits, ranking[place])
			}
		}
	}
	return hits
}
