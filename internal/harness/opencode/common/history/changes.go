package history

import (
	"context"
	"database/sql"
	"maps"
	"math"
	"slices"

	"covey/internal/harness/opencode/common/database"
)

// The database has no index by the time of a change, and its event tables are missing
// from some releases and pass over imports. So changes are found in the rows:
//
//   - New ones lie above a watermark, whatever times they carry.
//   - OpenCode rewrites a message only until its call and tools have ended, so those few are watched.
//   - A thorough read also compares the times of the newest messages, and all sessions, since a new title
//     leaves no other trace. That is the one step whose cost grows with the database.

// reader is one read of one layout.
type reader struct {
	source
	position *position
	out      *Chunker
}

func (r *reader) read(ctx context.Context, isThorough bool) error {
	stages := []func(context.Context) error{r.rewind, r.readBacklog, r.readChanges, r.readBacklog}
	if isThorough {
		stages = append(stages, r.compareMessages, r.compareSessions)
	}
	for _, stage := range stages {
		if err := stage(ctx); err != nil {
			return err
		}
	}
	return nil
}

// rewind moves the position back to before any rows that were deleted or renumbered.
func (r *reader) rewind(ctx context.Context) (err error) {
	top := r.position.Messages.top()
	for _, t := range r.position.watermarks(r.Tables) {
		*t.watermark, err = intact(ctx, r.db, t.table, *t.watermark)
		if err != nil {
			return err
		}
	}
	switch intact := r.position.Messages.top(); {
	case intact == top:
	case intact == 0:
		*r.position, r.out.chunk.Restarted = position{}, true
	case r.position.Backlog != nil:
		r.position.Backlog = &backlog{Above: r.position.Backlog.Above}
	}
	return nil
}

// readChanges reads what has changed of the known messages, and makes the new messages the backlog.
func (r *reader) readChanges(ctx context.Context) (err error) {
	next := *r.position
	for _, t := range next.watermarks(r.Tables) {
		*t.watermark, err = watermarkOf(ctx, r.db, t.table)
		if err != nil {
			return err
		}
	}
	known, changed := r.position.Messages.top(), changes{}
	if err := r.findMessages(ctx, changed); err != nil {
		return err
	}
	if next.Messages.top() > known {
		next.Backlog = &backlog{Above: known}
	}
	// Sessions are summed up before they are first read, so that no later change to one is missed.
	if known == 0 {
		rows, err := r.sessionRows(ctx)
		if err != nil {
			return err
		}
		next.Sessions = checksumSessions(rows, math.MaxInt64)
	}
	if err := r.readKnown(ctx, changed); err != nil {
		return err
	}
	next.MessageTime, next.Watched = r.position.MessageTime, r.position.Watched
	*r.position = next
	return nil
}

func (r *reader) readKnown(ctx context.Context, changed changes) error {
	for _, session := range slices.Sorted(maps.Keys(changed)) {
		messages := slices.Compact(slices.Sorted(slices.Values(changed[session])))
		if err := r.readSession(ctx, session, messages, func() {}); err != nil {
			return err
		}
	}
	return nil
}

// changes holds the ids of changed messages, by session.
type changes map[string][]string

// add takes in a query's pairs of session and message.
func (c changes) add(ctx context.Context, db *database.DB, text string, args ...any) error {
	pairs, err := database.Query(ctx, db, func(p *[2]sql.NullString) []any { return []any{&p[0], &p[1]} }, text, args...)
	for _, pair := range pairs {
		c[pair[0].String] = append(c[pair[0].String], pair[1].String)
	}
	return err
}

// findMessages finds the known messages that have new parts, or are watched and differ.
func (r *reader) findMessages(ctx context.Context, changed changes) error {
	if r.position.Messages.top() == 0 {
		return nil
	}
	stale, err := r.findStale(ctx)
	if err == nil && len(stale) > 0 {
		err = changed.add(ctx, r.db, r.sql(`SELECT session_id, id FROM {messages} WHERE id IN (SELECT value FROM json_each(?))`), database.List(stale))
	}
	if err != nil || r.Parts == "" {
		return err
	}
	return changed.add(ctx, r.db, r.sql(`SELECT DISTINCT m.session_id, m.id
		FROM {parts} p NOT INDEXED CROSS JOIN {messages} m ON m.id = p.message_id WHERE p.rowid > ? AND m.rowid <= ?`),
		r.position.Parts.top(), r.position.Messages.top())
}

// findStale returns the watched messages that differ, and stops watching those that are gone.
func (r *reader) findStale(ctx context.Context) (stale []string, err error) {
	watched := slices.Clone(r.position.Watched)
	ids := make([]string, len(watched))
	for i, w := range watched {
		ids[i] = w.ID
	}
	entries, err := r.Open(Stored{source: r.source}).Entries(ctx, ids)
	for i, e := range entries {
		if e.IsGone {
			r.position.unwatch(e.ID)
		} else if e.Checksum != watched[i].Checksum {
			stale = append(stale, e.ID)
		}
	}
	return stale, err
}

// readBacklog reads new messages, session by session, the most recent first.
func (r *reader) readBacklog(ctx context.Context) error {
	b := r.position.Backlog
	if b == nil {
		return nil
	}
	rows := `{messages} NOT INDEXED WHERE rowid > ? AND rowid <= ?`
	if b.Above == 0 { // the index by session is far smaller than the whole table
		rows = `{messages} WHERE +rowid > ? AND +rowid <= ?`
	}
	sessions, err := database.Query(ctx, r.db, func(s *recency) []any { return []any{&s.ID, &s.Time} },
		r.sql(`SELECT session_id, ifnull(max(CAST(time_created AS INTEGER)), 0) FROM `+rows+` AND session_id NOTNULL GROUP BY session_id`), b.Above, r.position.Messages.top())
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

func (r *reader) readBacklogOfSession(ctx context.Context, b *backlog) error {
	rows, err := database.Query(ctx, r.db, (*numberedRow).fields,
		r.sql(`SELECT rowid, id FROM {messages} WHERE session_id = ? AND rowid > ? AND rowid <= ? AND id NOTNULL ORDER BY rowid`),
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
func (r *reader) readSession(ctx context.Context, session string, messages []string, done func()) error {
	stored, err := r.stored(ctx, session)
	if err != nil {
		return err
	}
	return r.out.Add(ctx, r.Open(stored), stored.Version, messages, func(e Entry) {
		r.position.watch(e)
		done()
	})
}
