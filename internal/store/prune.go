package store

import (
	"context"
	"fmt"
	"time"

	"covey/internal/model"
)

// runTables are those whose rows belong to the run in their column run_id.
var runTables = []string{
	"sessions", "links", "assignments", "workflows", "workflow_steps", "calls", "claims", "spend", "step_pages", "asks", "team_facts", "audit",
	"traceparents", "bills", "checkouts", "guards", "former_branches", "copied_calls",
}

// selectOldTrees selects the roots of the trees in which every run ended before ?1, and whether a worktree keeps each.
// A worker's calls may be later than its end, if a person has resumed its session in the harness.
const selectOldTrees = `WITH RECURSIVE member (root, id) AS (
		SELECT id, id FROM runs WHERE parent_id = '' AND host IN ('', '` + model.FleetHost + `') AND NOT ` + isLive + `
		UNION SELECT root, runs.id FROM runs JOIN member ON runs.parent_id = member.id)
	SELECT root, (SELECT tree_usage FROM runs WHERE id = root), count(*), coalesce(max(NOT worktree ->> 'removed' AND ` + isLocal + `), 0)
	FROM member JOIN runs USING (id) GROUP BY root
	HAVING NOT max(` + isLive + `) AND max(max(coalesce(ended_at, 0), coalesce(updated_at, 0))) < ?1
		AND NOT max(id IN (SELECT run_id FROM calls WHERE time >= ?1))`

// Prune removes the trees that ended before a time, unless they have a worktree, and frees their disk space.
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
			report.Trees++
			report.Runs += runs
			report.Usage = report.Usage.Add(usage)
		}, selectOldTrees, millis(req.Before))
		if !req.DryRun {
			tx.removeTrees(roots, req.Before)
			tx.Audit(model.AuditEntry{Time: time.Now(), Action: model.ActionRemove, Detail: "history from before " + req.Before.Format(time.RFC3339)})
		}
	})
	if err != nil || req.DryRun {
		return report, err
	}
	s.tools.reset()
	s.traces.reset()
	return report, s.compact(ctx)
}

func (tx *Tx) removeTrees(roots []string, before time.Time) {
	ids := tx.texts(withTrees(`SELECT value FROM json_each(?)`)+`SELECT id FROM tree`, jsonColumn{&roots})
	const removed = `(SELECT value FROM json_each(?1))`
	list := jsonColumn{&ids}

	// A fact without a session is of the team that had the name at its time, or else of the first that did.
	const teamsOfThatName = `SELECT lead_id IN ` + removed + ` FROM teams WHERE name = team AND NOT own`
	tx.exec(`DELETE FROM team_facts WHERE run_id = '' AND time < ?2 AND coalesce(
		(`+teamsOfThatName+` AND started_at <= time ORDER BY started_at DESC), (`+teamsOfThatName+` ORDER BY started_at), TRUE)`, list, millis(before))
	const teams = `(SELECT id FROM teams WHERE lead_id IN ` + removed + `)`
	for _, table := range teamTables {
		tx.exec(`DELETE FROM `+table+` WHERE team_id IN `+teams, list)
	}
	tx.exec(`DELETE FROM teams WHERE lead_id IN `+removed, list)
	tx.exec(`DELETE FROM claims WHERE key IN (SELECT key FROM calls WHERE run_id IN `+removed+`)`, list)
	// A fork may replay a call under a later time.
	tx.exec(`INSERT OR IGNORE INTO likenesses SELECT key FROM calls WHERE run_id IN `+removed, list)
	// A position may quote its source. Without one, a source that changes is read from its start.
	tx.exec(`UPDATE sources SET position = NULL, skips = NULL WHERE path IN (
		SELECT source FROM sessions WHERE run_id IN `+removed+` EXCEPT SELECT source FROM sessions WHERE run_id NOT IN `+removed+`)`, list)
	for _, table := range runTables {
		tx.exec(`DELETE FROM `+table+` WHERE run_id IN `+removed, list)
	}
	for _, id := range ids {
		tx.removeRun(id)
	}
	tx.exec(`DELETE FROM links WHERE run_id NOT IN (SELECT id FROM runs) AND unixepoch(link ->> '$.Turn.time') < ?`, before.Unix())
	tx.exec(`DELETE FROM audit WHERE run_id = '' AND time < ?`, millis(before))
	tx.exec(renewEpoch) // the ledger's last rowids may be used again
	tx.exec(`UPDATE state SET horizon = max(horizon, ?)`, millis(before))
}

// compact rewrites the file, which leaves no trace in it of what was deleted.
func (s *Store) compact(ctx context.Context) error {
	s.writeMu.Lock()
	_, err := s.writer.ExecContext(ctx, `VACUUM; `+renewEpoch) // it may number the rows anew
	s.writeMu.Unlock()
	if err != nil {
		return model.AsError(fmt.Errorf("the history is removed, but its room was not given back: %w", err)).WithFix("Make room on the disk, and prune again.")
	}
	return s.Checkpoint(ctx)
}
