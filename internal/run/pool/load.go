package pool

import (
	"context"

	"covey/internal/model"
)

// load reads an ended worker back from the store.
func (p *Pool) load(ctx context.Context, runID string, env model.Env, limits model.Limits) (*worker, error) {
	detail, err := p.storedRun(ctx, runID)
	if err != nil {
		return nil, err
	}
	if !detail.IsWorker() {
		return nil, model.Invalid("run %s is a %s, not a worker", model.ShortID(runID), detail.Role).
			WithFix(`Messages go to covey's own workers; "covey show %s" lists this run's.`, model.ShortID(runID))
	}
	assignment, err := p.store.Assignment(ctx, runID)
	if err != nil {
		return nil, err
	}
	with, err := p.resolve(assignment.Agent, env)
	if err != nil {
		return nil, err
	}
	g, err := p.loadGroup(ctx, detail.ParentID, limits)
	if err != nil {
		return nil, err
	}
	w := newWorker(g, detail.Run, assignment, []profile{with}, p.workerEnv(env, detail.Cwd))
	if w.resume = w.run.SessionID; w.resume == "" {
		w.prompts = []string{assignment.Task} // it never started
	}
	return w, nil
}

// loadGroup returns a parent's group. A new one, unless it is a batch or a workflow, gets the given limits.
func (p *Pool) loadGroup(ctx context.Context, id string, limits model.Limits) (*group, error) {
	p.mu.Lock()
	g, lead := p.group(id), p.workers[id]
	if g != nil && lead != nil { // the group may be from before its lead was reopened
		g.lead, g.payer = lead, lead.group.payer
	}
	p.mu.Unlock()
	if g != nil {
		return g, nil
	}
	parent, err := p.storedRun(ctx, id)
	if g = newGroup(parent.Run); !g.run.IsGroup() {
		g.run.Limits, g.run.TreeUsage = limits, model.Usage{}
	}
	for _, child := range parent.Children {
		if child.IsWorker() {
			g.tally[child.Status]++
		}
		if !g.run.IsGroup() && !child.IsWatched() { // a watched session's own spend is not covey's to limit
			g.run.TreeUsage = g.run.TreeUsage.Add(child.TreeUsage)
		}
	}
	if lead != nil {
		g.lead, g.payer = lead, lead.group.payer
	} else if err == nil {
		err = p.link(ctx, g, limits)
	}
	return g, err
}

// link puts a group that is not live yet under the limits of the tree above it.
func (p *Pool) link(ctx context.Context, g *group, limits model.Limits) error {
	isWorkflow := g.run.Role == model.RoleWorkflow
	if g.run.ParentID == "" || !isWorkflow && !g.run.IsWorker() {
		return nil
	}
	above, err := p.loadGroup(ctx, g.run.ParentID, limits)
	if err != nil {
		return err
	}
	if g.above, g.payer = above, above.payer; isWorkflow {
		g.lead, g.host = above.lead, above
	}
	return nil
}

// storedRun reads a run with all the changes that the pool has made to it.
func (p *Pool) storedRun(ctx context.Context, id string) (model.RunDetail, error) {
	if err := p.journal.flush(ctx); err != nil {
		return model.RunDetail{}, err
	}
	return p.store.Run(ctx, id)
}
