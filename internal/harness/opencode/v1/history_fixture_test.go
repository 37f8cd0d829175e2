package v1

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"covey/internal/harness"
	"covey/internal/harness/historytest"
	"covey/internal/harness/opencode/common"
	"covey/internal/harness/opencode/common/history"
)

const (
	dataPath = ".local/share/opencode/"
	// schema has only what every release has had.
	schema = `
		CREATE TABLE session (id text PRIMARY KEY, parent_id text, directory text, title text, version text, time_created integer, time_updated integer);
		CREATE TABLE message (id text PRIMARY KEY, session_id text, time_created integer, time_updated integer, data text);
		CREATE TABLE part (id text PRIMARY KEY, message_id text, session_id text, time_created integer, time_updated integer, data text);
		CREATE INDEX message_by_session ON message (session_id, time_created, id);
		CREATE INDEX part_by_message ON part (message_id, id);
		CREATE INDEX part_by_session ON part (session_id);`

	// The sessions of testdata/family.sql.
	parentKey   = "ses_d5361e4d5ffehe1nz7Eyk7Gn11"
	subagentKey = "ses_d5361cf92ffe6grE6pcGJOZ20M"
	childKey    = "ses_d5361c3ecffep013x3QI6gG0WC"
	forkKey     = "ses_d5361c2a5ffeOFfTfhRphTf9hv"
)

var historian = Historian{history.Historian{Layout()}}

// fixture is a home folder with a database, which it writes as OpenCode does.
type fixture struct {
	*historytest.Home
	t    testing.TB
	path string
	db   *sql.DB
	now  int64
}

func newFixture(t testing.TB) *fixture {
	f := &fixture{Home: historytest.NewHome(t, historian, nil), t: t, now: 1_800_000_000_000}
	f.path = f.Path(dataPath + common.DefaultDatabase)
	must(t, os.MkdirAll(filepath.Dir(f.path), 0o700))
	f.create()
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

func newFamily(t testing.TB) *fixture {
	dump, err := os.ReadFile("testdata/family.sql")
	must(t, err)
	f := newFixture(t)
	f.exec(string(dump))
	return f
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (f *fixture) exec(statement string, args ...any) {
	f.t.Helper()
	_, err := f.db.Exec(statement, args...)
	must(f.t, err)
}

func (f *fixture) tick() int64 {
	f.now++
	return f.now
}

func (f *fixture) session(id, parent, title string) {
	f.exec(`INSERT INTO session VALUES (?, nullif(?, ''), '/src', ?, '1.2.0', ?4, ?4)`, id, parent, title, f.tick())
}

// message writes or rewrites a message.
func (f *fixture) message(session, id, data string) {
	f.exec(`INSERT INTO message VALUES (?, ?, ?3, ?3, ?4) ON CONFLICT DO UPDATE SET time_updated = ?3, data = ?4`, id, session, f.tick(), data)
}

// part writes or rewrites a part.
func (f *fixture) part(session, message, id, data string) {
	f.exec(`INSERT INTO part VALUES (?, ?, ?, ?4, ?4, ?5) ON CONFLICT DO UPDATE SET time_updated = ?4, data = ?5`, id, message, session, f.tick(), data)
}

func (f *fixture) prompt(session, id, text string) {
	f.message(session, id, `{"role":"user","agent":"build"}`)
	f.part(session, id, id+"_text", textPart(text))
}

// reply writes a finished call.
func (f *fixture) reply(session, id, text string) {
	f.message(session, id, f.finished("stop", 100))
	f.part(session, id, id+"_text", textPart(text))
}

func (f *fixture) deleteSession(id string) {
	f.exec(`DELETE FROM part WHERE session_id = ?1; DELETE FROM message WHERE session_id = ?1; DELETE FROM session WHERE id = ?1`, id)
}

const (
	callFields = `"role":"assistant","mode":"build","providerID":"p","modelID":"m","path":{"cwd":"/src"}`
	openCall   = `{` + callFields + `}`
)

func (f *fixture) finished(reason string, input int) string {
	return fmt.Sprintf(`{%s,"finish":%q,"tokens":{"input":%d},"time":{"completed":%d}}`, callFields, reason, input, f.now+1)
}

func textPart(text string) string { return fmt.Sprintf(`{"type":"text","text":%q}`, text) }

func toolPart(tool, status, rest string) string {
	return fmt.Sprintf(`{"type":"tool","tool":%q,"state":{"status":%q,%s}}`, tool, status, rest)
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

func (f *fixture) readAfresh() historytest.Summary {
	return historytest.Summarize(map[string][]harness.Chunk{dataPath + common.DefaultDatabase: f.chunks(nil)})
}

// fill adds sessions that have a prompt and so many calls, each with a tool's output of 2 kB.
func (f *fixture) fill(sessions, calls int) {
	f.exec(`
		WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i+1 FROM n WHERE i < ?1)
		INSERT INTO session SELECT format('ses_%05d', i), NULL, '/src', 'Session ' || i, '1.2.0', i*10000, i*10000 FROM n;
		WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i+1 FROM n WHERE i < ?2)
		INSERT INTO message SELECT format('msg_%s_%05d', id, i), id, time_created+i, time_created+i, iif(i, ?3, '{"role":"user"}')
			FROM session CROSS JOIN n;
		INSERT INTO part SELECT id || '_' || key, id, session_id, time_created, time_updated, value
			FROM (SELECT id AS id, session_id, time_created, time_updated FROM message) AS m
			CROSS JOIN (SELECT key, value FROM json_each(json_array(?4, ?5, ?6, ?7)))`,
		sessions, calls, f.finished("stop", 100), `{"type":"step-start"}`, textPart("Looking."),
		toolPart("bash", "completed", fmt.Sprintf(`"input":{"command":"ls"},"output":"%02000d"`, 0)), `{"type":"step-finish","tokens":{"input":100}}`)
}
