package v1

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"covey/internal/harness/opencode/common/record"
)

// Bounds on the messages that are watched.
const (
	maxWatched = 128
	// maxFinalWatched leaves some room for late corrections.
	maxFinalWatched = 4
)

// databasePosition is how far a database has been read.
type databasePosition struct {
	Messages, Parts watermark
	Sessions        sessionChecksums
	// MessageTime is the latest time_updated of the messages that were read.
	MessageTime int64
	Watched     []watchedMessage `json:",omitempty"`
	Backlog     *backlog         `json:",omitempty"`
}

// sessionChecksums sums up the session table, up to a row, in groups of rows. A
// new title leaves no other trace.
type sessionChecksums struct {
	Top    int64
	Groups [sessionGroups]uint32
}

const sessionGroups = 64

func checksumSessions(rows []sessionRow, top int64) sessionChecksums {
	d := sessionChecksums{Top: top}
	for _, row := range rows {
		if row.number <= top {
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

type watchedMessage struct {
	ID       string
	Checksum uint32 `json:"Digest"`
	Created  record.Millis
	// Final says that OpenCode is not expected to rewrite the message.
	Final bool `json:"Settled,omitempty"`
}

// backlog is the messages from above a row up to the watermark, which are yet to be read.
type backlog struct {
	Above int64
	// Session is the one being read, and Row its last message that is done.
	Session recency
	Row     int64
}

// recency orders sessions by their latest message in the backlog.
type recency struct {
	Time int64
	ID   string
}

func (r recency) compare(other recency) int {
	return cmp.Or(cmp.Compare(other.Time, r.Time), cmp.Compare(r.ID, other.ID))
}

func (p *databasePosition) watermarks() []tableWatermark {
	// Parts come first: a message is read with all its parts, so none below their watermark is missed.
	return []tableWatermark{{"part", &p.Parts}, {"message", &p.Messages}}
}

type tableWatermark struct {
	table     string
	watermark *watermark
}

// watch notes how a message was read. The oldest calls give way: their process has died, if they never became final.
func (p *databasePosition) watch(e entry) {
	p.MessageTime = max(p.MessageTime, e.rowUpdated)
	p.unwatch(e.ID)
	if !e.isCall() || e.inherited {
		return
	}
	all := slices.Insert(p.Watched, 0, watchedMessage{e.ID, e.checksum, e.Time.Created, !e.mayChange()})
	slices.SortStableFunc(all, func(a, b watchedMessage) int { return cmp.Compare(b.Created, a.Created) })
	final := 0
	all = slices.DeleteFunc(all, func(w watchedMessage) bool {
		if w.Final {
			final++
		}
		return w.Final && final > maxFinalWatched
	})
	p.Watched = all[:min(len(all), maxWatched)]
}

func (p *databasePosition) unwatch(id string) {
	p.Watched = slices.DeleteFunc(p.Watched, func(w watchedMessage) bool { return w.ID == id })
}

// watermark says how far a table had grown. SQLite gives a new row the number after
// the highest, so it reuses those of the newest rows once they are deleted. A
// watermark therefore names the newest row and ever older ones: all that was added
// since lies above the first of them that is still in its place.
type watermark []checkpoint

// checkpoint is a row's number and the checksum of its id.
type checkpoint [2]int64

func (m watermark) top() int64 {
	if len(m) == 0 {
		return 0
	}
	return m[0][0]
}

type numberedRow struct {
	number int64
	id     string
}

func (r *numberedRow) fields() []any { return []any{&r.number, &r.id} }

// checkpointAt returns the newest row of a table that is not above a number.
func (db *database) checkpointAt(ctx context.Context, table string, limit int64) (checkpoint, error) {
	r, err := first(query(ctx, db, (*numberedRow).fields,
		fmt.Sprintf(`SELECT rowid, ifnull(id, '') FROM %s WHERE rowid <= ? ORDER BY rowid DESC LIMIT 1`, table), limit))
	return checkpoint{r.number, int64(record.Checksum(0, r.id))}, err
}

func (db *database) watermark(ctx context.Context, table string) (m watermark, err error) {
	const spread = 4
	for limit, gap := int64(math.MaxInt64), int64(1); limit > 0; gap *= spread {
		l, err := db.checkpointAt(ctx, table, limit)
		if err != nil || l[0] == 0 {
			return m, err
		}
		m = append(m, l)
		limit = max(l[0]-gap, min(l[0]-1, 1)) // it ends with the first row
	}
	return m, nil
}

// intact returns the part of a watermark that still holds.
func (db *database) intact(ctx context.Context, table string, m watermark) (watermark, error) {
	for ; len(m) > 0; m = m[1:] {
		if l, err := db.checkpointAt(ctx, table, m.top()); err != nil || l == m[0] {
			return m, err
		}
	}
	return nil, nil
}
