package opencode

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
)

// Bounds on the messages that are watched.
const (
	maxWatched = 128
	// maxSettledWatched leaves some room for late corrections.
	maxSettledWatched = 4
)

// databasePosition is how far a database has been read.
type databasePosition struct {
	Messages, Parts mark
	Sessions        sessionDigests
	// MessageTime is the latest time_updated of the messages that were read.
	MessageTime int64
	Watched     []watchedMessage `json:",omitempty"`
	Backlog     *backlog         `json:",omitempty"`
}

// sessionDigests sums up the session table, up to a row, in groups of rows. A
// new title leaves no other trace.
type sessionDigests struct {
	Top    int64
	Groups [sessionGroups]uint32
}

const sessionGroups = 64

func digestSessions(rows []sessionRow, top int64) sessionDigests {
	d := sessionDigests{Top: top}
	for _, row := range rows {
		if row.number <= top {
			d.Groups[row.group()] = digest(d.Groups[row.group()], row.id, row.facts)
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
	ID      string
	Digest  uint32
	Created unixMilli
	Settled bool `json:",omitempty"`
}

// backlog is the messages from above a row up to the mark, which are yet to be read.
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

func (p *databasePosition) marks() []tableMark {
	// Parts come first: a message is read with all its parts, so none below their mark is missed.
	return []tableMark{{"part", &p.Parts}, {"message", &p.Messages}}
}

type tableMark struct {
	table string
	mark  *mark
}

// watch notes how a message was read. The oldest calls give way: their process has died, if they never settled.
func (p *databasePosition) watch(e entry) {
	p.MessageTime = max(p.MessageTime, e.rowUpdated)
	p.unwatch(e.ID)
	if !e.isCall() || e.inherited {
		return
	}
	all := slices.Insert(p.Watched, 0, watchedMessage{e.ID, e.digest, e.Time.Created, !e.isUnsettled()})
	slices.SortStableFunc(all, func(a, b watchedMessage) int { return cmp.Compare(b.Created, a.Created) })
	settled := 0
	all = slices.DeleteFunc(all, func(w watchedMessage) bool {
		if w.Settled {
			settled++
		}
		return w.Settled && settled > maxSettledWatched
	})
	p.Watched = all[:min(len(all), maxWatched)]
}

func (p *databasePosition) unwatch(id string) {
	p.Watched = slices.DeleteFunc(p.Watched, func(w watchedMessage) bool { return w.ID == id })
}

// mark says how far a table had grown. SQLite gives a new row the number after
// the highest, so it reuses those of the newest rows once they are deleted. A
// mark therefore names the newest row and ever older ones: all that was added
// since lies above the first of them that is still in its place.
type mark []landmark

// landmark is a row's number and the digest of its id.
type landmark [2]int64

func (m mark) top() int64 {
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

// landmarkAt returns the newest row of a table that is not above a number.
func (db *database) landmarkAt(ctx context.Context, table string, limit int64) (landmark, error) {
	r, err := first(query(ctx, db, (*numberedRow).fields,
		fmt.Sprintf(`SELECT rowid, ifnull(id, '') FROM %s WHERE rowid <= ? ORDER BY rowid DESC LIMIT 1`, table), limit))
	return landmark{r.number, int64(digest(0, r.id))}, err
}

func (db *database) mark(ctx context.Context, table string) (m mark, err error) {
	const spread = 4
	for limit, gap := int64(math.MaxInt64), int64(1); limit > 0; gap *= spread {
		l, err := db.landmarkAt(ctx, table, limit)
		if err != nil || l[0] == 0 {
			return m, err
		}
		m, limit = append(m, l), max(l[0]-gap, min(l[0]-1, 1)) // it ends with the first row
	}
	return m, nil
}

// intact returns the part of a mark that still holds.
func (db *database) intact(ctx context.Context, table string, m mark) (mark, error) {
	for ; len(m) > 0; m = m[1:] {
		if l, err := db.landmarkAt(ctx, table, m.top()); err != nil || l == m[0] {
			return m, err
		}
	}
	return nil, nil
}
