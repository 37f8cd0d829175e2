package store

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"covey/internal/model"
	"covey/internal/price"
)

const (
	maxCachedTraces = 4
	// traceCacheAge is how long a trace is kept after its last use.
	traceCacheAge = 2 * time.Minute
)

// traceCache holds the traces that are being paged through. Any report can change a step and its place in time,
// so a trace's first page takes all of its reports. Later pages take only the new ones.
type traceCache struct {
	mu    sync.Mutex
	byRun map[string]*cachedTrace
}

type cachedTrace struct {
	reader *traceReader
	// firstPage and lastPage are the ids of the rows that the reader has read.
	firstPage, lastPage int64
	// ordered is the trace as prices price it. Both are nil while there is a report that it lacks.
	ordered []*model.Step
	prices  *price.Table

	usedAt time.Time
	expiry *time.Timer
}

// TraceQuery selects a page of a trace.
type TraceQuery struct {
	// Matches selects the steps that the page's positions count.
	Matches       func(*model.Step) bool
	Offset, Limit int
	// Around and End choose the page in place of Offset: the one with a step, if that matches, or else the last.
	Around string
	End    bool
}

// TracePage returns a page of a run's trace, in order of time.
func (s *Store) TracePage(ctx context.Context, runID string, query TraceQuery) (model.TracePage, error) {
	s.traces.mu.Lock()
	defer s.traces.mu.Unlock()
	t := s.traces.useLocked(runID)
	if err := s.view(ctx, func(q querier) error { return t.catchUp(ctx, q, runID) }); err != nil {
		return model.TracePage{}, fmt.Errorf("read the steps of run %s: %w", runID, err)
	}
	if prices := s.Prices(); prices != t.prices {
		t.ordered, t.prices = t.reader.inOrder(prices), prices
	}
	return query.pageOf(t.ordered), nil
}

// TraceVersion returns a number that rises whenever a run's trace changes.
func (s *Store) TraceVersion(ctx context.Context, runID string) (version int64, err error) {
	err = s.reader.QueryRowContext(ctx, `SELECT coalesce(max(id), 0) FROM step_pages WHERE run_id = ?`, runID).Scan(&version)
	return version, err
}

func (q TraceQuery) pageOf(all []*model.Step) model.TracePage {
	matching := slices.DeleteFunc(slices.Clone(all), func(step *model.Step) bool { return !q.Matches(step) })
	page := model.TracePage{Steps: []model.Step{}, Offset: min(q.Offset, len(matching)), Matching: len(matching), Total: len(all)}
	if i := slices.IndexFunc(matching, func(step *model.Step) bool { return step.ID == q.Around }); i >= 0 && q.Around != "" {
		page.Offset, page.Position = i/q.Limit*q.Limit, &i
	} else if q.End {
		page.Offset = max(len(matching)-1, 0) / q.Limit * q.Limit
	}
	for _, step := range matching[page.Offset:min(page.Offset+q.Limit, len(matching))] {
		page.Steps = append(page.Steps, *step)
	}
	return page
}

// catchUp reads the reports that are new, or all of them if the trace was rewritten.
func (t *cachedTrace) catchUp(ctx context.Context, q querier, runID string) error {
	var first int64
	if err := each(ctx, q, only(&first), func() {}, `SELECT coalesce(min(id), 0) FROM step_pages WHERE run_id = ?`, runID); err != nil {
		return err
	}
	if t.reader == nil || first != t.firstPage {
		t.reader, t.firstPage, t.lastPage = newTraceReader(), first, 0
		t.ordered, t.prices = nil, nil
	}
	var id int64
	var page []byte
	err := each(ctx, q, []any{&id, &page}, func() {
		t.reader.read(page)
		t.lastPage, t.ordered, t.prices = id, nil, nil
	}, selectPagesAfter, runID, t.lastPage)
	return cmp.Or(err, t.reader.err)
}

// useLocked returns a run's entry. A new one may take the place of the one that was used least recently.
func (c *traceCache) useLocked(runID string) *cachedTrace {
	t := c.byRun[runID]
	if t == nil {
		if len(c.byRun) == maxCachedTraces {
			byUse := func(a, b string) int { return c.byRun[a].usedAt.Compare(c.byRun[b].usedAt) }
			c.dropLocked(slices.MinFunc(slices.Collect(maps.Keys(c.byRun)), byUse))
		}
		if c.byRun == nil {
			c.byRun = map[string]*cachedTrace{}
		}
		t = &cachedTrace{expiry: time.AfterFunc(traceCacheAge, func() { c.drop(runID) })}
		c.byRun[runID] = t
	}
	t.usedAt = time.Now()
	t.expiry.Reset(traceCacheAge)
	return t
}

func (c *traceCache) drop(runID string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.dropLocked(runID)
}

func (c *traceCache) dropLocked(runID string) {
	if t := c.byRun[runID]; t != nil {
		t.expiry.Stop()
		delete(c.byRun, runID)
	}
}

func (c *traceCache) reset() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for runID := range c.byRun {
		c.dropLocked(runID)
	}
}
