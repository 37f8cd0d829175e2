// Package store keeps covey's state in SQLite. All SQL on it lives here.
//
// Writes happen one at a time, each in a transaction, and survive a killed
// daemon once Write has returned. Reads run beside them. Every change to a run,
// an ask or a team takes the next sequence number, and readers hear of a change
// only after it is committed.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"sync"
	"sync/atomic"

	"modernc.org/sqlite"

	"covey/internal/price"
)

const maxReaders = 4

var (
	// Large pages, and a log that holds several transactions of history, halve the time to store it.
	writerOptions = pragmas("page_size(8192)", "synchronous(NORMAL)", "wal_autocheckpoint(8000)", "journal_size_limit(0)")
	readerOptions = pragmas("query_only(1)")
)

func pragmas(all ...string) url.Values {
	return url.Values{"_pragma": append(all, "busy_timeout(5000)")}
}

// Store is an open store. It is safe for concurrent use.
type Store struct {
	path   string
	pins   *pins
	reader *sql.DB
	events eventQueries
	prices atomic.Pointer[price.Table]

	// writeMu guards the writer and copyLimit.
	writeMu   sync.Mutex
	writer    *sql.DB
	copyLimit copyLimit
	// checkpointMu makes a checkpoint wait for another, where SQLite would skip it.
	checkpointMu sync.Mutex

	reserved reservations
	tools    toolCache
	traces   traceCache

	next atomic.Pointer[commit]

	newQuota broadcast
}

// Open opens the store at path, and prices its ledger with prices. It creates one that is missing, and backs up and
// migrates one of an older format. One that is damaged or newer stays as it is. Only one process may have a store open.
func Open(ctx context.Context, path string, prices *price.Table) (*Store, error) {
	_, err := os.Stat(path + "-wal")
	wasLeftOpen := err == nil
	migrations, err := fs.Sub(migrationFiles, "migrations")
	if err == nil {
		err = ensureCurrent(ctx, path, migrations)
	}
	if err != nil {
		return nil, fmt.Errorf("open the store %s: %w", path, err)
	}
	pinned := new(pins)
	writer, err := connect(path, 1, writerOptions, pinned)
	if err != nil {
		return nil, err
	}
	reader, err := connect(path, maxReaders, readerOptions, pinned)
	if err != nil {
		return nil, errors.Join(err, writer.Close())
	}
	s := &Store{path: path, pins: pinned, reader: reader, writer: writer, copyLimit: newCopyLimit(MaxCopies)}
	s.next.Store(newCommit(0))
	_, err = writer.ExecContext(ctx, `PRAGMA journal_mode = WAL`)
	if err == nil && wasLeftOpen { // a power cut may have undone writes of which a reader of changes has heard
		_, err = writer.ExecContext(ctx, renewEpoch)
	}
	if err == nil {
		err = s.SetPrices(ctx, prices)
	}
	if err == nil {
		s.events, err = prepareEventQueries(ctx, reader)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open the store %s: %w", path, err), s.Close())
	}
	return s, nil
}

func connect(path string, connections int, options url.Values, pinned *pins) (*sql.DB, error) {
	connector, err := sqlite.NewConnector((&url.URL{Scheme: "file", Path: path, RawQuery: options.Encode()}).String())
	if err != nil {
		return nil, err
	}
	db := sql.OpenDB(restoringConnector{connector, pinned})
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	return db, nil
}

// Checkpoint moves the write-ahead log into the database and gives back memory, after much has been written.
func (s *Store) Checkpoint(ctx context.Context) error {
	s.writeMu.Lock()
	defer s.writeMu.Unlock()
	s.checkpointMu.Lock()
	defer s.checkpointMu.Unlock()
	_, err := s.writer.ExecContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE); PRAGMA shrink_memory`)
	return err
}

// CheckpointBesideWrites moves the write-ahead log so far into the database, and holds up no write. That leaves little
// for the write that fills the log, which otherwise waits for the disk to take all of it.
func (s *Store) CheckpointBesideWrites(ctx context.Context) error {
	s.checkpointMu.Lock()
	defer s.checkpointMu.Unlock()
	_, err := s.reader.ExecContext(ctx, `PRAGMA wal_checkpoint(PASSIVE)`)
	return err
}

// Close closes the store.
func (s *Store) Close() error {
	s.traces.reset()
	return errors.Join(s.pins.release(), s.reader.Close(), s.writer.Close())
}
