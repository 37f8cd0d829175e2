package store

import (
	"cmp"
	"context"
	"database/sql"
	"iter"
	"slices"
	"time"

	"covey/internal/model"
)

// spender is what a usage report needs to know of a run.
type spender struct {
	id, parentID, harness, agent, project, title, branch string
	// host is read only for a report that needs it.
	host string
	// parent is set only for a report that needs ancestors.
	parent *spender
	// isInProject says that it is in the project that the report asks for.
	isInProject bool
	// formerBranches are in order of time, and are read only for a report by branch.
	formerBranches []formerBranch
}

type formerBranch struct {
	name  string
	until int64
}

func (run *spender) hostName() string { return cmp.Or(run.host, model.LocalHost) }

// hostsOfSpenders returns by id the hosts of the runs that have spent anything since some time. Without hosts it reads nothing.
func hostsOfSpenders(ctx context.Context, q querier, since time.Time) (map[string]string, error) {
	var id, host string
	hosts := map[string]string{}
	return hosts, each(ctx, q, []any{&id, &host}, func() { hosts[id] = host }, `SELECT id, host FROM runs WHERE EXISTS (SELECT 1 FROM hosts)
		AND id IN (SELECT run_id FROM spend WHERE quarter >= ?)`, since.Truncate(quarter).UnixMilli())
}

// spenders holds runs by id.
type spenders map[string]*spender

// readSpenders reads as few runs, and as little of each, as a report needs. That is most of its time.
func readSpenders(ctx context.Context, q querier, query UsageQuery) (spenders, error) {
	var run spender
	columns, fields := `id, parent_id`, []any{&run.id, &run.parentID}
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
	if query.Host != "" || query.groupsBy(model.ByHost) {
		columns, fields = columns+`, host`, append(fields, &run.host)
	}
	if query.Project != "" {
		columns, fields = columns+`, `+isInProject(query.Project), append(fields, &run.isInProject)
	}
	condition, needsAncestors := `TRUE`, query.groupsBy(model.BySession, model.ByBranch)
	if !needsAncestors && !query.Since.IsZero() {
		condition = `id IN (SELECT run_id FROM spend WHERE quarter >= :first)`
	}
	var list []*spender
	err := each(ctx, q, fields, func() { list = append(list, new(run)) }, `SELECT `+columns+` FROM runs WHERE `+condition,
		sql.Named("project", query.Project), sql.Named("first", query.Since.Truncate(quarter).UnixMilli()))
	runs := make(spenders, len(list)) // growing it would cost as much as the query
	for _, run := range list {
		runs[run.id] = run
	}
	if needsAncestors {
		for _, run := range list {
			run.parent = runs[run.parentID]
		}
	}
	if err != nil || !query.groupsBy(model.ByBranch) {
		return runs, err
	}
	return runs, runs.readFormerBranches(ctx, q)
}

func (all spenders) readFormerBranches(ctx context.Context, q querier) error {
	var (
		id     string
		former formerBranch
	)
	return each(ctx, q, []any{&id, &former.name, &former.until}, func() {
		run := all.get(id)
		run.formerBranches = append(run.formerBranches, former)
	}, `SELECT run_id, branch, until FROM former_branches ORDER BY run_id, until`)
}

// get returns a run, or else one of which only the id is known.
func (all spenders) get(id string) *spender {
	if run := all[id]; run != nil {
		return run
	}
	return &spender{id: id}
}

// lineage yields a run and then its ancestors.
func (all spenders) lineage(run *spender) iter.Seq[*spender] {
	return func(yield func(*spender) bool) {
		for range len(all) { // no chain is longer, unless it is a cycle
			if run == nil || !yield(run) {
				return
			}
			run = run.parent
		}
	}
}

func (all spenders) rootOf(run *spender) *spender {
	root := run
	for ancestor := range all.lineage(run) {
		root = ancestor
	}
	return root
}

// branchAt returns the branch that a run was on just before a time or, if it names none, that of its nearest ancestor that does.
func (all spenders) branchAt(run *spender, at int64) string {
	for run := range all.lineage(run) {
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
