package history

import (
	"cmp"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"time"

	_ "modernc.org/sqlite" // the driver

	"covey/internal/model"
)

// database is OpenCode's file. It stays open, as it does while OpenCode runs.
type database struct {
	*random
	db  *sql.DB
	tx  *sql.Tx
	err error
	ids int
}

func openDatabase(path, schema string, r *random) (*database, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	db, err := sql.Open("sqlite", path)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	if _, err := db.Exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;` + schema); err != nil {
		db.Close()
		return nil, err
	}
	return &database{random: r, db: db}, nil
}

func (d *database) exec(statement string, args ...any) {
	if d.err == nil && d.tx == nil {
		d.tx, d.err = d.db.Begin()
	}
	if d.err == nil {
		_, d.err = d.tx.Exec(statement, args...)
	}
}

func (d *database) commit() error {
	if d.tx != nil {
		d.err, d.tx = cmp.Or(d.err, d.tx.Commit()), nil
	}
	return d.err
}

func (d *database) close() error { return d.db.Close() }

// id makes one of OpenCode's ids, which ascend.
func (d *database) id(prefix string) string {
	d.ids++
	return fmt.Sprintf("%s_%012x%s", prefix, d.ids, d.hex(14))
}

// span returns the times of something that happens in a session.
func (d *database) span(s *session) (start, end int64) {
	return s.now.UnixMilli(), s.tick(d.random).UnixMilli()
}

const (
	// sessionColumns are those that both versions have.
	sessionColumns = `id text PRIMARY KEY, project_id text, parent_id text, slug text, directory text, title text, version text,
		cost real DEFAULT 0, tokens_input integer DEFAULT 0, tokens_output integer DEFAULT 0, tokens_reasoning integer DEFAULT 0,
		tokens_cache_read integer DEFAULT 0, tokens_cache_write integer DEFAULT 0, time_created integer, time_updated integer`
	openCodeModel = "claude-sonnet-4-5"
)

func (d *database) insertSession(table, version string, s *session) {
	s.id = d.id("ses")
	d.exec(`INSERT INTO `+table+` (id, project_id, parent_id, slug, directory, title, version, time_created, time_updated)
		VALUES (?, ?, nullif(?, ''), 'brave-otter', ?, ?, ?, ?7, ?7)`, s.id, d.hex(40), s.parent, s.cwd, "Fix the parser "+d.hex(6), version, s.now.UnixMilli())
	s.now = s.now.Add(time.Second)
}

func (d *database) updateSession(table string, s *session) {
	d.exec(`UPDATE `+table+` SET cost = ?, tokens_input = ?, tokens_output = ?, tokens_cache_read = ?, time_updated = ? WHERE id = ?`,
		dollars(s.total), s.total.Input, s.total.Output, s.total.CacheRead, s.now.UnixMilli(), s.id)
}

func dollars(t model.Tokens) float64 { return float64(30*t.Input+150*t.Output+3*t.CacheRead) / 1e7 }

func (c call) openCodeUsage() string {
	return fmt.Sprintf(`"cost":%g,"tokens":{"input":%d,"output":%d,"reasoning":10,"cache":{"read":%d,"write":0}}`,
		dollars(c.tokens), c.tokens.Input, c.tokens.Output-10, c.tokens.CacheRead)
}

func (c call) openCodeFinish() string {
	if c.usesTool() {
		return "tool-calls"
	}
	return "stop"
}
