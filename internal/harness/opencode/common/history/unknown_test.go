package history

import (
	"errors"
	"strings"
	"testing"

	"covey/internal/harness"
)

func TestUnknownTables(t *testing.T) {
	const (
		dropKnown = `DROP TABLE session; DROP TABLE message;`
		later     = `CREATE TABLE session_v3 (id text PRIMARY KEY, title text, tokens_input integer);
			CREATE TABLE session_entry (id text PRIMARY KEY, session_id text, type text, data text);`
		copies = `INSERT INTO session_v3 SELECT id, title, 800 FROM session; INSERT INTO session_entry SELECT id, session_id, '', data FROM message;`
		call   = `INSERT INTO session_entry VALUES ('new', 's', 'assistant', '{"tokens":{"input":800}}');`
	)
	for name, c := range map[string]struct{ change, want string }{
		"a later version":         {dropKnown + later + call, "in session_entry"},
		"a later version, unused": {dropKnown + later, ""},
		"upgraded":                {later + copies + call, "in session_entry"},
		"upgraded, and unused":    {later + copies, ""},
		"sums in columns":         {later + `INSERT INTO session_v3 VALUES ('new', '', 800)`, "in session_v3"},
		"other names": {
			`CREATE TABLE "a ""turn" (thread_id text PRIMARY KEY, body blob) WITHOUT ROWID; INSERT INTO "a ""turn" VALUES ('t', '{"usage":{"in":1}}')`, `in a "turn`,
		},
		"a table is renamed": {`ALTER TABLE message RENAME TO entry`, "in entry, session"},
		"nothing familiar":   {dropKnown + `CREATE TABLE chat (body text)`, "none of its tables"},
		"not yet set up":     {dropKnown + `CREATE TABLE migration (id text); INSERT INTO migration VALUES ('1')`, ""},
		"rows without usage": {later + `INSERT INTO session_entry VALUES ('new', 's', 'model-switched', '{"text":"\"tokens\":{}"}'), ('x', 's', '', '{')`, ""},
		"secrets are not read": {
			`CREATE TABLE session_share (session_id text, secret text); INSERT INTO session_share VALUES ('s', '{"tokens":{}}');
			CREATE TABLE credential (id text, value text); INSERT INTO credential VALUES ('c', '{"tokens":{}}')`, "",
		},
	} {
		f := newFixture(t, 2, 3)
		f.exec(c.change)
		sessions := 0
		err := historian.Read(t.Context(), f.path, nil, func(chunk harness.Chunk) error {
			sessions += len(chunk.Sessions)
			return nil
		})
		isRight := err == nil
		if c.want != "" {
			isRight = errors.Is(err, harness.ErrUnknownLayout) && strings.HasSuffix(err.Error(), c.want)
		}
		if !isRight {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
		if strings.HasPrefix(name, "upgraded") {
			equal(t, name+": sessions from before", sessions, 2)
		}
	}
}
