package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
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

	seq int64
	// runEvents holds the last event of each run that was written, until anything else changes.
	runEvents map[string]model.Event
	// prunedBefore is the time up to which history has been removed. The state table calls it the horizon.
	prunedBefore int64
	// prunedSource is the source that is being stored, once a session of it has been dropped as too old.
	prunedSource string

	// hasHosts is false in a store that can hold no copy, which spares its writes every look for one.
	hasHosts bool

	// cachedRuns holds the runs that were read, and nil for those that do not exist.
	cachedRuns map[string]*model.Run
	// sessions caches the sessions that were read or written.
	sessions map[sessionKey]*binding
	// sparePage is the memory of a page that has been written.
	sparePage []byte

	// The rest is written once, at the end, however often it changes.
	dirtyRuns map[string]*model.Run
	calls     []*claim
	pages     map[string][]byte
	spend     map[spendKey]model.Usage
	// originals are the hashed deduplication keys of calls that count.
	originals []int64
	// corrections holds the calls that are to replace those in traces, by run and step.
	corrections map[string]map[string]model.Call
	// totals holds the latest harness.Session.Total of each run.
	totals map[string]model.Call
	// dueBills are new, or cover a call that has changed.
	dueBills map[billKey]bool
	// staleTeams have new facts.
	staleTeams []teamName
	// possibleMembers are runs that are new or have new facts, so their teams are stale too.
	possibleMembers []string
	hasNewQuota     bool
}

// Write makes all of a set of changes, or none.
func (s *Store) Write(ctx context.Context, change func(*Tx)) error {
	s.writeMu.Lock()
	defer s.writeMu.Unlock()
	if err := s.bindReservedLocked(); err != nil {
		return err
	}
	return s.writeLocked(ctx, s.prices.Load(), change)
}

func (s *Store) writeLocked(ctx context.Context, prices *price.Table, change func(*Tx)) error {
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
		dirtyRuns:   map[string]*model.Run{},
		runEvents:   map[string]model.Event{},
		pages:       map[string][]byte{},
		cachedRuns:  map[string]*model.Run{},
		sessions:    map[sessionKey]*binding{},
		spend:       map[spendKey]model.Usage{},
		corrections: map[string]map[string]model.Call{},
		totals:      map[string]model.Call{},
		dueBills:    map[billKey]bool{},
	}
	tx.get([]any{&tx.seq, &tx.prunedBefore, &tx.hasHosts}, `SELECT seq, horizon, EXISTS (SELECT 1 FROM hosts) FROM state`)
	before := tx.seq

	change(tx)
	tx.writeWatchedTeams()
	tx.writeCalls()
	tx.flush()
	tx.writeTotals()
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
		s.announceLocked(tx.runEvents)
	}
	if tx.hasNewQuota {
		s.newQuota.wake()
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

// nextSeq numbers a change that followers are to read from the database.
func (tx *Tx) nextSeq() int64 {
	tx.runEvents = nil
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

// exists reports whether a query of one column has a row.
func (tx *Tx) exists(query string, args ...any) bool { return tx.get(only(new(any)), query, args...) }

// each runs a query and calls visit for every row, once it is scanned into fields.
func (tx *Tx) each(fields []any, visit func(), query string, args ...any) {
	if stmt := tx.prepare(query); tx.err == nil {
		rows, err := stmt.QueryContext(tx.ctx, args...)
		tx.fail(scanAll(rows, err, fields, visit))
	}
}

// texts returns the rows of a query of one column of text.
func (tx *Tx) texts(query string, args ...any) []string {
	var all []string
	var text string
	tx.each(only(&text), func() { all = append(all, text) }, query, args...)
	return all
}

// maxValues is the most that a statement takes: the driver's time to bind them grows with the square.
const maxValues = 96

// insertAll runs a statement such as "REPLACE INTO calls" for many rows, several at a time.
func (tx *Tx) insertAll(head, columns, tail string, values []any) {
	width := strings.Count(columns, ",") + 1
	rowsPerBatch := maxValues / width
	batchSize := rowsPerBatch * width

	insertOne := insertInto(head, columns)
	insertBatch := insertOne + strings.Repeat(", ("+placeholders(width)+")", rowsPerBatch-1) + tail
	for ; len(values) >= batchSize; values = values[batchSize:] {
		tx.exec(insertBatch, values[:batchSize]...)
	}
	for row := range slices.Chunk(values, width) {
		tx.exec(insertOne+tail, row...)
	}
}
