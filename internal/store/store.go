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
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"sync"
	"sync/atomic"

	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the database/sql driver

	"covey/internal/model"
	"covey/internal/price"
)

//go:embed migrations/*.sql
var migrations embed.FS

const maxReaders = 4

// Large pages, and a cache and a log that hold a whole transaction of history, halve the time to store it.
var writerPragmas = []string{"page_size(8192)", "synchronous(NORMAL)", "cache_size(-12000)", "wal_autocheckpoint(8000)", "journal_size_limit(0)"}

// Store is an open store. It is safe for concurrent use.
type Store struct {
	reader *sql.DB
	prices atomic.Pointer[price.Table]

	writing sync.Mutex
	writer  *sql.DB

	tools toolCache

	changed atomic.Pointer[chan struct{}]
}

// Open opens the store at path, creating or migrating it as needed, and prices
// its ledger with prices. Only one process may have a store open.
func Open(ctx context.Context, path string, prices *price.Table) (*Store, error) {
	writer, err := connect(path, 1, writerPragmas...)
	if err != nil {
		return nil, err
	}
	reader, err := connect(path, maxReaders, "query_only(1)")
	if err != nil {
		return nil, errors.Join(err, writer.Close())
	}
	s := &Store{reader: reader, writer: writer}
	s.changed.Store(new(make(chan struct{})))
	if err = migrate(ctx, writer); err == nil {
		err = s.SetPrices(ctx, prices)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open the store %s: %w", path, err), s.Close())
	}
	return s, nil
}

func connect(path string, connections int, pragmas ...string) (*sql.DB, error) {
	query := url.Values{"_pragma": append([]string{"busy_timeout(5000)"}, pragmas...)}
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: query.Encode()}).String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	return db, nil
}

func migrate(ctx context.Context, db *sql.DB) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, db, files)
	if err != nil {
		return err
	}
	current, latest, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if current > latest {
		return model.Invalid("the store has format %d, and this covey knows formats up to %d", current, latest).
			WithFix("Use the newer covey that wrote it, or set COVEY_HOME to another folder.")
	}
	if _, err = db.ExecContext(ctx, `PRAGMA journal_mode = WAL`); err == nil {
		_, err = provider.Up(ctx)
	}
	return err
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
