package pool

import (
	"cmp"
	"context"
	"time"

	"covey/internal/model"
	"covey/internal/store"
)

// failInterrupted ends the runs that a killed daemon left behind. Their
// processes died with it, and their spend stays in the ledger.
func failInterrupted(ctx context.Context, s *store.Store, worktrees Worktrees) error {
	runs, err := s.Unfinished(ctx)
	if err != nil {
		return err
	}
	asks, err := s.OpenAsks(ctx)
	if err != nil {
		return err
	}
	assignments := map[string]store.Assignment{}
	for i, run := range runs {
		worktrees.settleInterrupted(ctx, &runs[i])
		assignments[run.ID], _ = s.Assignment(ctx, run.ID) // a group has none
	}
	return s.Write(ctx, func(tx *store.Tx) {
		for _, run := range runs {
			// It ran until its last sign of life, not for as long as the daemon was away.
			run.SetStatus(model.StatusFailed, model.ReasonDaemonDied, run.UpdatedAt)
			run.Result = cmp.Or(run.Result, assignments[run.ID].EarlierResult)
			tx.PutRun(run)
			for _, label := range assignments[run.ID].FollowUps {
				tx.AddSteps(run.ID, newNote("not answered: "+label, true))
			}
			tx.Audit(model.AuditEntry{Time: time.Now(), Action: model.ActionStop, RunID: run.ID, Detail: describeEnd(model.StatusFailed, model.ReasonDaemonDied)})
		}
		for _, ask := range asks { // the monitor raises anew those of watched runs that still wait
			ask.State = model.AskWithdrawn
			tx.PutAsk(ask)
		}
	})
}
