package pool

import (
	"cmp"
	"context"
	"maps"
	"time"

	"covey/internal/model"
	"covey/internal/policy/ask"
	"covey/internal/store"
)

// recoverFromCrash ends the runs that a killed daemon left behind. Their processes died with it, and their
// spend stays in the ledger. It also withdraws every open ask: a watched run that still waits raises its own anew.
func recoverFromCrash(ctx context.Context, config Config) error {
	runs, err := config.Store.Unfinished(ctx)
	if err != nil {
		return err
	}
	asks, err := config.Store.OpenAsks(ctx)
	if err != nil || len(runs)+len(asks) == 0 {
		return err
	}
	assignments, outcomes := map[string]store.Assignment{}, map[string]model.Outcome{}
	for _, run := range runs {
		assignments[run.ID], _ = config.Store.Assignment(ctx, run.ID) // a batch or a workflow has none
		maps.Copy(outcomes, assignments[run.ID].AncestorOutcomes)
	}

	var changes []func(*store.Tx)
	for _, run := range runs {
		// One that was live only for a descendant's follow-up ends as it had before.
		if outcome, hadEnded := outcomes[run.ID]; hadEnded && len(assignments[run.ID].FollowUps) == 0 {
			run.SetStatus(outcome.Status, outcome.Reason, run.UpdatedAt)
			changes = append(changes, func(tx *store.Tx) { tx.PutRun(run) })
			continue
		}
		recoverWorktree(ctx, config, &run)
		changes = append(changes, func(tx *store.Tx) { failInterrupted(tx, run, assignments[run.ID]) })
	}
	for _, open := range asks {
		changes = append(changes, func(tx *store.Tx) { ask.Withdraw(open).Record(tx) })
	}
	return config.Store.Write(ctx, inOrder(changes))
}

func failInterrupted(tx *store.Tx, run model.Run, assignment store.Assignment) {
	// It ran until its last sign of life, not for as long as the daemon was away.
	run.SetStatus(model.StatusFailed, model.ReasonDaemonDied, run.UpdatedAt)
	run.Result = cmp.Or(run.Result, assignment.EarlierResult)
	tx.PutRun(run)
	for _, label := range assignment.FollowUps {
		tx.AddSteps(run.ID, newNote("not answered: "+label, true))
	}
	tx.Audit(model.AuditEntry{Time: time.Now(), Action: model.ActionStop, RunID: run.ID, Detail: run.Outcome().String()})
}

func recoverWorktree(ctx context.Context, config Config, run *model.Run) {
	if run.Worktree == nil || run.IsWorker() && run.Attempts == 0 {
		run.Worktree = neverMade(run.Worktree)
		return
	}
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	now, err := config.Worktrees.CleanUp(ctx, config.Env, *run.Worktree)
	run.Worktree = &now
	if err != nil {
		run.Warn(leftAsItIs(now, err))
	}
}
