package store

import (
	"context"
	"slices"

	"covey/internal/model"
)

// AgentKey names the runs that count toward one agent. Workers count whatever
// their harness, and sessions whatever their agent.
type AgentKey struct {
	Origin         model.Origin
	Harness, Agent string
}

var leastUrgentFirst = []model.Status{model.StatusIdle, model.StatusPending, model.StatusRunning, model.StatusBlocked}

// AgentStats sums this machine's runs of a project, or all of them if that is empty.
func (s *Store) AgentStats(ctx context.Context, project string) (map[AgentKey]model.AgentStats, error) {
	var (
		key       AgentKey
		status    model.Status
		own, tree model.Usage
	)
	all := map[AgentKey]model.AgentStats{}
	err := each(ctx, s.reader, []any{&key.Origin, &key.Harness, &key.Agent, &status, usageColumn{&own}, usageColumn{&tree}}, func() {
		switch {
		case key.Origin == model.OriginWorker:
			key.Harness = ""
		case key.Origin == model.OriginSession:
			key.Agent = ""
		case key.Agent == "":
			key.Agent = model.NoAgent
		}
		stats := all[key]
		stats.Runs++
		stats.Usage = stats.Usage.Add(own)
		stats.TreeUsage = stats.TreeUsage.Add(tree)
		switch {
		case status == model.StatusCompleted:
			stats.Completed++
		case status == model.StatusFailed:
			stats.Failed++
		case slices.Index(leastUrgentFirst, status) > slices.Index(leastUrgentFirst, stats.Status):
			stats.Status = status
		}
		all[key] = stats
	}, `SELECT `+runOrigin+`, harness, agent, status, usage, tree_usage FROM runs 
		WHERE `+isLocal+` AND NOT `+isGroup+` AND ?1 IN ('', project, cwd)`, project)
	return all, err
}

// Projects returns the projects of this machine's runs, the latest first.
func (s *Store) Projects(ctx context.Context) ([]string, error) {
	return collect(ctx, s.reader, only[string], `SELECT project FROM runs WHERE `+isLocal+` GROUP BY project ORDER BY max(updated_at) DESC, project`)
}

// HostProjects returns the projects of the copies, the latest first, each with the host that has worked in it last.
func (s *Store) HostProjects(ctx context.Context) ([]model.Project, error) {
	return collect(ctx, s.reader, func(p *model.Project) []any { return []any{&p.Path, &p.Host, new(any)} },
		`SELECT project, host, max(updated_at) FROM runs WHERE `+isCopy+` AND project != '' GROUP BY project ORDER BY 3 DESC, project`)
}
