package v1

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"maps"
	"slices"

	"covey/internal/harness"
)

// The database has no index by time, and its event tables are missing from
// older releases and pass over imports. So changes are found in the rows:
//
//   - New ones lie above a watermark, whatever times they carry.
//   - OpenCode rewrites a message only until its call and tools have ended, so those few are watched.
//   - Sessions are few, so all are compared.
//   - If the file has changed in none of these ways, all messages' times are compared.

// databaseReader is one read of a database.
type databaseReader struct {
	db       *database
	position databasePosition
	out      chunker
}

func (db *database) read(ctx context.Context, position []byte, emit func(harness.Chunk) error) error {
	r := &databaseReader{db: db}
	r.out = chunker{emit: emit, position: &r.position}
	if json.Unmarshal(position, &r.position) != nil {
		r.position = databasePosition{}
	}
	before, _ := json.Marshal(r.position) // plain data
	for _, stage := range []func(context.Context) error{r.rewind, r.readBacklog, r.readChanges, r.readBacklog} {
		if err := stage(ctx); err != nil {
			return err
		}
	}
	if after, _ := json.Marshal(r.position); r.out.weight == 0 && bytes.Equal(before, after) {
		return nil
	}
	return r.out.flush()
}

// rewind moves the position back to before any rows that were deleted or renumbered.
func (r *databaseReader) rewind(ctx context.Context) (err error) {
	top := r.position.Messages.top()
	for _, t := range r.position.watermarks() {
		*t.watermark, err = r.db.intact(ctx, t.table, *t.watermark)
		if err != nil {
			return err
		}
	}
	switch intact := r.position.Messages.top(); {
	case intact == top:
	case intact == 0:
		r.position, r.out.chunk.Restarted = databasePosition{}, true
	case r.position.Backlog != nil:
		r.position.Backlog = &backlog{Above: r.position.Backlog.Above}
	}
	return nil
}

// readChanges reads what has changed of the known messages and sessions, and
// makes the new messages the backlog.
func (r *databaseReader) readChanges(ctx context.Context) (err error) {
	next := r.position
	for _, t := range next.watermarks() {
		*t.watermark, err = r.db.watermark(ctx, t.table)
		if err != nil {
			return err
		}
	}
	known, changed := r.position.Messages.top(), changes{}
	if err := r.findMessages(ctx, changed); err != nil {
		return err
	}
	next.Sessions, err = r.findSessions(ctx, changed)
	if err != nil {
		return err
	}
	if next.Messages.top() > known {
		next.Backlog = &backlog{Above: known}
	} else if len(changed) == 0 && r.out.weight == 0 {
		err := changed.add(ctx, r.db, `SELECT session_id, id FROM message WHERE CAST(time_updated AS INTEGER) > ? AND rowid <= ?`, r.position.MessageTime, known)
		if err != nil {
			return err
		}
	}
	for _, session := range slices.Sorted(maps.Keys(changed)) {
		messages := slices.Compact(slices.Sorted(slices.Values(changed[session])))
		if err := r.readSession(ctx, session, messages, func() {}); err != nil {
			return err
		}
	}
	next.MessageTime, next.Watched = r.position.MessageTime, r.position.Watched
	r.position = next
	return nil
}

// changes holds the ids of changed messages, by session. A session may have changed by itself.
type changes map[string][]string

// add takes in a query's pairs of session and message.
func (c changes) add(ctx context.Context, db *database, text string, args ...any) error {
	pairs, err := query(ctx, db, func(p *[2]sql.NullString) []any { return []any{&p[0], &p[1]} }, text, args...)
	for _, pair := range pairs {
		c[pair[0].String] = append(c[pair[0].String], pair[1].String)
	}
	return err
}

