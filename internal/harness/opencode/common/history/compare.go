package history

import (
	"context"
	"math"

	"covey/internal/harness/opencode/common/database"
	"covey/internal/harness/opencode/common/record"
)

// comparedMessages bounds the newest messages in which a late correction is found.
const comparedMessages = 1000

// compareMessages reads the messages that were rewritten although they were not watched.
func (r *reader) compareMessages(ctx context.Context) error {
	changed, top := changes{}, r.position.Messages.top()
	err := changed.add(ctx, r.db, r.sql(`SELECT session_id, id FROM {messages} WHERE rowid BETWEEN ? AND ? AND CAST(time_updated AS INTEGER) > ?`),
		top-comparedMessages, top, r.position.MessageTime)
	if err != nil {
		return err
	}
	return r.readKnown(ctx, changed)
}

// compareSessions reads the sessions whose own row may have changed.
func (r *reader) compareSessions(ctx context.Context) error {
	before := r.position.Sessions
	rows, err := r.sessionRows(ctx)
	if err != nil {
		return err
	}
	now := checksumSessions(rows, before.Top)
	for _, row := range rows {
		if row.number <= before.Top && now.Groups[row.group()] == before.Groups[row.group()] {
			continue
		}
		if err := r.readSession(ctx, row.id, nil, func() {}); err != nil {
			return err
		}
	}
	r.position.Sessions = checksumSessions(rows, math.MaxInt64)
	return nil
}

func (r *reader) sessionRows(ctx context.Context) ([]sessionRow, error) {
	return database.Query(ctx, r.db, func(s *sessionRow) []any { return append(s.fields(), &s.facts) },
		r.sql(`SELECT rowid, ifnull(id, ''), concat_ws('|', parent_id, directory, title) FROM {sessions} ORDER BY rowid`))
}

// sessionChecksums sums up the session table, up to a row, in groups of rows. A
// new title leaves no other trace.
type sessionChecksums struct {
	Top    int64
	Groups [sessionGroups]uint32
}

const sessionGroups = 64

func checksumSessions(rows []sessionRow, top int64) sessionChecksums {
	var d sessionChecksums
	for _, row := range rows {
		if row.number <= top {
			d.Top = row.number
			d.Groups[row.group()] = record.Checksum(d.Groups[row.group()], row.id, row.facts)
		}
	}
	return d
}

type sessionRow struct {
	numberedRow
	facts string
}

func (r sessionRow) group() uint64 { return uint64(r.number) % sessionGroups }
