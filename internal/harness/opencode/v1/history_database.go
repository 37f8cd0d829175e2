package v1

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	_ "modernc.org/sqlite" // the driver
)

// database is OpenCode's SQLite file. Only the tables session, message and
// part are read for history, and only the columns that they have always had.
// Every query is a transaction of its own, so that none holds up a writer.
type database struct {
	pool       *sql.DB
	statements map[string]*sql.Stmt
	path       string
	// unlockedStat is the file as it was found, if it is read without locks.
	unlockedStat fs.FileInfo
}

// withDatabase runs use, once more if OpenCode opens the database meanwhile.
//
// Even a read-only connection creates a log and its index beside a database
// that has none. So one that nobody has open is first read without locks.
func withDatabase(path string, use func(*database) error) error {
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
	if db := (&database{path: path, unlockedStat: found}); db.checkUnchanged() == nil {
		if err := db.run("&immutable=1", use); db.checkUnchanged() == nil || isCallerError(err) {
			return err
		}
	}
	return (&database{path: path}).run("", use)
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

// checkUnchanged fails if what was read without locks may be torn.
func (db *database) checkUnchanged() error {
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

func (db *database) run(options string, use func(*database) error) (err error) {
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

// query returns all rows of a query. fields says where the columns of a row go.
func query[T any](ctx context.Context, db *database, fields func(*T) []any, text string, args ...any) (all []T, err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = &queryError{db.path, err}
		}
	}()
	ctx = context.WithoutCancel(ctx) // to watch it would cost more than most queries do
	if db.statements[text] == nil {
		db.statements[text], err = db.pool.PrepareContext(ctx, text)
		if err != nil {
			return nil, err
		}
	}
	rows, err := db.statements[text].QueryContext(ctx, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var row T
		if err := rows.Scan(fields(&row)...); err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

// column returns the values of a query that has one column.
func column[T any](ctx context.Context, db *database, text string, args ...any) ([]T, error) {
	return query(ctx, db, func(value *T) []any { return []any{value} }, text, args...)
}

// first returns the first of some rows, or the zero value.
func first[T any](rows []T, err error) (row T, _ error) {
	if len(rows) > 0 {
		row = rows[0]
	}
	return row, err
}

// session returns a session's row. For messages that have lost theirs, it has only the id.
func (db *database) session(ctx context.Context, id string) (sessionRecord, error) {
	s, err := first(query(ctx, db,
		func(s *sessionRecord) []any {
			return []any{&s.ParentID, &s.Title, &s.Directory, &s.Version, &s.Time.Created}
		},
		`SELECT ifnull(parent_id, ''), ifnull(title, ''), ifnull(directory, ''), ifnull(version, ''),
			ifnull(CAST(time_created AS INTEGER), 0)
		FROM session WHERE id = ?`, id))
	s.ID = id
	return s, err
}

func (db *database) conversation(ctx context.Context, id string) (c conversation, err error) {
	c.load = func(id string) (records, error) { return db.records(ctx, id) }
	c.sessionRecord, err = db.session(ctx, id)
	if err != nil {
		return c, err
	}
	c.root, err = rootOf(&c.sessionRecord, func(id string) (string, error) {
		s, err := db.session(ctx, id)
		return s.ParentID, err
	})
	if err != nil {
		return c, err
	}
	c.messages, err = column[string](ctx, db, `SELECT id FROM message WHERE session_id = ? AND id NOTNULL ORDER BY time_created, id`, id)
	return c, err
}

// messagesWithParts returns as much of a conversation as holds the wanted parts.
func (db *database) messagesWithParts(ctx context.Context, session string, want func(partID string) bool) (conversation, error) {
	c := conversation{load: func(id string) (records, error) { return db.records(ctx, id) }}
	parts, err := query(ctx, db, func(p *part) []any { return []any{&p.ID, &p.MessageID} },
		`SELECT ifnull(id, ''), ifnull(message_id, '') FROM part WHERE session_id = ? ORDER BY message_id`, session)
	for _, p := range parts {
		if want(p.ID) {
			c.messages = append(c.messages, p.MessageID)
		}
	}
	c.messages = slices.Compact(c.messages)
	return c, err
}

// records loads a message and its parts in one query, so that they agree.
func (db *database) records(ctx context.Context, messageID string) (records, error) {
	const columns = `ifnull(id, ''), ifnull(CAST(time_created AS INTEGER), 0), ifnull(CAST(time_updated AS INTEGER), 0),
		iif(octet_length(data) > ?2, '', ifnull(data, '')), iif(octet_length(data) > ?2, ?3, '')`
	rs, err := query(ctx, db, func(r *document) []any { return []any{&r.id, &r.created, &r.updated, &r.data, &r.problem} },
		`SELECT `+columns+` FROM message WHERE id = ?1 UNION ALL SELECT `+columns+` FROM part WHERE message_id = ?1`,
		messageID, maxRecordSize, tooLarge)
	if len(rs) == 0 || rs[0].id != messageID {
		return nil, err
	}
	slices.SortFunc(rs[1:], func(a, b document) int { return strings.Compare(a.id, b.id) })
	return rs, err
}
