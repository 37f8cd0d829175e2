package pool

import (
	"cmp"
	"context"
	"slices"

	"covey/internal/model"
)

// acquireLinking keeps others from making an ended run live, until release is called.
func (p *Pool) acquireLinking(ctx context.Context) (release func(), err error) {
	select {
	case p.linking <- struct{}{}:
		return func() { <-p.linking }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// link returns a run's node under those of all its ancestors, which is the only way for work to join a tree.
// It reads those that are not live from the store. The caller holds p.linking until it has attached the node.
func (p *Pool) link(ctx context.Context, run model.Run) (*node, error) {
	// A stored batch or workflow that has not ended is live, so one that is neither is new.
	if run.IsGroup() && !run.Status.Ended() && p.liveNode(run.ID) == nil {
		return p.linkParent(ctx, newNode(run))
	}
	return p.linkStored(ctx, run.ID)
}

func (p *Pool) linkStored(ctx context.Context, runID string) (*node, error) {
	if n := p.liveNode(runID); n != nil {
		return n, nil
	}
	stored, err := p.storedRun(ctx, runID)
	if err := cmp.Or(err, stored.CheckLocal()); err != nil {
		return nil, err
	}
	return p.linkParent(ctx, restoreNode(stored))
}

func (p *Pool) linkParent(ctx context.Context, n *node) (_ *node, err error) {
	if n.run.ParentID != "" {
		n.parent, err = p.linkStored(ctx, n.run.ParentID)
	}
	return n, err
}

func (p *Pool) liveNode(runID string) *node {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.nodes[runID]
}

// restoreNode makes a node of a run that is not live in the pool.
func restoreNode(stored model.RunDetail) *node {
	n := newNode(stored.Run)
	if stored.IsWatched() { // a session's own spend is not the pool's to limit
		n.run.Limits, n.run.TreeUsage = model.Limits{}, model.Usage{}
	}
	for _, child := range stored.Children {
		if child.IsWorker() {
			n.workers[child.Status]++
		}
		if stored.IsWatched() && !child.IsWatched() {
			n.run.TreeUsage = n.run.TreeUsage.Add(child.TreeUsage)
		}
	}
	// A batch ends as its workers do, unless it holds a team: no follow-up changes how a team has ended.
	holdsTeam := slices.ContainsFunc(stored.Children, func(child model.Run) bool { return child.Role == model.RoleTeamLead })
	if stored.IsWorker() || stored.Role == model.RoleWorkflow || stored.Role == model.RoleBatch && holdsTeam {
		n.outcome = new(stored.Outcome())
	}
	return n
}

// storedRun reads a run with all the changes that the pool has made to it.
func (p *Pool) storedRun(ctx context.Context, runID string) (model.RunDetail, error) {
	if err := awaitAll(ctx, p.recovery.done); err != nil { // no ended run goes on while git may be in its worktree
		return model.RunDetail{}, err
	}
	if err := p.journal.Flush(ctx); err != nil {
		return model.RunDetail{}, err
	}
	stored, err := p.store.Run(ctx, runID)
	return stored, cmp.Or(err, stored.CheckWorktreeLocal())
}
