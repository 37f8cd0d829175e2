package team

import (
	"context"
	"errors"
	"time"

	"covey/internal/model"
)

// end stores how a team has ended, and ends its workers likewise.
func (s *Service) end(ctx context.Context, t *team, outcome model.Outcome) error {
	t.work.moveBases(ctx, true)
	defer s.dropUnusedBranches(ctx, t)
	err := storeOutcome(ctx, s.store, t.header, outcome)
	if err != nil {
		s.goroutines.Go(func() { s.retryStoreOutcome(ctx, t, outcome) })
	}
	if outcome.Status == model.StatusCompleted {
		return errors.Join(err, s.releaseWorkers(ctx, t))
	}
	return errors.Join(err, s.cancelMembers(ctx, t, "its team has ended: "+outcome.Reason), s.stopLead(ctx, t, outcome))
}

// dropUnusedBranches deletes the branches that were made for members who then never had a turn.
func (s *Service) dropUnusedBranches(ctx context.Context, t *team) {
	for _, name := range t.state.names[1:] {
		run, exists, err := s.pool.Await(ctx, t.runs[name])
		if err == nil && exists && run.Attempts == 0 {
			err = t.work.dropBranch(ctx, name)
		}
		if err != nil {
			s.log.Warn("deleting an unused branch", "team", t.header.ID, "member", name, "error", err)
		}
	}
}

// retryStoreOutcome stores a team's end once the store can be written again.
func (s *Service) retryStoreOutcome(ctx context.Context, t *team, outcome model.Outcome) {
	for {
		select {
		case <-time.After(storeRetry):
		case <-s.lifetime.Done():
			return
		case <-ctx.Done():
			return
		}
		if storeOutcome(ctx, s.store, t.header, outcome) == nil {
			return
		}
	}
}

// releaseWorkers lets a team's workers complete. The lead goes last, or its end would cancel the others.
func (s *Service) releaseWorkers(ctx context.Context, t *team) (err error) {
	for _, runID := range t.memberRuns() {
		s.pool.Release(runID, holder)
	}
	for _, runID := range t.memberRuns() {
		_, _, awaitErr := s.pool.Await(ctx, runID)
		err = errors.Join(err, awaitErr)
	}
	if ctx.Err() == nil {
		s.pool.Release(t.header.Lead, holder)
	}
	return err
}

func (s *Service) cancelMembers(ctx context.Context, t *team, reason string) (err error) {
	for _, runID := range t.memberRuns() {
		err = errors.Join(err, s.pool.Cancel(ctx, runID, reason))
	}
	return err
}

func (s *Service) stopLead(ctx context.Context, t *team, outcome model.Outcome) error {
	lead, _ := s.store.Run(context.WithoutCancel(ctx), t.header.Lead) // one that is gone needs no stopping
	switch {
	case lead.Role != model.RoleTeamLead || !lead.IsWorker(): // it started the team by itself, and goes on
		s.pool.Release(t.header.Lead, holder)
		return nil
	case outcome.Status == model.StatusFailed:
		return s.pool.Fail(ctx, lead.ID, outcome.Reason)
	}
	return s.pool.Cancel(ctx, lead.ID, outcome.Reason)
}

// memberRuns returns the run ids of those members that were started, without the lead's.
func (t *team) memberRuns() (ids []string) {
	for _, name := range t.state.names[1:] {
		if runID, started := t.runs[name]; started {
			ids = append(ids, runID)
		}
	}
	return ids
}
