package search

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"
)

// keysPerSecond spaces the steps' keys. They follow time, so that FTS5 finds the latest matches without visiting the rest.
const keysPerSecond = 1 << 12

// firstKey returns the least key that a step of some time can have.
func firstKey(t time.Time) int64 { return max(t.Unix(), 0) * keysPerSecond }

// batch is what one transaction adds to the index.
type batch struct {
	entries []entry
	// size is that of the entries' texts.
	size int
	runs []runCursor
	// seq is the change of the store up to which all is indexed with the batch, or zero.
	seq int64
}

// runCursor says how far a run is indexed.
type runCursor struct {
	id           string
	page         int64
	isUnreadable bool
}

func (b *batch) add(e entry) {
	b.entries = append(b.entries, e)
	b.size += len(e.text)
}

// write stores a batch.
func (f *file) write(ctx context.Context, b batch) error {
	// FTS5 starts a new segment whenever a key is less than the one before.
	slices.SortStableFunc(b.entries, func(a, b entry) int { return a.time.Compare(b.time) })
	// A batch is short, and watching a context costs a goroutine per statement.
	ctx = context.WithoutCancel(ctx)
	return f.transact(ctx, func(tx *sql.Tx) error {
		w := &writer{ctx: ctx, tx: tx, statements: map[string]*sql.Stmt{}}
		for _, e := range b.entries {
			w.put(e)
		}
		for _, run := range b.runs {
			w.exec(`REPLACE INTO runs (id, page, unreadable) VALUES (?, ?, ?)`, run.id, run.page, run.isUnreadable)
		}
		w.exec(`UPDATE state SET seq = ?1 WHERE seq < ?1`, b.seq)
		return w.err
	})
}

// writer is a transaction that prepares each statement once, and does nothing after its first error.
type writer struct {
	ctx        context.Context
	tx         *sql.Tx
	statements map[string]*sql.Stmt
	err        error
}

func (w *writer) put(e entry) {
	var (
		key      int64
		stored   string
		hasWords bool
	)
	exists := w.get([]any{&key, &stored, &hasWords},
		`SELECT key, text, key IN (SELECT id FROM words_docsize) FROM steps WHERE run_id = ? AND id = ?`, e.runID, e.stepID)
	switch {
	case !exists:
		key = w.freeKey(e.time)
		w.exec(`INSERT INTO steps (key, run_id, id, kind, time, whole, text) VALUES (?, ?, ?, ?, ?, ?, ?)`,
			key, e.runID, e.stepID, string(e.kind), e.time.UnixMilli(), !e.isPreview, e.text)
	case e.text != stored && !e.isPreview:
		w.exec(`UPDATE steps SET whole = TRUE, text = ? WHERE key = ?`, e.text, key)
	case hasWords:
		return
	default:
		e.text = stored
	}
	if hasWords {
		w.exec(`DELETE FROM words WHERE rowid = ?`, key)
	}
	split, joined := spellings(e.text)
	w.exec(`INSERT INTO words (rowid, split, joined) VALUES (?, ?, ?)`, key, split, joined)
}

// freeKey returns the next key of a time's second, or of the first later one that has room.
func (w *writer) freeKey(t time.Time) int64 {
	for first := firstKey(t); ; first += keysPerSecond {
		var last int64
		if !w.get([]any{&last}, `SELECT key FROM steps WHERE key >= ? AND key < ? ORDER BY key DESC LIMIT 1`, first, first+keysPerSecond) {
			return first
		}
		if last+1 < first+keysPerSecond {
			return last + 1
		}
	}
}

func (w *writer) prepare(query string) *sql.Stmt {
	if w.err == nil && w.statements[query] == nil {
		w.statements[query], w.err = w.tx.PrepareContext(w.ctx, query)
	}
	return w.statements[query]
}

func (w *writer) exec(query string, args ...any) {
	if statement := w.prepare(query); w.err == nil {
		_, w.err = statement.ExecContext(w.ctx, args...)
	}
}

// get scans a query's first row into fields, and reports whether there is one.
func (w *writer) get(fields []any, query string, args ...any) bool {
	statement := w.prepare(query)
	if w.err != nil {
		return false
	}
	err := statement.QueryRowContext(w.ctx, args...).Scan(fields...)
	if !errors.Is(err, sql.ErrNoRows) {
		w.err = err
	}
	return err == nil
}
