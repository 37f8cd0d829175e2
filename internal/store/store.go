// Package store keeps covey's state in SQLite. All SQL on it lives here.
//
// Writes happen one at a time, each in a transaction, and survive a killed
// daemon once Write has returned. Reads run beside them. Every change to a run
// or an ask takes the next sequence number, and readers hear of a change only
// after it is committed.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"sync"
	"sync/atomic"

	"covey/internal/price"
)

const maxReaders = 4

var (
	// Large pages, and a cache and a log that hold a whole transaction of history, halve the time to store it.
	writing = pragmas("page_size(8192)", "synchronous(NORMAL)", "cache_size(-12000)", "wal_autocheckpoint(8000)", "journal_size_limit(0)")
	reading = pragmas("query_only(1)")
)

func pragmas(all ...string) url.Values {
	return url.Values{"_pragma": append(all, "busy_timeout(5000)")}
}

// Store is an open store. It is safe for concurrent use.
type Store struct {
	reader *sql.DB
	prices atomic.Pointer[price.Table]

	writing sync.Mutex
	writer  *sql.DB

	tools toolCache

	changed atomic.Pointer[chan struct{}]
}

// Open opens the store at path, and prices its ledger with prices. It creates one that is missing, and backs up and
// migrates one of an older format. One that is damaged or newer stays as it is. Only one process may have a store open.
func Open(ctx context.Context, path string, prices *price.Table) (*Store, error) {
	migrations, err := fs.Sub(migrationFiles, "migrations")
	if err == nil {
		err = makeCurrent(ctx, path, migrations)
	}
	if err != nil {
		return nil, fmt.Errorf("open the store %s: %w", path, err)
	}
	writer, err := connect(path, 1, writing)
	if err != nil {
		return nil, err
	}
	reader, err := connect(path, maxReaders, reading)
	if err != nil {
		return nil, errors.Join(err, writer.Close())
	}
	s := &Store{reader: reader, writer: writer}
	s.changed.Store(new(make(chan struct{})))
	if _, err = writer.ExecContext(ctx, `PRAGMA journal_mode = WAL`); err == nil {
		err = s.SetPrices(ctx, prices)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open the store %s: %w", path, err), s.Close())
	}
	return s, nil
}

func connect(path string, connections int, options url.Values) (*sql.DB, error) {
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: options.Encode()}).String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	return db, nil
}

// Settle moves the log into the database and gives back memory, after much has been written.
func (s *Store) Settle(ctx context.Context) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	_, err := s.writer.ExecContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE); PRAGMA shrink_memory`)
	return err
}

// Close closes the store.
func (s *Store) Close() error { return errors.Join(s.reader.Close(), s.writer.Close()) }

// querier is a database or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// each runs a query and calls visit for every row, once it is scanned into fields.
func each(ctx context.Context, q querier, fields []any, visit func(), query string, args ...any) error {
	rows, err := q.QueryContext(ctx, query, args...)
	return scanAll(rows, err, fields, visit)
}

func scanAll(rows *sql.Rows, err error, fields []any, visit func()) error {
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(fields...); err != nil {
			return err
		}
		visit()
	}
	return rows.Err()
}

// collect runs a query and returns its rows, each scanned into the fields of a T.
func collect[T any](ctx context.Context, q querier, fields func(*T) []any, query string, args ...any) ([]T, error) {
	var row, zero T
	all := []T{}
	err := each(ctx, q, fields(&row), func() { all, row = append(all, row), zero }, query, args...)
	return all, err
}

// only gives the field of a row that has one column.
func only[T any](value *T) []any { return []any{value} }

// view runs several queries on one state of the store.
func (s *Store) view(ctx context.Context, read func(q querier) error) error {
	tx, err := s.reader.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it only read
	return read(tx)
}
