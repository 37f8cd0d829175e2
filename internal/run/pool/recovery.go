package pool

import (
	"cmp"
	"context"
	"slices"
	"time"

	"covey/internal/model"
	"covey/internal/policy/ask"
	"covey/internal/run/worktree"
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
	assignments := map[string]store.Assignment{}
	for _, run := range runs {
		assignments[run.ID], _ = config.Store.Assignment(ctx, run.ID) // a batch or a workflow may have none
	}

	var changes []func(*store.Tx)
	// All work is committed first: a step's is in the worktree that its workflow then cleans up.
	for i, run := range runs {
		if assignments[run.ID].EarlierOutcome == nil {
			runs[i].Warn(commitInterrupted(ctx, config, runs, run, assignments[run.ID])...)
		}
	}
	for _, run := range runs {
		outcome, err := earlierOutcome(ctx, config.Store, run, assignments)
		if err != nil {
			return err
		}
		if outcome != nil {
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

// earlierOutcome returns how a run had ended that was live again only for a descendant, or nil if its own work was interrupted.
// A batch's own work is that of its workers.
func earlierOutcome(ctx context.Context, db *store.Store, run model.Run, assignments map[string]store.Assignment) (*model.Outcome, error) {
	if outcome := assignments[run.ID].EarlierOutcome; outcome != nil || run.Role != model.RoleBatch {
		return outcome, nil
	}
	batch, err := db.Run(ctx, run.ID)
	if err != nil {
		return nil, err
	}
	workers := model.Tally{}
	for _, worker := range batch.Children {
		if outcome := assignments[worker.ID].EarlierOutcome; outcome != nil {
			worker.Status = outcome.Status
		}
		workers[worker.Status]++
	}
	if status, reason := run.BatchStatus(workers); status.Ended() {
		return &model.Outcome{Status: status, Reason: reason}, nil
	}
	return nil, nil
}

func failInterrupted(tx *store.Tx, run model.Run, assignment store.Assignment) {
	// It ran until its last sign of life, not for as long as the daemon was away.
	run.SetStatus(model.StatusFailed, model.ReasonDaemonDied, run.UpdatedAt)
	run.Result = cmp.Or(run.Result, assignment.EarlierResult)
	if run.Check != nil && run.Check.Status == model.CheckRunning {
		run.Check = run.Check.With(model.CheckPending)
	}
	tx.PutRun(run)
	for _, label := range assignment.FollowUps {
		tx.AddSteps(run.ID, newNote("not answered: "+label, true))
	}
	tx.Audit(model.AuditEntry{Time: time.Now(), Action: model.ActionStop, RunID: run.ID, Detail: run.Outcome().String()})
}

// commitInterrupted commits the work in the worktree that a run was in, if any.
func commitInterrupted(ctx context.Context, config Config, unfinished []model.Run, run model.Run, assignment store.Assignment) (warnings []string) {
	in := cmp.Or(run.Worktree, assignment.SharedWorktree)
	if in == nil || run.IsWorker() && run.Attempts == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	othersWereAtWork := slices.ContainsFunc(unfinished, func(other model.Run) bool { return other.ID != run.ID && other.IsWorker() && in.Holds(other.Cwd) })
	if run.Check != nil && run.Check.Status == model.CheckRunning && !othersWereAtWork {
		_ = config.Worktrees.MarkByproducts(ctx, config.Env, *in) // they then count as work, which loses nothing
	}
	warnings, err := config.Worktrees.Checkpoint(ctx, config.Env, *in, worktree.Message(run.Name(), assignment.Task), false)
	if err != nil {
		warnings = append(warnings, notCommitted(*in, err))
	}
	return warnings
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
