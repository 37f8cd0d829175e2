package store

import (
	"context"
	"slices"
	"strings"
	"time"

	"covey/internal/model"
	"covey/internal/text"
)

// The last lines of a reply are so many, of at most so many characters each.
const (
	lastLineCount  = 3
	lastLineLength = 300
)

// MarkRead notes that the user has looked at a run, and reports whether that has cleared a mark.
// A look at any part of a batch, a team or a workflow counts for the whole, and one at a session for those that it has started.
// One at a subagent does not count for its session.
func (s *Store) MarkRead(ctx context.Context, id string) (wasUnread bool, err error) {
	line, err := s.Lineage(ctx, id)
	if err != nil {
		return false, err
	}
	top := line[0]
	if len(line) > 1 && top.IsWatched() {
		if top = line[1]; !top.IsGroup() {
			return false, nil
		}
	}
	err = s.Write(ctx, func(tx *Tx) {
		hadUnreadGroups := top.IsWatched() && tx.markGroupsRead(top.ID, time.Now())
		wasUnread = tx.markRead(top.ID) || hadUnreadGroups
	})
	return wasUnread, err
}

// MarkCancelRead notes that the user has cancelled a run, and so knows of its end. One worker of several does not count for the rest.
func (s *Store) MarkCancelRead(ctx context.Context, run model.RunDetail) error {
	if len(run.Ancestors) > 0 && !run.IsGroup() {
		lone, err := loneWorkerOf(ctx, s.reader, run.Ancestors[len(run.Ancestors)-1])
		if err != nil || lone == nil {
			return err
		}
	}
	_, err := s.MarkRead(ctx, run.ID)
	return err
}

// isTopOfWork reports whether a run is a root, or a batch or a workflow right under a watched one.
func (tx *Tx) isTopOfWork(run model.Run) bool {
	if run.ParentID == "" || !run.IsGroup() {
		return run.ParentID == ""
	}
	parent := tx.readRun(run.ParentID)
	return parent != nil && parent.ParentID == "" && parent.IsWatched()
}

// markGroupsRead clears the marks of a session's batches and workflows that had ended by some time, and reports whether there were any.
func (tx *Tx) markGroupsRead(sessionID string, until time.Time) bool {
	ids := tx.texts(`SELECT id FROM runs WHERE unread AND status_since <= ? AND parent_id = ?`, millis(until), sessionID)
	for _, id := range ids {
		tx.markRead(id)
	}
	return len(ids) > 0
}

// MarkTurnRead notes that the user has seen one turn of a session. If that has gone on since, nothing changes.
func (s *Store) MarkTurnRead(ctx context.Context, id string, seen model.Turn) error {
	return s.Write(ctx, func(tx *Tx) {
		if run := tx.readRun(id); run != nil && run.Turn.Time.UnixMilli() <= seen.Time.UnixMilli() {
			tx.markRead(id)
			tx.markGroupsRead(id, seen.Time)
		}
	})
}

// MarkAllRead clears every mark, and returns how many there were.
func (s *Store) MarkAllRead(ctx context.Context) (count int, err error) {
	err = s.Write(ctx, func(tx *Tx) {
		for _, id := range tx.texts(`SELECT id FROM runs WHERE unread`) {
			tx.markRead(id)
			count++
		}
	})
	return count, err
}

// markRead also covers an end that the user has seen, and that has yet to show in the run's status.
func (tx *Tx) markRead(id string) (wasUnread bool) {
	run := tx.readRun(id)
	if run == nil || !run.Unread && (run.Status.Ended() || run.IsWatched() && run.ReadUntil.IsZero()) {
		return false
	}
	run = tx.editRun(id)
	wasUnread, run.Unread = run.Unread, false
	switch {
	case run.IsRemote():
		run.ReadUntil = lastNews(run)
	case !run.IsWatched():
		run.ReadUntil = time.Now()
	case run.Turn.Time.After(run.ReadUntil):
		run.ReadUntil = run.Turn.Time
	}
	return wasUnread
}

// lastNews is when a copy last came to rest, by its owner's clock.
func lastNews(run *model.Run) time.Time {
	return fromMillis(max(millis(run.StatusSince), millis(run.Turn.Time)))
}

// isCopyUnread takes the owner's word, unless the user has seen the same here. The fleet keeps no marks, so its batches are unread once they end.
func isCopyUnread(run *model.Run) bool {
	isMarked := run.Unread
	if run.Host == model.FleetHost {
		isMarked = run.ParentID == "" && run.Status.Ended() && run.Status != model.StatusCancelled
	}
	return isMarked && (run.ReadUntil.IsZero() || lastNews(run).After(run.ReadUntil))
}

// Waiting returns what waits for a person: the open asks and then the unread runs, each the oldest first.
func (s *Store) Waiting(ctx context.Context) ([]model.Waiting, error) {
	waiting := []model.Waiting{}
	err := s.view(ctx, func(q querier) error {
		asks, err := collect(ctx, q, askFields, selectOpenAsks)
		if err != nil {
			return err
		}
		asking, err := collect(ctx, q, runFields, selectBriefRuns+`WHERE id IN (SELECT run_id FROM asks WHERE state = 'open')`)
		if err != nil {
			return err
		}
		for _, ask := range asks {
			if i := slices.IndexFunc(asking, func(run model.Run) bool { return run.ID == ask.RunID }); i >= 0 {
				run := asking[i]
				run.Host = ask.Host // a session that is on two machines waits on the one that asks
				waiting = append(waiting, model.Waiting{Ask: &ask, Run: run, Since: ask.CreatedAt})
			}
		}

		unread, err := collect(ctx, q, runFields, selectBriefRuns+`WHERE unread AND (parent_id = '' OR `+isGroup+`) ORDER BY status_since, id`)
		if err != nil {
			return err
		}
		for _, run := range unread {
			lines, err := lastLinesOf(ctx, q, run)
			if err != nil {
				return err
			}
			worker, err := loneWorkerOf(ctx, q, run)
			if err != nil {
				return err
			}
			waiting = append(waiting, model.Waiting{Run: run, Since: run.StatusSince, LastLines: lines, Worker: worker})
		}
		return nil
	})
	projects := make([]string, len(waiting))
	for i, w := range waiting {
		projects[i] = w.Run.Project
	}
	names := text.FolderNames(projects)
	for i, project := range projects {
		waiting[i].ProjectName = names[project]
	}
	return waiting, err
}

// loneWorkerOf returns the worker of a batch of one, and nil for any other run.
func loneWorkerOf(ctx context.Context, q querier, run model.Run) (*model.Run, error) {
	if run.Role != model.RoleBatch {
		return nil, nil
	}
	workers, err := collect(ctx, q, runFields, selectBriefRuns+`WHERE parent_id = ? LIMIT 2`, run.ID)
	if err != nil || len(workers) != 1 {
		return nil, err
	}
	return &workers[0], nil
}

// lastLinesOf returns the end of a run's result. A group without one has that of the worker that ended last.
func lastLinesOf(ctx context.Context, q querier, run model.Run) ([]string, error) {
	results, err := collect(ctx, q, only[string], withTrees(`SELECT ?1 WHERE ?2`)+`SELECT result FROM runs WHERE id = (
		SELECT id FROM runs WHERE (id = ?1 OR id IN tree) AND result != '' ORDER BY id != ?1, ended_at DESC LIMIT 1)`, run.ID, run.IsGroup())
	return text.LastLines(strings.Join(results, ""), lastLineCount, lastLineLength), err
}
