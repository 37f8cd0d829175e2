package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
)

// runTables are those whose rows belong to the run in their column run_id.
var runTables = []string{
	"sessions", "links", "assignments", "workflows", "workflow_steps", "calls", "claims", "spend", "step_pages", "asks", "team_facts", "audit",
	"traceparents",
}

// selectOldTrees selects the roots of the trees in which every run ended before ?1, and whether a worktree keeps each.
const selectOldTrees = `WITH RECURSIVE member (root, id) AS (
		SELECT id, id FROM runs WHERE parent_id = '' AND NOT ` + isLive + `
		UNION SELECT root, runs.id FROM runs JOIN member ON runs.parent_id = member.id)
	SELECT root, (SELECT tree_usage FROM runs WHERE id = root), count(*), coalesce(max(NOT worktree ->> 'removed'), 0)
	FROM member JOIN runs USING (id) GROUP BY root
	HAVING NOT max(` + isLive + `) AND max(max(coalesce(ended_at, 0), coalesce(updated_at, 0))) < ?1`

// Prune removes the trees that ended before a time, unless they have a worktree, and gives their room back.
// From then on nothing older is read from the harnesses' files, so those must have been read by now.
func (s *Store) Prune(ctx context.Context, req model.PruneRequest) (report model.PruneReport, err error) {
	err = s.Write(ctx, func(tx *Tx) {
		var (
			roots       []string
			root        string
			usage       model.Usage
			runs        int
			hasWorktree bool
		)
		tx.each([]any{&root, usageColumn{&usage}, &runs, &hasWorktree}, func() {
			if hasWorktree {
				report.Kept++
				return
			}
			roots = append(roots, root)
			report.Trees, report.Runs, report.Usage = report.Trees+1, report.Runs+runs, report.Usage.Add(usage)
		}, selectOldTrees, millis(req.Before))
		if !req.DryRun {
			tx.removeTrees(roots, req.Before)
			tx.Audit(model.AuditEntry{Time: time.Now(), Action: model.ActionRemove, Detail: "history from before " + req.Before.Format(time.RFC3339)})
		}
	})
	if err != nil || req.DryRun {
		return report, err
	}
	s.tools.forget()
	return report, s.compact(ctx)
}

func (tx *Tx) removeTrees(roots []string, before time.Time) {
	var ids []string
	var id string
	tx.each(only(&id), func() { ids = append(ids, id) }, withTrees(`SELECT value FROM json_each(?)`)+`SELECT id FROM tree`, jsonColumn{&roots})
	const doomed = `(SELECT value FROM json_each(?1))`
	list := jsonColumn{&ids}

	const teams = `(SELECT id FROM teams WHERE lead_id IN ` + doomed + `)`
	for _, table := range []string{"team_members", "team_tasks", "team_messages"} {
		tx.exec(`DELETE FROM `+table+` WHERE team_id IN `+teams, list)
	}
	tx.exec(`DELETE FROM teams WHERE lead_id IN `+doomed, list)
	tx.exec(`DELETE FROM claims WHERE key IN (SELECT key FROM calls WHERE run_id IN `+doomed+`)`, list)
	// A position may quote its source. Without one, a source that changes is read from its start.
	tx.exec(`UPDATE sources SET position = NULL, skips = NULL WHERE path IN (
		SELECT source FROM sessions WHERE run_id IN `+doomed+` EXCEPT SELECT source FROM sessions WHERE run_id NOT IN `+doomed+`)`, list)
	for _, table := range runTables {
		tx.exec(`DELETE FROM `+table+` WHERE run_id IN `+doomed, list)
	}
	for _, id := range ids {
		tx.removeRow(id)
	}
	tx.exec(`DELETE FROM team_facts WHERE run_id = '' AND time < ? AND team NOT IN (SELECT name FROM teams)`, millis(before))
	tx.exec(`DELETE FROM links WHERE run_id NOT IN (SELECT id FROM runs) AND unixepoch(link ->> '$.Turn.time') < ?`, before.Unix())
	tx.exec(`DELETE FROM audit WHERE run_id = '' AND time < ?`, millis(before))
	tx.exec(`UPDATE state SET horizon = max(horizon, ?)`, millis(before))
}

// compact rewrites the file, which leaves no trace in it of what was deleted.
func (s *Store) compact(ctx context.Context) error {
	s.writing.Lock()
	_, err := s.writer.ExecContext(ctx, `VACUUM`)
	s.writing.Unlock()
	if err != nil {
		return model.AsError(fmt.Errorf("the history is removed, but its room was not given back: %w", err)).WithFix("Make room on the disk, and prune again.")
	}
	return s.Settle(ctx)
}

// isPruned reports whether a time is known, and before that up to which history was removed.
func (tx *Tx) isPruned(t time.Time) bool { return !t.IsZero() && t.UnixMilli() < tx.horizon }

// dropPruned takes out of a session what is from before the horizon, and reports whether anything is left to store.
func (tx *Tx) dropPruned(harnessName string, s *harness.Session) bool {
	if tx.horizon == 0 {
		return true
	}
	s.Calls = slices.DeleteFunc(s.Calls, func(c model.Call) bool { return tx.isPruned(c.Time) })
	s.Steps = slices.DeleteFunc(s.Steps, func(step model.Step) bool { return tx.isPruned(step.Time) || tx.isPruned(step.EndedAt) })
	return s.UpdatedAt.UnixMilli() >= tx.horizon || tx.peek(tx.binding(harnessName, s.Key).runID) != nil
}

// readsOnlyPruned reports whether every session so far of the source that is being stored was dropped.
func (tx *Tx) readsOnlyPruned() bool {
	return tx.prunedSource != "" && !tx.get(only(new(string)), `SELECT key FROM sessions WHERE source = ? LIMIT 1`, tx.prunedSource)
}
