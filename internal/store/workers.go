package store

import (
	"context"

	"covey/internal/harness"
	"covey/internal/model"
)

// Assignment is what it takes to continue a worker, less its environment.
type Assignment struct {
	Task string `json:"task"`
	// Agent is the worker's agent as it was then, with the request's choices filled in.
	Agent      model.Agent     `json:"agent"`
	CoveyTools []string        `json:"covey_tools,omitempty"`
	Parent     *harness.Parent `json:"parent,omitempty"`
	// SharedWorktree is another run's worktree, which the worker works in.
	SharedWorktree *model.Worktree `json:"shared_worktree,omitempty"`

	// The rest matters only if the daemon dies.

	// FollowUps are the starts of the messages that the worker has yet to answer, and EarlierResult is its reply before them.
	FollowUps     []string `json:"follow_ups,omitempty"`
	EarlierResult string   `json:"earlier_result,omitempty"`
	// AncestorOutcomes holds, by id, how those ancestors had ended that are live again only for this worker.
	AncestorOutcomes map[string]model.Outcome `json:"ancestor_outcomes,omitempty"`
}

// PutAssignment stores a worker's assignment.
func (tx *Tx) PutAssignment(runID string, a Assignment) {
	tx.exec(`REPLACE INTO assignments (run_id, assignment) VALUES (?, ?)`, runID, jsonColumn{&a})
}

// Assignment returns a worker's assignment.
func (s *Store) Assignment(ctx context.Context, runID string) (Assignment, error) {
	var a Assignment
	err := s.reader.QueryRowContext(ctx, `SELECT assignment FROM assignments WHERE run_id = ?`, runID).Scan(jsonColumn{&a})
	return a, err
}

// Unfinished returns the workers, batches and workflows that have not ended.
func (s *Store) Unfinished(ctx context.Context) ([]model.Run, error) {
	return collect(ctx, s.reader, runFields, selectRuns+`WHERE `+isLive+` AND (kind != '' OR `+isGroup+`)`)
}
