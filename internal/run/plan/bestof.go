package plan

import (
	"context"
	"slices"

	"covey/internal/model"
)

// planBestOf plans one task several times over, each in a worktree, taking the request's harnesses and models in turn.
func (p Planner) planBestOf(ctx context.Context, parent Parent, req Request) (Plan, error) {
	candidates := req.Candidates()
	plans := make([]Plan, len(candidates))
	for i, candidate := range candidates {
		each, share := req, (req.BestOf-i+len(candidates)-1)/len(candidates)
		each.Harness, each.Model, each.Tasks, each.Worktree = candidate.Harness, candidate.Model, slices.Repeat(req.Tasks, share), true
		var err error
		plans[i], err = p.planTasks(ctx, parent, each)
		if err != nil {
			return Plan{}, err
		}
	}

	planned := Plan{Parent: plans[0].Parent, Limits: plans[0].Limits}
	for i := range req.BestOf {
		planned.Workers = append(planned.Workers, plans[i%len(plans)].Workers[i/len(plans)])
	}
	batch := &planned.Parent.Run
	batch.Title, batch.BestOf = planned.Workers[0].Run.Title, req.BestOf
	var all model.Run
	for _, each := range plans {
		all.Warn(each.Warnings...)
		if each.Parent.Run.Harness != batch.Harness {
			batch.Harness = ""
		}
	}
	planned.Warnings = all.Warnings
	return planned, nil
}
