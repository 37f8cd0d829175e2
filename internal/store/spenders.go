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

// spenders holds all runs, by id.
type spenders map[string]spender

func readSpenders(ctx context.Context, q querier, query UsageQuery) (spenders, error) {
	var (
		id     string
		run    spender
		former formerBranch
	)
	runs := spenders{}
	err := each(ctx, q, []any{&id, &run.parentID, &run.harness, &run.agent, &run.project, &run.title, &run.branch, &run.isInProject},
		func() { runs[id] = run },
		`SELECT id, parent_id, harness, agent, project, title, branch, :project != '' AND `+isInProject(query.Project)+` FROM runs`,
		sql.Named("project", query.Project))
	if err != nil || query.By != model.ByBranch {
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
