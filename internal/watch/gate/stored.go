package gate

import (
	"context"
	"slices"
	"time"

	"covey/internal/model"
	"covey/internal/store"
)

// recountInterval is the time between counts of what the store has of a session that is at work.
const recountInterval = 5 * time.Second

// recount takes from the store the calls that no checkpoint has brought, such as those made while the daemon was down.
func (g *Gate) recount(ctx context.Context, s *session) {
	g.mu.Lock()
	isAtWork := time.Since(s.seenAt) < keepQuiet
	g.mu.Unlock()
	if isAtWork && time.Since(s.recountedAt) >= recountInterval {
		s.recountedAt = time.Now()
		g.countStored(ctx, s, s.recounted)
	}
}

// countStored counts the calls that the store has of a session and its subagents, and reports whether it could.
// It skips the runs whose usage is as counted has it, and notes the others there.
func (g *Gate) countStored(ctx context.Context, s *session, counted map[string]model.Usage) bool {
	g.mu.Lock()
	since, isMetered := s.tree.Since, s.tree.IsMetered()
	g.mu.Unlock()
	if !isMetered {
		return true
	}
	calls, err := g.storedCalls(ctx, s.id, since, counted)
	g.warn(ctx, err)

	g.mu.Lock()
	defer g.mu.Unlock()
	s.tree.Count(calls, g.config.Store.Prices())
	return err == nil || model.IsNotFound(err)
}

// storedCalls leaves out the runs that have limits of their own, with all that is below them.
func (g *Gate) storedCalls(ctx context.Context, rootID string, since time.Time, counted map[string]model.Usage) (calls []model.Call, err error) {
	runs, err := g.config.Store.Tree(ctx, rootID)
	isOwn := map[string]bool{}
	for _, run := range runs {
		isOwn[run.ID] = run.ID == rootID || isOwn[run.ParentID] && !hasOwnLimits(run)
		if !isOwn[run.ID] || run.UpdatedAt.Before(since) || run.Usage == counted[run.ID] {
			continue
		}
		more, err := g.config.Store.Calls(ctx, run.ID)
		if err != nil {
			return calls, err
		}
		// What a harness's own sum adds is dated at the run's start. It may stand for a call that is yet to be listed.
		more = slices.DeleteFunc(more, func(call model.Call) bool { return call.Time.Equal(run.CreatedAt) })
		calls, counted[run.ID] = append(calls, more...), run.Usage
	}
	return calls, err
}

// hasOwnLimits reports whether a run is one of covey's, or a teammate that comes by the gate as a session of its own.
func hasOwnLimits(run model.Run) bool {
	return !run.IsWatched() || run.Role == model.RoleTeamWorker && run.ID == store.WatchedID(run.Harness, run.SessionID)
}
