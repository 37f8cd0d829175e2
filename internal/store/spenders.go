package store

import (
	"context"
	"database/sql"
	"iter"
	"slices"

	"covey/internal/model"
)

// spender is what a usage report needs to know of a run.
type spender struct {
	parentID, harness, agent, project, title, branch string
	// isInProject says that it is in the project that the report asks for.
	isInProject bool
	// formerBranches are in order of time, and are read only for a report by branch.
	formerBranches []formerBranch
}

type formerBranch struct {
	name  string
	until int64
}

// spenders holds runs by id.
type spenders map[string]spender

// readSpenders reads as few runs, and as little of each, as a report needs. That is most of its time.
func readSpenders(ctx context.Context, q querier, query UsageQuery) (spenders, error) {
	var (
		id     string
		run    spender
		former formerBranch
	)
	columns, fields := `id, parent_id`, []any{&id, &run.parentID}
	readFor := func(column string, field any, groupings ...model.Grouping) {
		if query.groupsBy(groupings...) {
			columns, fields = columns+`, `+column, append(fields, field)
		}
	}
	readFor(`harness`, &run.harness, model.ByHarness)
	readFor(`agent`, &run.agent, model.ByAgent)
	readFor(`project`, &run.project, model.ByProject, model.BySession, model.ByBranch)
	readFor(`title`, &run.title, model.ByRun, model.BySession)
	readFor(`branch`, &run.branch, model.ByBranch)
	if query.Project != "" {
		columns, fields = columns+`, `+isInProject(query.Project), append(fields, &run.isInProject)
	}
	condition := `TRUE`
	if needsAncestors := query.groupsBy(model.BySession, model.ByBranch); !needsAncestors && !query.Since.IsZero() {
		condition = `id IN (SELECT run_id FROM spend WHERE quarter >= :first)`
	}
	runs := spenders{}
	err := each(ctx, q, fields, func() { runs[id] = run }, `SELECT `+columns+` FROM runs WHERE `+condition,
		sql.Named("project", query.Project), sql.Named("first", query.Since.Truncate(quarter).UnixMilli()))
	if err != nil || !query.groupsBy(model.ByBranch) {
		return runs, err
	}
	return runs, each(ctx, q, []any{&id, &former.name, &former.until}, func() {
		run := runs[id]
		run.formerBranches = append(run.formerBranches, former)
		runs[id] = run
	}, `SELECT run_id, branch, until FROM former_branches ORDER BY run_id, until`)
}

// lineage yields a run and then its ancestors, with their ids.
func (all spenders) lineage(id string) iter.Seq2[string, spender] {
	return func(yield func(string, spender) bool) {
		for range len(all) { // no chain is longer, unless it is a cycle
			run, exists := all[id]
			if !exists || !yield(id, run) {
				return
			}
			id = run.parentID
		}
	}
}

func (all spenders) rootOf(id string) string {
	root := id
	for ancestor := range all.lineage(id) {
		root = ancestor
	}
	return root
}

// branchAt returns the branch that a run was on just before a time or, if it names none, that of its nearest ancestor that does.
func (all spenders) branchAt(id string, at int64) string {
	for _, run := range all.lineage(id) {
		branch := run.branch
		if i := slices.IndexFunc(run.formerBranches, func(former formerBranch) bool { return former.until >= at }); i >= 0 {
			branch = run.formerBranches[i].name
		}
		if branch != "" {
			return branch
		}
	}
	return ""
}
