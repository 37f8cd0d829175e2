package store

import (
	"context"
	"strings"

	"covey/internal/model"
)

const runColumns = `id, parent_id, harness, role, kind, agent, model, session_id, title, cwd, project,
	status, reason, activity, created_at, updated_at, started_at, ended_at,
	position, attempts, limits, clock, warnings, turn, parent_step_id, evidence, pid, pane, handle, execution, worktree, alert,
	work_check, best_of, branch, unread, context, status_since, read_until, follow_ups, queued, host, machine, usage, tree_usage, result`

func runFields(r *model.Run) []any {
	return []any{
		&r.ID, &r.ParentID, &r.Harness, &r.Role, &r.Kind, &r.Agent, &r.Model, &r.SessionID, &r.Title, &r.Cwd, &r.Project,
		&r.Status, &r.Reason, &r.Activity,
		timeColumn{&r.CreatedAt},
		timeColumn{&r.UpdatedAt},
		optionalTimeColumn{&r.StartedAt},
		optionalTimeColumn{&r.EndedAt},
		&r.Position, &r.Attempts,
		jsonColumn{&r.Limits},
		jsonColumn{&r.Clock},
		jsonColumn{&r.Warnings},
		jsonColumn{&r.Turn},
		&r.ParentStepID, &r.Evidence, &r.PID,
		jsonColumn{&r.Pane},
		&r.Handle, &r.Execution,
		jsonColumn{&r.Worktree},
		jsonColumn{&r.Alert},
		jsonColumn{&r.Check},
		&r.BestOf, &r.Branch, &r.Unread,
		jsonColumn{&r.Context},
		timeColumn{&r.StatusSince},
		timeColumn{&r.ReadUntil},
		&r.FollowUps,
		jsonColumn{&r.Queued},
		&r.Host, &r.Machine,
		usageColumn{&r.Usage},
		usageColumn{&r.TreeUsage},
		&r.Result,
	}
}

var replaceRun = insertInto(`REPLACE INTO runs`, runColumns+`, seq`)

const (
	selectRuns = `SELECT ` + runColumns + ` FROM runs `
	// isCopy is spelled as in the index runs_by_host.
	isCopy  = `host != ''`
	isLocal = `host = ''`
	isGroup = `role IN ('batch', 'workflow')`
	// isLive is spelled as in the index runs_live, which SQLite needs in order to use it.
	isLive = `status NOT IN ('completed', 'failed', 'cancelled')`
)

// withTrees starts a query in which "tree" holds the ids that roots selects,
// and those of all their descendants.
func withTrees(roots string) string {
	return `WITH RECURSIVE tree (id) AS (
		SELECT * FROM (` + roots + `) UNION SELECT runs.id FROM runs JOIN tree ON runs.parent_id = tree.id) `
}

// PutRun stores a run, after its parent. It ignores what is the store's to say, of which
// a writer's copy may be stale: the usage, the alert, whether it is unread, and since when it has had its status.
func (tx *Tx) PutRun(run model.Run) {
	old := tx.storeOwnedPart(run.ID)
	run.Usage, run.TreeUsage, run.Alert = old.Usage, old.TreeUsage, old.Alert
	run.Unread, run.ReadUntil, run.StatusSince = old.Unread, old.ReadUntil, old.StatusSince
	hasEndedAnew := run.EndedAt != nil && millis(*run.EndedAt) != millis(old.StatusSince) // the journal may skip a short life
	if run.Status != old.Status || hasEndedAnew {
		run.StatusSince = run.UpdatedAt
		run.Unread = run.HasUnreadResult() && tx.isTopOfWork(run)
	}
	tx.addRun(&run)
}

