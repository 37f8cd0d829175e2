package search

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"time"

	"covey/internal/model"
)

// perRunAndKind bounds the candidates from one run, so that a session that repeats a word cannot crowd out the others.
const perRunAndKind = 8

// seq returns the change of the store up to which all is indexed.
func (f *file) seq(ctx context.Context) (seq int64, err error) {
	err = f.writer.QueryRowContext(ctx, `SELECT seq FROM state`).Scan(&seq)
	return seq, err
}

// page returns the last page of a run's trace that is indexed, or zero.
func (f *file) page(ctx context.Context, runID string) (page int64, err error) {
	err = f.writer.QueryRowContext(ctx, `SELECT page FROM runs WHERE id = ?`, runID).Scan(&page)
	if errors.Is(err, sql.ErrNoRows) {
		return 0, nil
	}
	return page, err
}

// unreadableRuns returns the runs whose transcripts are to be tried again.
func (f *file) unreadableRuns(ctx context.Context) (ids []string, err error) {
	var id string
	err = f.each(ctx, []any{&id}, func() bool {
		ids = append(ids, id)
		return true
	}, `SELECT id FROM runs WHERE unreadable`)
	return ids, err
}

// message returns the whole text of a prompt or a reply, or "".
func (f *file) message(ctx context.Context, runID, stepID string) (text string, err error) {
	err = f.each(ctx, []any{&text}, func() bool { return false },
		`SELECT text FROM steps WHERE run_id = ? AND id = ? AND whole AND kind != ?`, runID, stepID, string(model.StepTool))
	return text, err
}

// scope is the steps that a search may return.
type scope struct {
	since, until time.Time
	// runIDs is nil for all runs.
	runIDs []string
}

// latestMatches returns up to count of the latest steps that match an FTS5 expression and have not been taken, and takes them.
// So its work does not grow with the number of matches, as that of ranking them all would.
func (f *file) latestMatches(ctx context.Context, expression string, in scope, count int, taken map[int64]bool) ([]entry, error) {
	statement := `SELECT key, run_id, kind FROM words CROSS JOIN steps ON key = words.rowid WHERE words MATCH ? AND words.rowid >= ? AND time >= ?`
	args := []any{expression, firstKey(in.since), in.since.UnixMilli()}
	if !in.until.IsZero() {
		statement += ` AND time < ?`
		args = append(args, in.until.UnixMilli())
	}
	if in.runIDs != nil {
		statement += ` AND +run_id IN (SELECT value FROM json_each(?))` // the plus keeps SQLite from going by run
		args = append(args, jsonList(in.runIDs))
	}
	var (
		key    int64
		keys   []int64
		source struct{ runID, kind string }
		counts = map[struct{ runID, kind string }]int{}
	)
	err := f.each(ctx, []any{&key, &source.runID, &source.kind}, func() bool {
		if counts[source]++; counts[source] <= perRunAndKind && !taken[key] {
			taken[key] = true
			keys = append(keys, key)
		}
		return len(keys) < count
	}, statement+` ORDER BY words.rowid DESC`, args...)
	if err != nil || len(keys) == 0 {
		return nil, err
	}
	return f.entries(ctx, keys)
}

func (f *file) entries(ctx context.Context, keys []int64) (entries []entry, err error) {
	var (
		e      entry
		kind   string
		millis int64
	)
	err = f.each(ctx, []any{&e.runID, &e.stepID, &kind, &millis, &e.text}, func() bool {
		e.kind, e.time = model.StepKind(kind), time.UnixMilli(millis).UTC()
		entries = append(entries, e)
		return true
	}, `SELECT run_id, id, kind, time, text FROM steps WHERE key IN (SELECT value FROM json_each(?))`, jsonList(keys))
	return entries, err
}

// each scans a query's rows into fields, for as long as visit returns true.
func (f *file) each(ctx context.Context, fields []any, visit func() bool, query string, args ...any) error {
	// Watching a context costs a goroutine per row.
	rows, err := f.reader.QueryContext(context.WithoutCancel(ctx), query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := cmp.Or(ctx.Err(), rows.Scan(fields...)); err != nil || !visit() {
			return err
		}
	}
	return rows.Err()
}
