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
	sqlite.MustRegisterDeterministicScalarFunction("spent", 1, func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
		var usage model.Usage
		err := usageColumn{&usage}.Scan(args[0])
		return int64(usage.Spent()), err
	})
}

// treeRanks sort roots, the highest first. The default puts live trees first, by their start, and then the others by their end.
var treeRanks = map[model.RunOrder]string{
	"":                 `coalesce(ended_at, coalesce(created_at, 0) + (1 << 62))`,
	model.OrderByStart: `coalesce(started_at, created_at)`,
	model.OrderByDuration: `coalesce(clock ->> 'elapsed_ms', iif(kind = '', ended_at - started_at), 0)
		+ coalesce(1000 * (unixepoch('subsec') - unixepoch(clock ->> 'since', 'subsec')), 0)`,
	model.OrderByCost: `spent(tree_usage)`,
}

// runOrigin is a run's model.Origin.
const runOrigin = `CASE WHEN kind != '' THEN 'worker' WHEN ` + isGroup + ` THEN ''
	WHEN role IN ('session', 'team-lead') THEN 'session' ELSE 'subagent' END`

var selectBriefRuns = strings.Replace(selectRuns, `, result`, `, ''`, 1)

// Runs returns trees, the live and the recent first, with each run before its children.
func (s *Store) Runs(ctx context.Context, query model.RunQuery) ([]model.Run, error) {
	runs, _, err := s.RunPage(ctx, query)
	return runs, err
}

// RunPage is Runs, and also says whether trees follow those within the query's limit. No run is on two pages.
func (s *Store) RunPage(ctx context.Context, query model.RunQuery) (runs []model.Run, more bool, err error) {
	filter, args := conditions(query)
	children, selection := `runs`, selectRuns
	if filter != "" && !query.Descendants {
		children = `(SELECT id, parent_id FROM runs WHERE ` + filter + `)`
	}
	if query.Brief {
		selection = selectBriefRuns
	}
	limit := -1
	if query.Limit > 0 {
		limit = query.Limit + 1
	}
	var roots []string
	err = s.view(ctx, func(q querier) error {
		roots, err = collect(ctx, q, only[string], selectRoots(query, filter)+` LIMIT :limit OFFSET :offset`,
			append(args, sql.Named("limit", limit), sql.Named("offset", query.Offset))...)
		if err != nil {
			return err
		}
		if more = len(roots) == limit; more {
			roots = roots[:query.Limit]
		}
		runs, err = collect(ctx, q, runFields, `WITH RECURSIVE shown (id) AS (SELECT value FROM json_each(:roots)
			UNION SELECT child.id FROM shown CROSS JOIN `+children+` AS child ON child.parent_id = shown.id) `+selection+`WHERE id IN shown`,
			append(args, sql.Named("roots", cmp.Or(jsonList(roots), `[]`)))...)
		return err
	})
	rank := make(map[string]int, len(roots))
	for i, id := range roots {
		rank[id] = i
	}
	return model.InTreeOrderFunc(runs, func(a, b *model.Run) int { return rank[a.ID] - rank[b.ID] }), more, err
}

// selectRoots selects in order the ids of the runs that pass a query's filter, less those that are listed under another.
func selectRoots(query model.RunQuery, filter string) string {
	rank := treeRanks[query.Sort]
	trees := `SELECT id FROM runs WHERE parent_id = ''`
	if !query.All {
		trees += ` AND ` + isLive
	}
	if filter == "" {
		return trees + ` ORDER BY ` + rank + ` DESC, id`
	}
	if !query.All {
		filter += ` AND id IN (` + withTrees(trees) + `SELECT id FROM tree)`
	}
	tops := `WITH RECURSIVE passed AS MATERIALIZED (SELECT id, parent_id, ` + rank + ` AS rank FROM runs WHERE ` + filter + `),
		tops AS MATERIALIZED (SELECT * FROM passed WHERE parent_id NOT IN (SELECT id FROM passed))`
	if !query.Descendants {
		return tops + ` SELECT id FROM tops ORDER BY rank DESC, id`
	}
	// A worker is listed under its session even if the workflow between them does not pass.
	return tops + `, above (parent, id) AS (
			SELECT parent_id, parent_id FROM tops WHERE parent_id != ''
			UNION SELECT parent, runs.parent_id FROM above JOIN runs USING (id) WHERE runs.parent_id != '')
		SELECT id FROM tops WHERE parent_id NOT IN (SELECT parent FROM above WHERE id IN (SELECT id FROM passed)) ORDER BY rank DESC, id`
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
	add("host", query.Host, isOnHost)
	add("agent", query.Agent, `agent = iif(:agent = '`+model.NoAgent+`', '', :agent)`)
	add("origin", string(query.Origin), runOrigin+` = :origin`)
	add("parent", query.Parent, `parent_id = :parent`)
	add("title", query.Title, `contains_folded(title, :title)`)
	add("text", strings.TrimSpace(query.Text), `(contains_folded(title, :text)
		OR length(:text) >= 4 AND (instr(id, lower(:text)) = 1 OR instr(session_id, :text) = 1))`) // a shorter word would start some id by chance
	add("project", query.Project, isInProject(query.Project))
	add("status", jsonList(query.Status), `status IN (SELECT value FROM json_each(:status))`)
	add("role", jsonList(query.Role), `role IN (SELECT value FROM json_each(:role))`)
	if !query.Since.IsZero() {
		parts = append(parts, `(ended_at IS NULL OR ended_at >= :since)`)
		args = append(args, sql.Named("since", query.Since.UnixMilli()))
	}
	if !query.Until.IsZero() {
		parts = append(parts, `created_at < :until`)
		args = append(args, sql.Named("until", query.Until.UnixMilli()))
	}
	if query.Worktrees {
		parts = append(parts, `id IN (WITH RECURSIVE holders (id) AS (
			SELECT id FROM runs WHERE NOT worktree ->> 'removed'
			UNION SELECT runs.parent_id FROM runs JOIN holders USING (id)) SELECT id FROM holders)`)
	}
	return strings.Join(parts, " AND "), args
}

// isOnHost is the condition that a row is of the host that the parameter of that name gives.
const isOnHost = `host = iif(:host = '` + model.LocalHost + `', '', :host)`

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