// storeOwnedPart returns at least a run's status and the fields that PutRun ignores. Reading all of it would slow a large batch.
func (tx *Tx) storeOwnedPart(id string) (run model.Run) {
	if cached, isCached := tx.cachedRuns[id]; !isCached {
		fields := []any{
			&run.Status,
			usageColumn{&run.Usage},
			usageColumn{&run.TreeUsage},
			jsonColumn{&run.Alert},
			&run.Unread,
			timeColumn{&run.ReadUntil},
			timeColumn{&run.StatusSince},
		}
		tx.get(fields, `SELECT status, usage, tree_usage, alert, unread, read_until, status_since FROM runs WHERE id = ?`, id)
	} else if cached != nil {
		run = *cached
	}
	return run
}

// FindRun returns the id of the run that ref names: a session id, or a unique
// prefix of a run's id.
func (s *Store) FindRun(ctx context.Context, ref string) (string, error) {
	ids, err := collect(ctx, s.reader, only[string], `SELECT DISTINCT run_id FROM sessions WHERE session_id = ?`, ref)
	if err == nil && len(ids) == 0 {
		ids, err = s.idsWithPrefix(ctx, "runs", ref)
	}
	if err == nil && len(ids) == 0 && ref != "" {
		ids, err = collect(ctx, s.reader, only[string], `SELECT id FROM runs WHERE `+isCopy+` AND session_id = ? LIMIT 4`, ref)
	}
	switch {
	case err != nil:
		return "", err
	case len(ids) == 0:
		return "", noSuchRun(ref)
	case len(ids) > 1:
		return "", ambiguous(ref, ids)
	}
	return ids[0], nil
}

// idsWithPrefix returns the first few ids of a table that start with prefix.
func (s *Store) idsWithPrefix(ctx context.Context, table, prefix string) ([]string, error) {
	return collect(ctx, s.reader, only[string],
		`SELECT id FROM `+table+` WHERE ?1 != '' AND id >= ?1 AND id < ?1 || '~' ORDER BY id LIMIT 4`, strings.ToLower(prefix))
}

func noSuchRun(ref string) error {
	return model.NotFound("no run is named %q", ref).WithFix(`"covey ps --all" lists the runs and their ids.`)
}

func ambiguous(ref string, ids []string) *model.Error {
	return model.Invalid("%q names more than one: %s", ref, strings.Join(ids, ", ")).WithFix("Give more of the id.")
}

// Run returns a run with its ancestors and children.
func (s *Store) Run(ctx context.Context, id string) (model.RunDetail, error) {
	var detail model.RunDetail
	err := s.view(ctx, func(q querier) (err error) {
		detail, err = runWithoutChildren(ctx, q, id)
		if err != nil {
			return err
		}
		detail.Children, err = collect(ctx, q, runFields, selectRuns+`WHERE parent_id = ? ORDER BY position, created_at, id`, id)
		return err
	})
	return detail, err
}

// RunWithoutChildren is Run for those who would not read all workers of a large batch.
func (s *Store) RunWithoutChildren(ctx context.Context, id string) (model.RunDetail, error) {
	return runWithoutChildren(ctx, s.reader, id)
}

func runWithoutChildren(ctx context.Context, q querier, id string) (model.RunDetail, error) {
	line, err := lineageOf(ctx, q, id)
	if err != nil {
		return model.RunDetail{}, err
	}
	return model.RunDetail{Run: line[len(line)-1], Ancestors: line[:len(line)-1], Children: []model.Run{}}, nil
}

// Lineage returns a run's ancestors from the root down, and then the run.
func (s *Store) Lineage(ctx context.Context, id string) ([]model.Run, error) {
	return lineageOf(ctx, s.reader, id)
}

func lineageOf(ctx context.Context, q querier, id string) ([]model.Run, error) {
	line, err := collect(ctx, q, runFields, `WITH RECURSIVE line (id) AS (
		SELECT ? UNION SELECT parent_id FROM runs JOIN line USING (id)) `+selectRuns+`WHERE id IN line`, id)
	if err == nil && len(line) == 0 {
		err = noSuchRun(id)
	}
	return model.InTreeOrder(line), err
}
