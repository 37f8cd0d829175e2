package store

import (
	"cmp"
	"context"

	"covey/internal/model"
)

// WithWorktrees returns this machine's runs whose worktrees have not been removed, the oldest first and without their results.
func (s *Store) WithWorktrees(ctx context.Context) ([]model.Run, error) {
	return collect(ctx, s.reader, runFields, selectBriefRuns+`WHERE NOT worktree ->> 'removed' AND `+hasLocalWorktree+` ORDER BY created_at, position, id`)
}

// EverWithWorktrees is like WithWorktrees, and adds the runs whose worktrees have been removed.
func (s *Store) EverWithWorktrees(ctx context.Context) ([]model.Run, error) {
	return collect(ctx, s.reader, runFields, selectBriefRuns+`WHERE worktree ->> 'branch' IS NOT NULL AND `+hasLocalWorktree+` ORDER BY created_at, position, id`)
}

// SetWorktree replaces a run's worktree.
func (tx *Tx) SetWorktree(runID string, w model.Worktree) {
	if run := tx.editRun(runID); run != nil {
		run.Worktree = &w
	}
}

// AddWarnings gives a run those of some warnings that it lacks.
func (tx *Tx) AddWarnings(runID string, warnings ...string) {
	if run := tx.editRun(runID); run != nil {
		run.Warn(warnings...)
	}
}

// SwapLanding replaces the last landing of a run that has ended, unless it has had another since, or has one now. Either may be nil.
func (tx *Tx) SwapLanding(runID string, was, now *model.Landing) {
	run := tx.editRun(runID)
	if run == nil || !run.Status.Ended() || run.IsLanding() {
		return
	}
	w := *run.Worktree
	if w.Landing == was || w.Landing != nil && was != nil && w.Landing.Time.Equal(was.Time) {
		w.Landing = now
		run.Worktree = &w
	}
}

// SetActivity replaces the activity of a run that has ended. A live one has its own.
func (tx *Tx) SetActivity(runID, activity string) {
	if run := tx.editRun(runID); run != nil && run.Status.Ended() {
		run.Activity = activity
	}
}

// HostOfBranch returns the host that has a run whose worktree has a branch. It is "" if none has, or this machine has one too.
func (s *Store) HostOfBranch(ctx context.Context, branch string) (string, error) {
	hosts, err := collect(ctx, s.reader, only[string], `SELECT host FROM runs WHERE worktree ->> 'branch' = ? ORDER BY host LIMIT 1`, branch)
	return cmp.Or(hosts...), err
}

// FindBranch returns the id of the run whose worktree has a branch, or "" if there is none.
func (s *Store) FindBranch(ctx context.Context, branch string) (string, error) {
	ids, err := collect(ctx, s.reader, only[string], `SELECT id FROM runs WHERE worktree ->> 'branch' = ? AND host IN ('', ?)`, branch, model.FleetHost)
	return cmp.Or(ids...), err
}
