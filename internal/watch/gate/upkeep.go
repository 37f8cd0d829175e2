package gate

import (
	"context"
	"maps"
	"slices"
	"time"

	"covey/internal/model"
)

const (
	// upkeepInterval is the time between looks at what no checkpoint tells.
	upkeepInterval = time.Second
	// spendPace is the least time between readings of the day's spend.
	spendPace = 50 * time.Millisecond
	// statusLag is how far the store's status of a subagent may be behind.
	statusLag = 2 * time.Second
	// keepQuiet is how long a session is kept without a checkpoint, before the store is asked whether it has ended.
	keepQuiet = 10 * time.Minute
)

// keepUp follows the day's spend, the quota, and what happens to sessions between their checkpoints.
func (g *Gate) keepUp(ctx context.Context) {
	defer close(g.stopped)
	tick := time.NewTicker(upkeepInterval)
	defer tick.Stop()
	for {
		g.machine.mu.Lock()
		spent, read := g.machine.stale, g.machine.staleQuota
		g.machine.mu.Unlock()
		select {
		case <-spent:
			time.Sleep(spendPace)
		case <-read:
		case <-tick.C:
			for _, s := range g.allSessions() {
				g.recount(ctx, s)
				g.lookAfter(ctx, s)
			}
		case <-ctx.Done():
			return
		}
		g.RefreshDay(ctx)
	}
}

func (g *Gate) allSessions() []*session {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Collect(maps.Values(g.sessions))
}

// lookAfter lets an edit of the settings reach a held session, and takes from the store the ends that no hook has told of.
func (g *Gate) lookAfter(ctx context.Context, s *session) {
	g.mu.Lock()
	isHeld, isQuiet := s.held > 0, time.Since(s.keptAt) > keepQuiet
	hasSubagents := s.tree.Guard.IsSet() && len(s.tree.LiveSubagents()) > 0
	g.mu.Unlock()
	if isHeld {
		g.followSettings(ctx, s, nil, "")
	}
	if isHeld || !hasSubagents && !isQuiet {
		return
	}
	asOf := time.Now().Add(-statusLag)
	runs, err := g.config.Store.Tree(ctx, s.id)
	if err != nil && !model.IsNotFound(err) {
		g.warn(ctx, err)
		return
	}

	g.mu.Lock()
	defer g.mu.Unlock()
	for _, id := range s.tree.LiveSubagents() {
		isAtWork := func(run model.Run) bool { return run.ID == id && !run.Status.Ended() && run.Status != model.StatusIdle }
		if !slices.ContainsFunc(runs, isAtWork) {
			s.tree.End(id, asOf)
		}
	}
	if len(runs) > 0 && !runs[0].Status.Ended() {
		s.keptAt = time.Now()
	} else if time.Since(s.keptAt) > keepQuiet {
		delete(g.sessions, s.id)
	}
}
