package history

import (
	"context"
	"database/sql"
	"testing"

	"github.com/google/go-cmp/cmp"

	"covey/internal/harness"
	"covey/internal/harness/historytest"
	"covey/internal/harness/opencode/common/database"
	"covey/internal/harness/opencode/common/record"
	"covey/internal/model"
)

const (
	databasePath = ".local/share/opencode/opencode.db"
	schema       = `
		CREATE TABLE session (id text PRIMARY KEY, parent_id text, directory text, title text, version text, time_created integer, time_updated integer);
		CREATE TABLE message (id text PRIMARY KEY, session_id text, time_created integer, time_updated integer, data text);`
)

// historian reads a layout in which each message is a finished call, and its data the number of its input tokens.
var historian = Historian{{
	Tables: Tables{Sessions: "session", Messages: "message"},
	Open:   func(s Stored) Conversation { return plainConversation{s} },
}}

type plainConversation struct{ Stored }

func (c plainConversation) Summary(context.Context, []string) (harness.Session, error) {
	return c.Describe(func() (string, error) { return "", nil })
}

func (c plainConversation) Entries(ctx context.Context, ids []string) ([]Entry, error) {
	type row struct {
		id, data string
		isGone   bool
		input    int64
		created  record.Millis
		updated  int64
	}
	rows, err := database.Query(ctx, c.DB(), func(r *row) []any { return []any{&r.id, &r.isGone, &r.data, &r.input, &r.created, &r.updated} },
		`SELECT value, m.id IS NULL, ifnull(data, ''), ifnull(data, 0), ifnull(time_created, 0), ifnull(time_updated, 0)
		FROM json_each(?) LEFT JOIN message m ON m.id = value ORDER BY key`, database.List(ids))
	entries := make([]Entry, len(rows))
	for i, r := range rows {
		entries[i] = Entry{ID: r.id, IsGone: r.isGone, IsOwnCall: !r.isGone, Created: r.created, RowUpdated: r.updated, Checksum: record.Checksum(0, r.data)}
		if !r.isGone {
			entries[i].Calls = []model.Call{{ID: r.id, Tokens: model.Tokens{Input: r.input}}}
		}
	}
	return entries, err
}

func (plainConversation) Total(context.Context) (model.Call, error) { return model.Call{}, nil }

func (plainConversation) Texts(context.Context, func(string) bool) (map[string]model.StepText, error) {
	return map[string]model.StepText{}, nil
}

// fixture is a home folder with a database.
type fixture struct {
	*historytest.Home
	t    testing.TB
	path string
	db   *sql.DB
	now  int64
}

// newFixture makes a database with some sessions, ses_00001 and so on, of so many calls each.
func newFixture(t testing.TB, sessions, calls int) *fixture {
	f := &fixture{Home: historytest.NewHome(t, historian, historytest.Files{databasePath: nil}), t: t, now: 1_800_000_000_000}
	f.path = f.Path(databasePath)
	f.create()
	f.exec(`
		WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i+1 FROM n WHERE i < ?1)
		INSERT INTO session SELECT format('ses_%05d', i), NULL, '/src', 'Session ' || i, '', i*10000, i*10000 FROM n;
		WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i+1 FROM n WHERE i < ?2)
		INSERT INTO message SELECT format('msg_%s_%05d', id, i), id, time_created+i, time_created+i, 100 FROM session CROSS JOIN n`, sessions, calls)
	return f
}

func (f *fixture) create() {
	db, err := sql.Open("sqlite", f.path)
	must(f.t, err)
	f.t.Cleanup(func() { db.Close() })
	db.SetMaxOpenConns(1)
	f.db = db
	f.exec(`PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL;` + schema)
}

func (f *fixture) exec(statement string, args ...any) {
	f.t.Helper()
	_, err := f.db.Exec(statement, args...)
	must(f.t, err)
}

// call writes or rewrites a message.
func (f *fixture) call(session, id string, input int) {
	f.now++
	f.exec(`INSERT INTO message VALUES (?, ?, ?3, ?3, ?4) ON CONFLICT DO UPDATE SET time_updated = ?3, data = ?4`, id, session, f.now, input)
}

func (f *fixture) deleteSession(id string) {
	f.exec(`DELETE FROM message WHERE session_id = ?1; DELETE FROM session WHERE id = ?1`, id)
}

// chunks reads the database from a position.
func (f *fixture) chunks(position []byte) (chunks []harness.Chunk) {
	f.t.Helper()
	must(f.t, historian.Read(f.t.Context(), f.path, position, func(c harness.Chunk) error {
		chunks = append(chunks, c)
		return nil
	}))
	return chunks
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
