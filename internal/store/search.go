package store

import (
	"cmp"
	"context"
	"fmt"

	"covey/internal/model"
)

// RunChange names a run, and the sequence number of its last change.
type RunChange struct {
	ID  string
	Seq int64
}

// ChangedRuns returns this machine's runs that have changed after a sequence number, in that order. A new step changes its run.
func (s *Store) ChangedRuns(ctx context.Context, after int64) ([]RunChange, error) {
	return collect(ctx, s.reader, func(c *RunChange) []any { return []any{&c.ID, &c.Seq} },
		`SELECT id, seq FROM runs WHERE seq > ? AND `+isLocal+` ORDER BY seq`, after)
}

// StepsAfter returns the reports of a run's steps after a page of its trace, less the model calls and the outputs, and
// the last page. Zero is before the first page. Reports are merged only within a page, so a long trace is never held whole.
func (s *Store) StepsAfter(ctx context.Context, runID string, page int64) (steps []model.Step, last int64, err error) {
	var data []byte
	var damage error
	last = page
	err = each(ctx, s.reader, []any{&last, &data}, func() {
		r := newTraceReader()
		r.read(data)
		damage = cmp.Or(damage, r.err)
		for _, step := range r.steps {
			if r.calls[step] == nil {
				step.Output = ""
				steps = append(steps, *step)
			}
		}
	}, selectPagesAfter, runID, page)
	if err = cmp.Or(err, damage); err != nil {
		return nil, 0, fmt.Errorf("read the steps of run %s: %w", runID, err)
	}
	return steps, last, nil
}

// RunIDs returns the ids of the runs, live or not, that pass a query's filters.
func (s *Store) RunIDs(ctx context.Context, query model.RunQuery) ([]string, error) {
	filter, args := conditions(query)
	if filter != "" {
		filter = ` WHERE ` + filter
	}
	return collect(ctx, s.reader, only[string], `SELECT id FROM runs`+filter, args...)
}

// RunNames returns those of some runs that exist, by id, with only what names a run and places it.
func (s *Store) RunNames(ctx context.Context, ids []string) (map[string]model.Run, error) {
	var run model.Run
	runs := map[string]model.Run{}
	err := each(ctx, s.reader, []any{&run.ID, &run.ParentID, &run.Harness, &run.Agent, &run.Title, &run.Project}, func() { runs[run.ID] = run },
		`SELECT id, parent_id, harness, agent, title, project FROM runs WHERE id IN (SELECT value FROM json_each(?))`, jsonList(ids))
	return runs, err
}
