package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"covey/internal/model"
	"covey/internal/price"
)

// Tx is one write. Its methods return no errors: after the first failure they
// do nothing, and Write reports it.
type Tx struct {
	ctx        context.Context
	sql        *sql.Tx
	statements map[string]*sql.Stmt
	prices     *price.Table
	err        error

	seq, horizon int64
	// prunedSource is the source that is being stored, once a session of it has been dropped as too old.
	prunedSource string
	// These are written once, at the end, however often they change.
	runs  map[string]*model.Run
	calls []*claim
	pages map[string][]byte
	spend map[spendKey]model.Usage
	// corrections holds the calls that are to replace those in traces, by run and step.
	corrections map[string]map[string]model.Call
	// dueBills are new, or cover a call that has changed.
	dueBills map[billKey]bool
	// seen holds the runs that were read, and nil for those that do not exist.
	seen map[string]*model.Run
	// sessions holds the sessions that were read or written.
	sessions map[sessionKey]*binding
	// staleTeams have new facts, and so may the teams of maybeSeated, which are runs that are new or have new facts.
	staleTeams  []teamName
	maybeSeated []string
}

// Write makes all of a set of changes, or none.
func (s *Store) Write(ctx context.Context, change func(*Tx)) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	return s.write(ctx, s.prices.Load(), change)
}

func (s *Store) write(ctx context.Context, prices *price.Table, change func(*Tx)) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	// A write that has begun is short, and watching a context costs a goroutine per statement.
	ctx = context.Background()
	sqlTx, err := s.writer.BeginTx(ctx, nil)
	if err != nil {
		return fmt.Errorf("write to the store: %w", err)
	}
	defer sqlTx.Rollback() //nolint:errcheck // fails after a commit
	tx := &Tx{
		ctx: ctx, sql: sqlTx, prices: prices,
		statements:  map[string]*sql.Stmt{},
		runs:        map[string]*model.Run{},
		pages:       map[string][]byte{},
		seen:        map[string]*model.Run{},
		sessions:    map[sessionKey]*binding{},
		spend:       map[spendKey]model.Usage{},
		corrections: map[string]map[string]model.Call{},
		dueBills:    map[billKey]bool{},
	}
	tx.get([]any{&tx.seq, &tx.horizon}, `SELECT seq, horizon FROM state`)
	before := tx.seq

	change(tx)
	tx.writeWatchedTeams()
	tx.writeCalls()
	tx.flush()
	for key := range tx.dueBills {
		tx.applyBill(key)
	}
	tx.flush()

	if tx.seq != before {
		tx.exec(`UPDATE state SET seq = ?`, tx.seq)
	}
	if tx.err == nil {
		tx.err = sqlTx.Commit()
	}
	if tx.err != nil {
		return fmt.Errorf("write to the store: %w", tx.err)
	}
	if tx.seq != before {
		close(*s.changed.Swap(new(make(chan struct{}))))
	}
	return nil
}

// flush writes what has been gathered so far.
func (tx *Tx) flush() {
	tx.writePages()
	tx.writeSpend()
	tx.writeRuns()
}

func (tx *Tx) fail(err error) { tx.err = cmp.Or(tx.err, err) }

func (tx *Tx) nextSeq() int64 {
	tx.seq++
	return tx.seq
}

func (tx *Tx) prepare(query string) *sql.Stmt {
	stmt, known := tx.statements[query]
	if !known && tx.err == nil {
		stmt, tx.err = tx.sql.PrepareContext(tx.ctx, query)
		tx.statements[query] = stmt
	}
	return stmt
}

// exec runs a statement and returns the number of rows that it changed.
func (tx *Tx) exec(query string, args ...any) int64 {
	stmt := tx.prepare(query)
	if tx.err != nil {
		return 0
	}
	result, err := stmt.ExecContext(tx.ctx, args...)
	if err != nil {
		tx.fail(err)
		return 0
	}
	changed, err := result.RowsAffected()
	tx.fail(err)
	return changed
}

// get scans a query's first row into fields, and reports whether there is one.
func (tx *Tx) get(fields []any, query string, args ...any) bool {
	stmt := tx.prepare(query)
	if tx.err != nil {
		return false
	}
	err := stmt.QueryRowContext(tx.ctx, args...).Scan(fields...)
	if !errors.Is(err, sql.ErrNoRows) {
		tx.fail(err)
	}
	return err == nil
}

// each runs a query and calls visit for every row, once it is scanned into fields.
func (tx *Tx) each(fields []any, visit func(), query string, args ...any) {
	if stmt := tx.prepare(query); tx.err == nil {
		rows, err := stmt.QueryContext(tx.ctx, args...)
		tx.fail(scanAll(rows, err, fields, visit))
	}
}

// insertAll runs a statement such as "REPLACE INTO calls" for many rows, several at a time.
func (tx *Tx) insertAll(head, columns, tail string, values []any) {
	const mostValues = 96 // the driver's time to bind them grows with the square
	width := strings.Count(columns, ",") + 1
	one, row := insertInto(head, columns), ", ("+marks(width)+")"
	rows := mostValues / width
	many := one + strings.Repeat(row, rows-1) + tail
	for ; len(values) >= rows*width; values = values[rows*width:] {
		tx.exec(many, values[:rows*width]...)
	}
	for last := range slices.Chunk(values, width) {
		tx.exec(one+tail, last...)
	}
}

// peek returns a run for reading, or nil if there is none.
func (tx *Tx) peek(id string) *model.Run {
	run, known := tx.seen[id]
	if !known && id != "" {
		if run = new(model.Run); !tx.get(runFields(run), selectRuns+`WHERE id = ?`, id) {
			run = nil
		}
		tx.seen[id] = run
	}
	return run
}

// run returns a run for changing, or nil if there is none.
func (tx *Tx) run(id string) *model.Run {
	run := tx.peek(id)
	if run != nil {
		tx.runs[id] = run
	}
	return run
}

// put stores a run, which can still be changed through the pointer.
func (tx *Tx) put(run *model.Run) { tx.runs[run.ID], tx.seen[run.ID] = run, run }

// lineage returns a run and its ancestors, for changing.
func (tx *Tx) lineage(id string) []*model.Run {
	var line []*model.Run
	for run := tx.run(id); run != nil && !slices.Contains(line, run); run = tx.run(run.ParentID) {
		line = append(line, run)
	}
	return line
}

// writeRuns writes the changed runs and their ancestors, the deepest first, so
// a reader that has seen a run's state has seen that of its descendants.
func (tx *Tx) writeRuns() {
	depth := map[string]int{}
	for _, id := range slices.Collect(maps.Keys(tx.runs)) {
		line := tx.lineage(id)
		for i, run := range line {
			depth[run.ID] = len(line) - i
		}
	}
	for _, run := range slices.SortedFunc(maps.Values(tx.runs), func(a, b *model.Run) int {
		return cmp.Or(depth[b.ID]-depth[a.ID], a.Position-b.Position, cmp.Compare(a.ID, b.ID))
	}) {
		tx.exec(replaceRun, append(runFields(run), tx.nextSeq())...)
	}
	clear(tx.runs)
}
