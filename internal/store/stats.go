package store

import (
	"cmp"
	"context"
	"database/sql"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"covey/internal/model"
	"covey/internal/text"
)

const (
	topCount    = 10
	errorLength = 60
)

// toolUse is one run's calls of a tool in a quarter of an hour that failed in one way, or not at all.
type toolUse struct {
	quarter     int64
	tool, error string
	count       int
}

// toolCache holds each run's tool calls, as of a page of steps. Counting them takes every page of the run.
type toolCache struct {
	mu       sync.Mutex
	lastPage int64
	byRun    map[string][]toolUse
}

func (c *toolCache) reset() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastPage, c.byRun = 0, nil
}

// StatsQuery selects what was done from Since up to Until. A zero time sets no bound.
type StatsQuery struct {
	Since, Until time.Time
	// Project, unless empty, is the path or the name of the only one to count.
	Project string
	// Host, unless empty, is the only one to count, or model.LocalHost. The tool calls of a copy are not known.
	Host string
}

// Stats returns the tools that were called most, and the most common errors of tools and runs.
func (s *Store) Stats(ctx context.Context, query StatsQuery, kindOf func(tool string) model.ToolKind) (model.Stats, error) {
	project, inProject := sql.Named("project", query.Project), map[string]bool{}
	if query.Project != "" {
		var id string
		err := each(ctx, s.reader, only(&id), func() { inProject[id] = true }, `SELECT id FROM runs WHERE `+isInProject(query.Project), project)
		if err != nil {
			return model.Stats{}, err
		}
	}
	until := int64(math.MaxInt64)
	if !query.Until.IsZero() {
		until = millis(query.Until)
	}

	s.tools.mu.Lock()
	defer s.tools.mu.Unlock()
	if err := s.countToolsLocked(ctx); err != nil {
		return model.Stats{}, err
	}
	tools, kinds, failures := map[string]model.Count{}, map[string]model.Count{}, map[string]model.Count{}
	add := func(to map[string]model.Count, name string, count, failed int) {
		to[name] = model.Count{Name: name, Count: to[name].Count + count, Failed: to[name].Failed + failed}
	}
	from := millis(query.Since.Truncate(quarter))
	for id, uses := range s.tools.byRun {
		if query.Project != "" && !inProject[id] || !model.PassesHostFilter(query.Host, "") {
			continue
		}
		for _, use := range uses {
			switch {
			case use.quarter < from || use.quarter >= until:
			case use.error == "":
				add(tools, use.tool, use.count, 0)
			default:
				add(tools, use.tool, use.count, use.count)
				add(failures, use.error, use.count, use.count)
			}
		}
	}
	for _, tool := range tools {
		add(kinds, string(kindOf(tool.Name)), tool.Count, tool.Failed)
	}
	var reason string
	err := each(ctx, s.reader, only(&reason), func() {
		kind, _, _ := strings.Cut(reason, ": used ") // a limit's figures differ each time
		add(failures, text.Line(kind, errorLength), 1, 1)
	}, `SELECT reason FROM runs WHERE status = 'failed' AND NOT `+isGroup+` AND ended_at >= :since AND ended_at < :until
		AND (:project = '' OR `+isInProject(query.Project)+`) AND (:host = '' OR `+isOnHost+`)`,
		sql.Named("since", millis(query.Since)), sql.Named("until", until), project, sql.Named("host", query.Host))
	return model.Stats{Tools: top(tools), Kinds: top(kinds), Errors: top(failures)}, err
}

func top(counts map[string]model.Count) []model.Count {
	all := slices.AppendSeq([]model.Count{}, maps.Values(counts))
	slices.SortFunc(all, func(a, b model.Count) int { return cmp.Or(b.Count-a.Count, cmp.Compare(a.Name, b.Name)) })
	return all[:min(len(all), topCount)]
}

// countToolsLocked counts anew for the runs that have new steps. It needs the cache's mutex.
func (s *Store) countToolsLocked(ctx context.Context) error {
	var runID string
	var page int64
	changed := map[string]bool{}
	last := s.tools.lastPage
	err := each(ctx, s.reader, []any{&runID, &page}, func() {
		changed[runID] = true
		last = max(last, page)
	}, `SELECT run_id, id FROM step_pages WHERE id > ?`, last)
	if err != nil {
		return err
	}
	if s.tools.byRun == nil {
		s.tools.byRun = map[string][]toolUse{}
	}
	for runID := range changed {
		steps, err := s.Steps(ctx, runID)
		if err != nil {
			return err
		}
		counts := map[toolUse]int{}
		for _, step := range steps {
			use := toolUse{quarter: millis(step.Time.Truncate(quarter)), tool: step.Tool}
			if step.Failed {
				use.error = text.Line(step.Tool+": "+step.Output, errorLength)
			}
			if step.Kind == model.StepTool && step.Tool != "" {
				counts[use]++
			}
		}
		uses := make([]toolUse, 0, len(counts))
		for use, count := range counts {
			use.count = count
			uses = append(uses, use)
		}
		s.tools.byRun[runID] = uses
	}
	s.tools.lastPage = last
	return nil
}
