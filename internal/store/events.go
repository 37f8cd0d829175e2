package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"covey/internal/model"
)

// eventPage bounds the memory that one reader of events takes.
const eventPage = 256

// Seq returns the sequence number of the last change.
func (s *Store) Seq(ctx context.Context) (seq int64, err error) {
	err = s.reader.QueryRowContext(ctx, `SELECT seq FROM state`).Scan(&seq)
	return seq, err
}

// Changed returns a channel that is closed at the next change.
func (s *Store) Changed() <-chan struct{} { return s.next.Load().done }

// updateInterval is the least time between updates from a store that keeps changing.
const updateInterval = 30 * time.Millisecond

// Updates yields at once, and again after each burst of changes and each signal on wake, until ctx ends. wake may be nil.
func (s *Store) Updates(ctx context.Context, wake <-chan struct{}) func(yield func() bool) {
	return func(yield func() bool) {
		for changed := s.Changed(); yield(); changed = s.Changed() {
			select {
			case <-changed:
			case <-wake:
			case <-ctx.Done():
				return
			}
			time.Sleep(updateInterval)
		}
	}
}

// Follow calls send with every change to a run, an ask or a team after a
// sequence number, in order, until send fails or all that was stored before ctx
// ended is sent. With a tree, it covers only that run and its descendants. A
// slow send holds up nothing else. Followers share the events' runs, so send must not change them.
func (s *Store) Follow(ctx context.Context, after int64, tree string, send func([]model.Event) error) error {
	var last *commit // the one that has woken the follower
	for {
		// Both come before the read, so that no change is missed.
		next := s.next.Load()
		ctxErr := ctx.Err()
		var events []model.Event
		var isAll bool
		if last != nil && last.runs != nil {
			events, isAll = last.eventsAfter(after, tree), last.number+1 == next.number
		} else {
			var err error
			events, err = s.eventsAfter(context.WithoutCancel(ctx), after, tree)
			if err != nil {
				return err
			}
			isAll = len(events) < eventPage
		}
		for page := range slices.Chunk(events, eventPage) {
			if err := send(page); err != nil {
				return err
			}
			after = page[len(page)-1].Seq
		}
		last = nil
		if !isAll {
			continue
		}
		if ctxErr != nil {
			return ctxErr
		}
		select {
		case <-next.done:
			last = next
		case <-ctx.Done():
		}
	}
}

// eventQueries each select a page of one kind of change, in the tree ?1 and after the sequence number ?2.
// They are prepared once: parsing them costs more than running them.
type eventQueries struct{ runs, removals, teams, asks *sql.Stmt }

func prepareEventQueries(ctx context.Context, db *sql.DB) (queries eventQueries, err error) {
	prepare := func(columns, table, condition string) (stmt *sql.Stmt) {
		if err == nil {
			stmt, err = db.PrepareContext(ctx, withTrees(`SELECT ?1 WHERE ?1 != ''`)+
				fmt.Sprintf(`SELECT %s, seq FROM %s WHERE seq > ?2 AND (%s) ORDER BY seq LIMIT %d`, columns, table, condition, eventPage))
		}
		return stmt
	}
	// SQLite walks the tree only for a row that is not plainly in it, which spares each page of a large batch.
	queries.runs = prepare(runColumns, "runs", `?1 IN ('', id, parent_id) OR id IN tree`)
	queries.removals = prepare("id", "removed_runs", `?2 > 0 AND ?1 IN ('', id)`)
	queries.teams = prepare("id", "teams", `?1 = '' OR lead_id IN tree`)
	queries.asks = prepare(askColumns, "asks", `?1 = '' OR run_id IN tree`)
	return queries, err
}

func (s *Store) eventsAfter(ctx context.Context, after int64, tree string) (events []model.Event, err error) {
	tx, err := s.reader.BeginTx(ctx, nil)
	if err != nil {
		return nil, err
	}
	defer tx.Rollback() //nolint:errcheck // it only read
	read := func(query *sql.Stmt, fields []any, event func(seq int64) model.Event) error {
		var seq int64
		rows, err := tx.StmtContext(ctx, query).QueryContext(ctx, tree, after)
		return scanAll(rows, err, append(fields, &seq), func() { events = append(events, event(seq)) })
	}
	var (
		run model.Run
		ask model.Ask
		id  string
	)
	err = cmp.Or(
		read(s.events.runs, runFields(&run), func(seq int64) model.Event { return model.Event{Seq: seq, Run: new(run)} }),
		read(s.events.removals, only(&id), func(seq int64) model.Event { return model.Event{Seq: seq, Removed: id} }),
		read(s.events.teams, only(&id), func(seq int64) model.Event { return model.Event{Seq: seq, Team: id} }),
		read(s.events.asks, askFields(&ask), func(seq int64) model.Event { return model.Event{Seq: seq, Ask: new(ask)} }),
	)
	slices.SortFunc(events, bySeq)
	return events[:min(len(events), eventPage)], err
}
