// Package database reads OpenCode's SQLite file, and leaves no trace beside it.
package database

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	_ "modernc.org/sqlite" // the driver
)

// DB is an open database, for one goroutine. Every query is a transaction of its own, so that none holds up a writer.
type DB struct {
	pool       *sql.DB
	statements map[string]*sql.Stmt
	path       string
	// unlockedStat is the file as it was found, if it is read without locks.
	unlockedStat fs.FileInfo
}

// Use runs use, once more if OpenCode opens the database meanwhile.
//
// Even a read-only connection creates a log and its index beside a database
// that has none. So one that nobody has open is first read without locks.
func Use(path string, use func(*DB) error) error {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	found, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !found.Mode().IsRegular() {
		return fmt.Errorf("%s is not a database file", path)
	}
	if db := (&DB{path: path, unlockedStat: found}); db.CheckUnchanged() == nil {
		if err := db.run("&immutable=1", use); db.CheckUnchanged() == nil || isCallerError(err) {
			return err
		}
	}
	return (&DB{path: path}).run("", use)
}

// queryError is a failure of the database, as opposed to one of the code that uses it.
type queryError struct {
	path string
	err  error
}

func (e *queryError) Error() string {
	return fmt.Sprintf("read OpenCode's database %s: %v", e.path, e.err)
}
func (e *queryError) Unwrap() error { return e.err }

func isCallerError(err error) bool {
	_, ours := errors.AsType[*queryError](err)
	return err != nil && !ours
}

// CheckUnchanged fails if what was read without locks may be torn.
func (db *DB) CheckUnchanged() error {
	if db.unlockedStat == nil {
		return nil
	}
	_, logErr := os.Stat(db.path + "-wal")
	_, journalErr := os.Stat(db.path + "-journal")
	isOpen := logErr == nil || journalErr == nil
	now, err := os.Stat(db.path)
	if isOpen || err != nil || now.Size() != db.unlockedStat.Size() || !now.ModTime().Equal(db.unlockedStat.ModTime()) {
		return &queryError{db.path, errors.New("it is being written")}
	}
	return nil
}

func (db *DB) run(options string, use func(*DB) error) (err error) {
	address := url.URL{Scheme: "file", Path: db.path, RawQuery: "mode=ro&_pragma=busy_timeout(5000)" + options}
	db.pool, err = sql.Open("sqlite", address.String())
	if err != nil {
		return &queryError{db.path, err}
	}
	defer db.pool.Close()
	db.pool.SetMaxOpenConns(1)
	db.statements = map[string]*sql.Stmt{}
	return use(db)
}

// Each runs a query, and calls visit for every row, once it is scanned into fields. visit must not use the database.
func (db *DB) Each(ctx context.Context, fields []any, visit func(), text string, args ...any) error {
	return db.Until(ctx, fields, func() bool {
		visit()
		return false
	}, text, args...)
}

// Until is Each, up to the row for which found reports true.
func (db *DB) Until(ctx context.Context, fields []any, found func() bool, text string, args ...any) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := db.until(fields, found, text, args); err != nil {
		return &queryError{db.path, err}
	}
	return nil
}

// until takes no context: to watch one would cost more than most queries do.
func (db *DB) until(fields []any, found func() bool, text string, args []any) (err error) {
	if db.statements[text] == nil {
		db.statements[text], err = db.pool.Prepare(text)
		if err != nil {
			return err
		}
	}
	rows, err := db.statements[text].Query(args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(fields...); err != nil {
			return err
		}
		if found() {
			break
		}
	}
	return rows.Err()
}

// Query returns all rows of a query. fields says where the columns of a row go.
func Query[T any](ctx context.Context, db *DB, fields func(*T) []any, text string, args ...any) (all []T, err error) {
	var row T
	err = db.Each(ctx, fields(&row), func() { all = append(all, row) }, text, args...)
	return all, err
}

// Column returns the values of a query that has one column.
func Column[T any](ctx context.Context, db *DB, text string, args ...any) ([]T, error) {
	return Query(ctx, db, func(value *T) []any { return []any{value} }, text, args...)
}

// First returns the first of some rows, or the zero value.
func First[T any](rows []T, err error) (row T, _ error) {
	if len(rows) > 0 {
		row = rows[0]
	}
	return row, err
}

// List makes one argument of some ids, for json_each.
func List(ids []string) string {
	list, _ := json.Marshal(ids) // plain data
	return string(list)
}

// Quote makes an identifier of any name.
func Quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
