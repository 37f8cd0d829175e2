package store

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"path/filepath"
	"strings"

	"modernc.org/sqlite"

	"covey/internal/model"
)

func init() {
	// SQLite's own LIKE folds only ASCII, and has wildcards.
	sqlite.MustRegisterDeterministicScalarFunction("contains_folded", 2, func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
		text, _ := args[0].(string)
		part, _ := args[1].(string)
		return strings.Contains(strings.ToLower(text), strings.ToLower(part)), nil
	})
}

// treeOrder puts live trees first, by their start, and then the others by their end.
const treeOrder = ` ORDER BY ended_at IS NOT NULL, coalesce(ended_at, created_at) DESC, id`

// runOrigin is a run's model.Origin.
const runOrigin = `CASE WHEN kind != '' THEN 'worker' WHEN ` + isGroup + ` THEN ''
	WHEN role IN ('session', 'team-lead') THEN 'session' ELSE 'subagent' END`

var selectBriefRuns = strings.Replace(selectRuns, `, result`, `, ''`, 1)

// Runs returns trees, the live and the recent first, with each run before its children.
func (s *Store) Runs(ctx context.Context, query model.RunQuery) ([]model.Run, error) {
	roots := `SELECT id FROM runs WHERE parent_id = ''`
	if !query.All {
		roots += ` AND ` + isLive
	}
	page := treeOrder + ` LIMIT :limit OFFSET :offset`
	selection := selectRuns
	if query.Brief {
		selection = selectBriefRuns
	}
	statement := withTrees(roots+page) + selection + `WHERE id IN tree`

	filter, args := conditions(query)
	if filter != "" {
		if !query.All {
			filter += ` AND id IN (` + withTrees(roots) + `SELECT id FROM tree)`
		}
		below := "passed"
		if query.Descendants {
			below = "runs"
		}
		statement = `WITH RECURSIVE
			passed AS MATERIALIZED (SELECT id, parent_id, created_at, ended_at FROM runs WHERE ` + filter + `),
			shown (id) AS (
				SELECT * FROM (SELECT id FROM passed WHERE parent_id NOT IN (SELECT id FROM passed)` + page + `)
				UNION SELECT child.id FROM shown JOIN ` + below + ` AS child ON child.parent_id = shown.id) ` + selection + `WHERE id IN shown`
	}
	runs, err := collect(ctx, s.reader, runFields, statement,
		append(args, sql.Named("limit", cmp.Or(query.Limit, -1)), sql.Named("offset", query.Offset))...)
	return model.InTreeOrder(runs), err
}

// conditions returns a query's filters as SQL, or "" if it has none.
func conditions(query model.RunQuery) (filter string, args []any) {
	var parts []string
	add := func(name, value, condition string) {
		if value != "" {
			parts = append(parts, condition)
			args = append(args, sql.Named(name, value))
		}
	}
	add("harness", query.Harness, `harness = :harness`)
	add("agent", query.Agent, `agent = iif(:agent = '`+model.NoAgent+`', '', :agent)`)
	add("origin", string(query.Origin), runOrigin+` = :origin`)
	add("parent", query.Parent, `parent_id = :parent`)
	add("title", query.Title, `contains_folded(title, :title)`)
	add("project", query.Project, isInProject(query.Project))
	add("status", jsonList(query.Status), `status IN (SELECT value FROM json_each(:status))`)
	add("role", jsonList(query.Role), `role IN (SELECT value FROM json_each(:role))`)
	if !query.Since.IsZero() {
		parts = append(parts, `(ended_at IS NULL OR ended_at >= :since)`)
		args = append(args, sql.Named("since", query.Since.UnixMilli()))
	}
	if query.Worktrees {
		parts = append(parts, `id IN (WITH RECURSIVE holders (id) AS (
			SELECT id FROM runs WHERE NOT worktree ->> 'removed'
			UNION SELECT runs.parent_id FROM runs JOIN holders USING (id)) SELECT id FROM holders)`)
	}
	return strings.Join(parts, " AND "), args
}

// isInProject is the condition that a run is in the project that the parameter of that name gives, as a path or as a folder's name.
func isInProject(project string) string {
	if filepath.IsAbs(project) {
		return `:project IN (project, cwd)`
	}
	return `substr(project, -length(:project) - 1) = '/' || :project`
}

// jsonList returns words as JSON, or "" if there are none.
func jsonList[T ~string](words []T) string {
	if len(words) == 0 {
		return ""
	}
	list, _ := json.Marshal(words) // strings always encode
	return string(list)
}

// Tree returns a run and all its descendants, each before its children.
func (s *Store) Tree(ctx context.Context, id string) ([]model.Run, error) {
	runs, err := collect(ctx, s.reader, runFields, withTrees(`SELECT ?`)+selectRuns+`WHERE id IN tree`, id)
	if err == nil && len(runs) == 0 {
		err = noSuchRun(id)
	}
	return model.InTreeOrder(runs), err
}
