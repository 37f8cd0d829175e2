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

// recoveryGrace is how long a daemon's start waits for git. Worktrees that take longer are recovered while it serves.
const recoveryGrace = time.Second

// recovery is the committing and cleaning up of the worktrees that a killed daemon left behind.
type recovery struct {
	// assignments has an entry for each run that was unfinished.
	assignments map[string]store.Assignment
	// done is closed once the worktrees' state is stored.
	done chan struct{}
}

// AwaitRecovery returns once the worktrees in a run's tree are recovered, if a killed daemon left that run unfinished.
func (p *Pool) AwaitRecovery(ctx context.Context, runID string) error {
	if _, wasUnfinished := p.recovery.assignments[runID]; !wasUnfinished {
		return nil
	}
	return awaitAll(ctx, p.recovery.done)
}

// recoverFromCrash ends the runs that a killed daemon left behind. Their processes died with it, and their
// spend stays in the ledger. It also withdraws every open ask that is not handed over: a watched run that still waits raises its own anew.
func recoverFromCrash(ctx context.Context, config Config, isHandedOver func(runID string) bool) (recovery, error) {
	r := recovery{assignments: map[string]store.Assignment{}, done: make(chan struct{})}
	runs, err := config.Store.Unfinished(ctx)
	if err != nil {
		return r, err
	}
	asks, err := config.Store.LocalAsks(ctx)
	runs = slices.DeleteFunc(runs, func(run model.Run) bool { return isHandedOver(run.ID) })
	asks = slices.DeleteFunc(asks, func(open model.Ask) bool { return isHandedOver(open.RunID) })
	if err != nil || len(runs)+len(asks) == 0 {
		close(r.done)
		return r, err
	}
	for _, run := range runs {
		r.assignments[run.ID], _ = config.Store.Assignment(ctx, run.ID) // a batch or a workflow may have none
	}

	var changes []func(*store.Tx)
	for _, run := range runs {
		outcome, err := earlierOutcome(ctx, config.Store, run, r.assignments)
		if err != nil {
			return r, err
		}
		if outcome != nil {
			run.SetStatus(outcome.Status, outcome.Reason, run.UpdatedAt)
			changes = append(changes, func(tx *store.Tx) { tx.PutRun(run) })
		} else {
			changes = append(changes, func(tx *store.Tx) { failInterrupted(tx, run, r.assignments[run.ID]) })
		}
	}
	for _, open := range asks {
		changes = append(changes, func(tx *store.Tx) { ask.Withdraw(open).Record(tx) })
	}
	return r, r.store(context.WithoutCancel(ctx), config, runs, changes)
}

// store writes the runs' endings, and with them their worktrees if git is quick enough. Otherwise those follow.
func (r recovery) store(ctx context.Context, config Config, unfinished []model.Run, endings []func(*store.Tx)) error {
	recovered := make(chan []func(*store.Tx), 1)
	go func() { recovered <- r.recoverWorktrees(ctx, config, unfinished) }()
	select {
	case worktrees := <-recovered:
		defer close(r.done)
		return config.Store.Write(ctx, inOrder(append(endings, worktrees...)))
	case <-time.After(recoveryGrace):
	}
	if err := config.Store.Write(ctx, inOrder(endings)); err != nil {
		<-recovered
		return err
	}
	go func() {
		defer close(r.done)
		if err := config.Store.Write(ctx, inOrder(<-recovered)); err != nil {
			config.Log.Error("the state of the recovered worktrees is not stored", "error", err)
		}
	}()
	return nil
}

// recoverWorktrees commits the interrupted runs' work and cleans up their worktrees. It returns what to store of that.
func (r recovery) recoverWorktrees(ctx context.Context, config Config, unfinished []model.Run) (changes []func(*store.Tx)) {
	runs := slices.DeleteFunc(slices.Clone(unfinished), func(run model.Run) bool { return r.assignments[run.ID].EarlierOutcome != nil })
	// All work is committed first: a step's is in the worktree that its workflow then cleans up.
	for i, run := range runs {
		runs[i].Warn(commitInterrupted(ctx, config, run, r.assignments[run.ID])...)
	}
	for _, run := range runs {
		recoverWorktree(ctx, config, &run)
		changes = append(changes, func(tx *store.Tx) {
			tx.AddWarnings(run.ID, run.Warnings...)
			if run.Worktree != nil {
				tx.SetWorktree(run.ID, *run.Worktree)
			}
		})
	}
	return changes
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
func commitInterrupted(ctx context.Context, config Config, run model.Run, assignment store.Assignment) (warnings []string) {
	in := cmp.Or(run.Worktree, assignment.SharedWorktree)
	if in == nil || run.IsWorker() && run.Attempts == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	warnings, err := config.Worktrees.Checkpoint(ctx, config.Env, *in, worktree.Message(run.BareName(), assignment.Task), false)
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
