package store

import (
	"context"
	"slices"
	"time"

	"covey/internal/model"
)

// Recent returns this machine's runs that are at work or have been since a time, with what they did since, and their ancestors.
// Each comes before its children. Its cost does not grow with history.
func (s *Store) Recent(ctx context.Context, since time.Time) ([]model.RecentRun, error) {
	return s.recent(ctx, since, isLocal, addRecentSteps)
}

// RecentCopies is Recent for the runs of hosts, of which only the calls are known.
func (s *Store) RecentCopies(ctx context.Context, since time.Time) ([]model.RecentRun, error) {
	return s.recent(ctx, since, `EXISTS (SELECT 1 FROM hosts) AND host NOT IN ('', '`+model.FleetHost+`')`, addRecentCopiedCalls)
}

// activityReader adds to a run what it did since some time.
type activityReader func(ctx context.Context, q querier, run *model.RecentRun, since time.Time) error

func (s *Store) recent(ctx context.Context, since time.Time, condition string, addActivity activityReader) (recent []model.RecentRun, err error) {
	err = s.view(ctx, func(q querier) error {
		runs, err := collect(ctx, q, runFields, `WITH RECURSIVE wanted (id) AS (
			SELECT id FROM runs INDEXED BY runs_by_update WHERE updated_at >= ?
			UNION SELECT id FROM runs INDEXED BY runs_live WHERE `+isLive+` AND status IN ('running', 'blocked')
			UNION SELECT runs.parent_id FROM runs JOIN wanted USING (id)) `+selectBriefRuns+`WHERE id IN wanted AND `+condition, millis(since))
		if err != nil {
			return err
		}
		for _, run := range model.InTreeOrder(runs) {
			found := model.RecentRun{Run: run}
			neverRan := run.IsWorker() && run.Attempts == 0 && run.Usage.Calls == 0 // as most of a large batch
			if !run.UpdatedAt.Before(since) && !neverRan {
				if err := addActivity(ctx, q, &found, since); err != nil {
					return err
				}
			}
			recent = append(recent, found)
		}
		return nil
	})
	return recent, err
}

func addRecentCopiedCalls(ctx context.Context, q querier, run *model.RecentRun, since time.Time) error {
	var e entry
	return each(ctx, q, callFields(&e), func() {
		if !e.Copy {
			run.Calls = append(run.Calls, e.Call)
		}
	}, `SELECT `+callColumns+` FROM copied_calls WHERE run_id = ? AND time >= ?`, run.ID, millis(since))
}

func addRecentSteps(ctx context.Context, q querier, run *model.RecentRun, since time.Time) error {
	t, err := traceSince(ctx, q, run.ID, since)
	if err != nil {
		return err
	}
	var keys []int64
	for _, step := range t.steps {
		if call := t.calls[step]; call != nil {
			if key, ok := callKeyOf(step.ID); ok && !call.Time.Before(since) {
				keys = append(keys, key)
			}
		} else if step.Tool != "" && !step.EndedAt.Before(since) {
			run.Tools = append(run.Tools, *step)
		}
	}
	// Only the ledger knows whose a call is, and when it was first made.
	var row claim
	return each(ctx, q, append(callFields(&row.entry), &row.key), func() {
		if row.runID == run.ID && !row.Copy && !row.Time.Before(since) {
			run.Calls = append(run.Calls, row.Call)
		}
	}, selectCallsByKey, keyList(keys))
}

// traceSince reads a run's trace back from its end, as far as the first page that is all older than a time.
func traceSince(ctx context.Context, q querier, runID string, since time.Time) (trace, error) {
	rows, err := q.QueryContext(ctx, selectPages+` DESC`, runID)
	if err != nil {
		return trace{}, err
	}
	defer rows.Close()
	var pages [][]byte
	for rows.Next() {
		var page []byte
		if err := rows.Scan(&page); err != nil {
			return trace{}, err
		}
		latest, err := latestIn(page)
		if err != nil {
			return trace{}, err
		}
		if !latest.IsZero() && latest.Before(since) {
			break
		}
		pages = append(pages, page)
	}
	if err := rows.Err(); err != nil {
		return trace{}, err
	}
	slices.Reverse(pages)
	r := newTraceReader()
	for _, page := range pages {
		r.read(page)
	}
	return r.trace, r.err
}

// latestIn returns the latest time at which a step of a page started or ended.
func latestIn(page []byte) (time.Time, error) {
	var latest int64
	for len(page) > 0 {
		var numbers [callNumbers]int64
		var texts [5]string
		rest, err := readRecord(page, numbers[:], texts[:])
		if err != nil {
			return time.Time{}, err
		}
		page, latest = rest, max(latest, numbers[0])
		if model.StepKind(texts[1]) != model.StepCall {
			latest = max(latest, numbers[1])
		}
	}
	return fromMillis(latest), nil
}

// PastPaces returns the tokens a minute that each run spent on a model, in each quarter of an hour of a period in which it did.
func (s *Store) PastPaces(ctx context.Context, modelName string, since, until time.Time) ([]int64, error) {
	return collect(ctx, s.reader, only[int64], `SELECT (input + output + cache_write) / ? FROM spend WHERE model = ? AND quarter >= ? AND quarter < ?
		AND run_id NOT IN (SELECT id FROM runs WHERE `+isCopy+`)`,
		int(quarter.Minutes()), modelName, millis(since), millis(until.Truncate(quarter)))
}
