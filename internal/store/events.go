package store

import (
	"cmp"
	"context"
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
func (s *Store) Changed() <-chan struct{} { return *s.changed.Load() }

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
// slow send holds up nothing else.
func (s *Store) Follow(ctx context.Context, after int64, tree string, send func([]model.Event) error) error {
	for {
		// Both come before the query, so that no change is missed.
		changed := s.Changed()
		ctxErr := ctx.Err()
		events, err := s.eventsAfter(context.WithoutCancel(ctx), after, tree)
		if err != nil {
			return err
		}
		if len(events) > 0 {
			if err := send(events); err != nil {
				return err
			}
			after = events[len(events)-1].Seq
		}
		if len(events) == eventPage {
			continue
		}
		if ctxErr != nil {
			return ctxErr
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

func (s *Store) eventsAfter(ctx context.Context, after int64, tree string) ([]model.Event, error) {
	// SQLite walks the tree only for a row that is not plainly in it, which spares each page of a large batch.
	query := func(columns, table, isInTree string) string {
		return withTrees(`SELECT ?1 WHERE ?1 != ''`) + `SELECT ` + columns + `, seq FROM ` + table +
			` WHERE seq > ?2 AND (?1 = '' OR ` + isInTree + `) ORDER BY seq LIMIT ?3`
	}
	var (
		events []model.Event
		seq    int64
		run    model.Run
		ask    model.Ask
	)
	err := s.view(ctx, func(q querier) error {
		err := each(ctx, q, append(runFields(&run), &seq), func() { events = append(events, model.Event{Seq: seq, Run: new(run)}) },
			query(runColumns, "runs", "id = ?1 OR parent_id = ?1 OR id IN tree"), tree, after, eventPage)
		if err != nil {
			return err
		}
		var removed string
		err = each(ctx, q, []any{&removed, &seq}, func() { events = append(events, model.Event{Seq: seq, Removed: removed}) },
			`SELECT id, seq FROM removed_runs WHERE seq > ?2 AND ?2 > 0 AND ?1 IN ('', id) ORDER BY seq LIMIT ?3`, tree, after, eventPage)
		if err != nil {
			return err
		}
		var team string
		err = each(ctx, q, []any{&team, &seq}, func() { events = append(events, model.Event{Seq: seq, Team: team}) },
			query("id", "teams", "lead_id IN tree"), tree, after, eventPage)
		if err != nil {
			return err
		}
		return each(ctx, q, append(askFields(&ask), &seq), func() { events = append(events, model.Event{Seq: seq, Ask: new(ask)}) },
			query(askColumns, "asks", "run_id IN tree"), tree, after, eventPage)
	})
	slices.SortFunc(events, func(a, b model.Event) int { return cmp.Compare(a.Seq, b.Seq) })
	return events[:min(len(events), eventPage)], err
}
