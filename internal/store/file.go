package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pressly/goose/v3"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"covey/internal/model"
	"covey/internal/text"
)

//go:embed migrations/*.sql
var migrationFiles embed.FS

const (
	asideSuffix = ".damaged-"
	stampLayout = "20060102-150405.000"
)

// ErrDamaged marks a store that cannot be read whole. Open leaves it as it is.
var ErrDamaged = errors.New("the store is damaged")

// companions are the endings of a database's files, its own last.
var companions = []string{"-wal", "-shm", "-journal", ""}

// makeCurrent sees to it that path holds a sound store of the latest format.
func makeCurrent(ctx context.Context, path string, migrations fs.FS) error {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return create(ctx, path, migrations)
	}
	names, err := fs.Glob(migrations, "*.sql")
	if err != nil {
		return err
	}
	format, err := inspect(ctx, path, "ro", int64(len(names)))
	if fault, ok := errors.AsType[*sqlite.Error](err); ok && fault.Code() == sqlite3.SQLITE_READONLY_ROLLBACK {
		format, err = inspect(ctx, path, "rw", int64(len(names))) // a kill has left half a write, which only a writer can undo
	}
	if err != nil || format == int64(len(names)) {
		return err
	}
	return withDatabase(path, writing, func(db *sql.DB) error {
		backup := fmt.Sprintf("%s.format-%d-%s", path, format, time.Now().Format(stampLayout))
		if _, err := db.ExecContext(ctx, `VACUUM INTO ?`, backup); err != nil {
			return errors.Join(fmt.Errorf("back it up before its migration: %w", err), removeAll(backup))
		}
		if err := migrate(ctx, db, migrations); err != nil {
			return fmt.Errorf("migrate it (%s is its backup): %w", backup, err)
		}
		return nil
	})
}

// create makes a store under another name first, so that no kill leaves a file that looks damaged.
func create(ctx context.Context, path string, migrations fs.FS) error {
	draft := path + ".new"
	if err := errors.Join(removeAll(path), removeAll(draft)); err != nil { // the log of a deleted store would be applied to this one
		return err
	}
	if err := withDatabase(draft, writing, func(db *sql.DB) error { return migrate(ctx, db, migrations) }); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

// inspect checks a store, and returns its format.
func inspect(ctx context.Context, path, mode string, latest int64) (format int64, err error) {
	// A newer store's tables may be in SQL that this SQLite takes for damage, unless the schema counts as writable.
	err = withDatabase(path, url.Values{"mode": {mode}, "_pragma": {"writable_schema(ON)"}}, func(db *sql.DB) error {
		var verdict string
		if err := db.QueryRowContext(ctx, `SELECT coalesce(max(version_id), 0) FROM goose_db_version`).Scan(&format); err != nil {
			return err
		}
		if format > latest {
			return model.Invalid("the store %s has format %d, and this covey knows formats up to %d", path, format, latest).
				WithFix("Use the newer covey that wrote it, or set COVEY_HOME to another folder.")
		}
		if _, err := db.ExecContext(ctx, `PRAGMA writable_schema = RESET`); err != nil {
			return err
		}
		if err := db.QueryRowContext(ctx, `PRAGMA quick_check(1)`).Scan(&verdict); err != nil || verdict == "ok" {
			return err
		}
		return fmt.Errorf("%w: %s", ErrDamaged, text.Line(verdict, 200))
	})
	// An error in the SQL means that the file is empty or someone else's. A full disk or a lock is no damage.
	if hasCode(err, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR) {
		err = fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return format, err
}

func hasCode(err error, codes ...int) bool {
	fault, ok := errors.AsType[*sqlite.Error](err)
	return ok && slices.Contains(codes, fault.Code()&0xff) // the rest of a code refines it
}

func migrate(ctx context.Context, db *sql.DB, migrations fs.FS) error {
	provider, err := goose.NewProvider(goose.DialectSQLite3, db, migrations)
	if err == nil {
		_, err = provider.Up(ctx)
	}
	return err
}

func withDatabase(path string, options url.Values, use func(*sql.DB) error) error {
	db, err := connect(path, 1, options)
	if err != nil {
		return err
	}
	return errors.Join(use(db), db.Close())
}

func removeAll(path string) error {
	for _, ending := range companions {
		if err := os.Remove(path + ending); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// SetAside gives a damaged store another name, and returns that.
func SetAside(path string) (string, error) {
	aside := path + asideSuffix + time.Now().Format(stampLayout)
	for _, ending := range companions {
		if err := os.Rename(path+ending, aside+ending); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", fmt.Errorf("set the damaged store aside: %w", err)
		}
	}
	return aside, nil
}

// DamagedFiles returns the damaged stores that have been set aside and are still there.
func DamagedFiles(path string) (paths []string) {
	entries, _ := os.ReadDir(filepath.Dir(path)) // the folder holds the open store
	for _, entry := range entries {
		stamp, isAside := strings.CutPrefix(entry.Name(), filepath.Base(path)+asideSuffix)
		if isAside && len(stamp) == len(stampLayout) {
			paths = append(paths, path+asideSuffix+stamp)
		}
	}
	return paths
}

// Explain adds the fix to an error that comes from damage to the open store, or from a full disk.
func Explain(err error) error {
	if hasCode(err, sqlite3.SQLITE_FULL) {
		return model.ErrDiskFull()
	}
	if !hasCode(err, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) {
		return err
	}
	return model.AsError(fmt.Errorf("%w: %w", ErrDamaged, err)).WithFix(`Run "covey daemon stop". The next command sets the store aside, and starts a new one.`)
}
