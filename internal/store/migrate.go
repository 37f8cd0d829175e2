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

// stampLayout is the time in the names of backups and damaged stores.
const stampLayout = "20060102-150405.000"

// fileSuffixes are those of a database's files, its own last.
var fileSuffixes = []string{"-wal", "-shm", "-journal", ""}

// ensureCurrent ensures that path holds a sound store of the latest format.
func ensureCurrent(ctx context.Context, path string, migrations fs.FS) error {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return create(ctx, path, migrations)
	}
	names, err := fs.Glob(migrations, "*.sql")
	if err != nil {
		return err
	}
	latest := int64(len(names))
	format, err := inspect(ctx, path, "ro", latest)
	if sqliteErr, ok := errors.AsType[*sqlite.Error](err); ok && sqliteErr.Code() == sqlite3.SQLITE_READONLY_ROLLBACK {
		format, err = inspect(ctx, path, "rw", latest) // a kill has left half a write, which only a writer can undo
	}
	if err != nil || format == latest {
		return err
	}
	return withDatabase(path, writerOptions, func(db *sql.DB) error {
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

// UndoMigration puts back the newest backup in this program's format, if a newer program has migrated the store since a time.
func UndoMigration(ctx context.Context, path string, since time.Time) (isUndone bool, err error) {
	names, err := fs.Glob(migrationFiles, "migrations/*.sql")
	if err != nil {
		return false, err
	}
	latest := int64(len(names))
	if format, _ := inspect(ctx, path, "rw", latest); format <= latest { // opening it reports any other fault
		return false, nil
	}
	entries, err := os.ReadDir(filepath.Dir(path))
	for _, entry := range slices.Backward(entries) {
		stamp, isBackup := strings.CutPrefix(entry.Name(), fmt.Sprintf("%s.format-%d-", filepath.Base(path), latest))
		if isBackup && stamp >= since.Format(stampLayout) {
			if err := removeAll(path); err != nil {
				return false, err
			}
			return true, os.Rename(filepath.Join(filepath.Dir(path), entry.Name()), path)
		}
	}
	return false, err
}

// create makes a store under another name first, so that no kill leaves a file that looks damaged.
func create(ctx context.Context, path string, migrations fs.FS) error {
	draft := path + ".new"
	if err := errors.Join(removeAll(path), removeAll(draft)); err != nil { // the log of a deleted store would be applied to this one
		return err
	}
	if err := withDatabase(draft, writerOptions, func(db *sql.DB) error { return migrate(ctx, db, migrations) }); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

// inspect checks a store, and returns its format.
func inspect(ctx context.Context, path, mode string, latest int64) (format int64, err error) {
	// A newer store's tables may be in SQL that this SQLite takes for damage, unless the schema counts as writable.
	err = withDatabase(path, url.Values{"mode": {mode}, "_pragma": {"writable_schema(ON)"}}, func(db *sql.DB) error {
		var finding string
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
		if err := db.QueryRowContext(ctx, `PRAGMA quick_check(1)`).Scan(&finding); err != nil || finding == "ok" {
			return err
		}
		return fmt.Errorf("%w: %s", ErrDamaged, text.Line(finding, 200))
	})
	// An error in the SQL means that the file is empty or someone else's. A full disk or a lock is no damage.
	if hasCode(err, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR) {
		err = fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return format, err
}

func migrate(ctx context.Context, db *sql.DB, migrations fs.FS) error {
	provider, err := goose.NewProvider(goose.DialectSQLite3, db, migrations)
	if err == nil {
		_, err = provider.Up(ctx)
	}
	return err
}

func withDatabase(path string, options url.Values, use func(*sql.DB) error) error {
	db, err := connect(path, 1, options, new(pins))
	if err != nil {
		return err
	}
	return errors.Join(use(db), db.Close())
}

func removeAll(path string) error {
	for _, suffix := range fileSuffixes {
		if err := os.Remove(path + suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
