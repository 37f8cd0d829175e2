package search

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// format numbers the schema and the tokenizer. A file of another is built anew.
const format = 1

const (
	createTables = `
		CREATE TABLE state (
			seq INTEGER NOT NULL -- the store's changes up to this one are indexed
		) STRICT;
		INSERT INTO state VALUES (0);

		CREATE TABLE runs (
			id         TEXT PRIMARY KEY,
			page       INTEGER NOT NULL, -- the last of its trace that is indexed
			unreadable INTEGER NOT NULL  -- its transcript is to be tried again
		) STRICT, WITHOUT ROWID;
		CREATE INDEX runs_unreadable ON runs (id) WHERE unreadable;

		CREATE TABLE steps (
			key    INTEGER PRIMARY KEY, -- in order of time
			run_id TEXT NOT NULL,
			id     TEXT NOT NULL,
			kind   TEXT NOT NULL,
			time   INTEGER NOT NULL,
			whole  INTEGER NOT NULL, -- or else the text is a preview
			text   TEXT NOT NULL,
			UNIQUE (run_id, id)
		) STRICT;`
	// A row of words has the key of its step. It gets tokens with spaces between them, so FTS5 only has to split at those.
	createWords = `CREATE VIRTUAL TABLE words USING fts5 (split, joined, content = '', contentless_delete = 1, tokenize = 'ascii');`
)

const maxReaders = 2

var errOtherFormat = errors.New("the search index has another format")

// file is the open database of an index.
type file struct {
	path           string
	identity       fs.FileInfo
	writer, reader *sql.DB
}

// openFile opens the database at path, and creates one that is missing. It must not be open already.
func openFile(ctx context.Context, path string) (*file, error) {
	identity, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		// A log may be left of a deleted file. SQLite gives the new one the mode of the database.
		if err := errors.Join(removeFile(path), os.WriteFile(path, nil, 0o600)); err != nil {
			return nil, err
		}
		identity, err = os.Stat(path)
	}
	if err != nil {
		return nil, err
	}
	f := &file{path: path, identity: identity}
	if f.writer, err = connect(path, 1, "journal_mode(WAL)", "synchronous(NORMAL)", "journal_size_limit(0)"); err != nil {
		return nil, err
	}
	if f.reader, err = connect(path, maxReaders, "query_only(1)"); err != nil {
		return nil, errors.Join(err, f.writer.Close())
	}
	if err := f.ensureFormat(ctx); err != nil {
		return nil, errors.Join(err, f.close())
	}
	return f, nil
}

func connect(path string, connections int, pragmas ...string) (*sql.DB, error) {
	options := url.Values{"_pragma": append(pragmas, "busy_timeout(5000)", "cache_size(-500)")}
	connector, err := sqlite.NewConnector((&url.URL{Scheme: "file", Path: path, RawQuery: options.Encode()}).String())
	if err != nil {
		return nil, err
	}
	db := sql.OpenDB(connector)
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	return db, nil
}

func (f *file) ensureFormat(ctx context.Context) error {
	var found, tables int
	err := f.writer.QueryRowContext(ctx, `SELECT user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_user_version`).Scan(&found, &tables)
	switch {
	case err != nil || found == format:
		return err
	case tables > 0:
		return errOtherFormat
	}
	return f.exec(ctx, createTables+createWords+fmt.Sprintf(`PRAGMA user_version = %d`, format))
}

func (f *file) close() error { return errors.Join(f.reader.Close(), f.writer.Close()) }

// isInPlace reports whether the file is still the one at its path.
func (f *file) isInPlace() bool {
	now, err := os.Stat(f.path)
	return err == nil && os.SameFile(f.identity, now)
}

func removeFile(path string) (err error) {
	for _, suffix := range []string{"-wal", "-shm", "-journal", ""} {
		if failure := os.Remove(path + suffix); !errors.Is(failure, fs.ErrNotExist) {
			err = errors.Join(err, failure)
		}
	}
	return err
}

// isDamage reports whether an error of the file's says that only a new file will do.
func isDamage(err error) bool {
	if sqliteErr, ok := errors.AsType[*sqlite.Error](err); ok {
		code := sqliteErr.Code() & 0xff // the rest refines it
		return code == sqlite3.SQLITE_CORRUPT || code == sqlite3.SQLITE_NOTADB
	}
	return errors.Is(err, errOtherFormat)
}

// transact makes all of some changes, or none.
func (f *file) transact(ctx context.Context, change func(*sql.Tx) error) error {
	tx, err := f.writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // fails after a commit
	if err := change(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// exec runs some statements in one transaction.
func (f *file) exec(ctx context.Context, statements string, args ...any) error {
	return f.transact(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, statements, args...)
		return err
	})
}

// rewind has every step indexed again. Their texts stay, since a transcript may be gone.
func (f *file) rewind(ctx context.Context) error {
	return f.exec(ctx, `DROP TABLE words;`+createWords+`DELETE FROM runs; UPDATE state SET seq = 0`)
}

// keepOnly removes all runs but some, and rewrites the file, which leaves no trace of them in it.
func (f *file) keepOnly(ctx context.Context, runIDs []string) error {
	const kept = `(SELECT value FROM json_each(?1))`
	err := f.exec(ctx, `
		DELETE FROM words WHERE rowid IN (SELECT key FROM steps WHERE run_id NOT IN `+kept+`);
		DELETE FROM steps WHERE run_id NOT IN `+kept+`;
		DELETE FROM runs WHERE id NOT IN `+kept+`;
		INSERT INTO words (words) VALUES ('optimize')`, jsonList(runIDs))
	if err == nil {
		_, err = f.writer.ExecContext(ctx, `VACUUM`)
	}
	if err != nil {
		return err
	}
	return f.checkpoint(ctx)
}

// checkpoint empties the write-ahead log, and gives back memory.
func (f *file) checkpoint(ctx context.Context) error {
	_, err := f.writer.ExecContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE); PRAGMA shrink_memory`)
	return err
}

// jsonList returns a list for json_each.
func jsonList[T string | int64](values []T) string {
	list, _ := json.Marshal(append([]T{}, values...)) // these always encode
	return string(list)
}