// findMessages finds the known messages that have new parts, or are watched and differ.
func (r *databaseReader) findMessages(ctx context.Context, changed changes) error {
	if r.position.Messages.top() == 0 {
		return nil
	}
	for _, w := range slices.Clone(r.position.Watched) {
		rs, err := r.db.records(ctx, w.ID)
		if err == nil && len(rs) == 0 {
			r.position.unwatch(w.ID)
		} else if err == nil && rs.checksum() != w.Checksum {
			err = changed.add(ctx, r.db, `SELECT session_id, id FROM message WHERE id = ?`, w.ID)
		}
		if err != nil {
			return err
		}
	}
	return changed.add(ctx, r.db, `SELECT DISTINCT m.session_id, m.id
		FROM part p NOT INDEXED CROSS JOIN message m ON m.id = p.message_id WHERE p.rowid > ? AND m.rowid <= ?`,
		r.position.Parts.top(), r.position.Messages.top())
}

// findSessions finds the sessions with known messages whose own row may have changed.
func (r *databaseReader) findSessions(ctx context.Context, changed changes) (sessionChecksums, error) {
	rows, err := query(ctx, r.db, func(s *sessionRow) []any { return append(s.fields(), &s.facts) },
		`SELECT rowid, ifnull(id, ''), concat_ws('|', parent_id, directory, title) FROM session ORDER BY rowid`)
	if err != nil || len(rows) == 0 {
		return sessionChecksums{}, err
	}
	before, now := r.position.Sessions, checksumSessions(rows, r.position.Sessions.Top)
	for _, row := range rows {
		isUnchanged := row.number <= before.Top && now.Groups[row.group()] == before.Groups[row.group()]
		if isUnchanged || changed[row.id] != nil {
			continue
		}
		isKnown, err := first(column[bool](ctx, r.db, `SELECT 1 FROM message WHERE session_id = ? AND rowid <= ? LIMIT 1`, row.id, r.position.Messages.top()))
		if err != nil {
			return before, err
		}
		if isKnown {
			changed[row.id] = []string{}
		}
	}
	return checksumSessions(rows, rows[len(rows)-1].number), nil
}

// readBacklog reads new messages, session by session, the most recent first.
func (r *databaseReader) readBacklog(ctx context.Context) error {
	b := r.position.Backlog
	if b == nil {
		return nil
	}
	sessions, err := query(ctx, r.db, func(s *recency) []any { return []any{&s.ID, &s.Time} },
		`SELECT session_id, ifnull(max(CAST(time_created AS INTEGER)), 0) FROM message NOT INDEXED
		WHERE rowid > ? AND rowid <= ? AND session_id NOTNULL GROUP BY session_id`, b.Above, r.position.Messages.top())
	if err != nil {
		return err
	}
	slices.SortFunc(sessions, recency.compare)
	for _, session := range sessions {
		if b.Session.ID != "" && session.compare(b.Session) < 0 {
			continue
		}
		if session != b.Session {
			b.Session, b.Row = session, b.Above
		}
		if err := r.readBacklogOfSession(ctx, b); err != nil {
			return err
		}
	}
	r.position.Backlog = nil
	return nil
}

func (r *databaseReader) readBacklogOfSession(ctx context.Context, b *backlog) error {
	rows, err := query(ctx, r.db, (*numberedRow).fields,
		`SELECT rowid, id FROM message WHERE session_id = ? AND rowid > ? AND rowid <= ? AND id NOTNULL ORDER BY rowid`,
		b.Session.ID, b.Row, r.position.Messages.top())
	if err != nil {
		return err
	}
	ids := make([]string, len(rows))
	for i, row := range rows {
		ids[i] = row.id
	}
	return r.readSession(ctx, b.Session.ID, ids, func() { b.Row, rows = rows[0].number, rows[1:] })
}

// readSession reads some messages of a session, and calls done after each.
func (r *databaseReader) readSession(ctx context.Context, session string, messages []string, done func()) error {
	c, err := r.db.conversation(ctx, session)
	if err != nil {
		return err
	}
	return r.out.add(c, messages, func(e entry) {
		r.position.watch(e)
		done()
	})
}
