package store

import (
	"context"

	"covey/internal/model"
)

// WithWorktrees returns the runs whose worktrees have not been removed, the oldest first and without their results.
func (s *Store) WithWorktrees(ctx context.Context) ([]model.Run, error) {
	return collect(ctx, s.reader, runFields, selectBriefRuns+`WHERE NOT worktree ->> 'removed' ORDER BY created_at, position, id`)
}

// SetWorktree replaces a run's worktree.
func (tx *Tx) SetWorktree(runID string, w model.Worktree) {
	if old := tx.peek(runID); old != nil {
		run := *old
		run.Worktree = &w
		tx.PutRun(run)
	}
}
