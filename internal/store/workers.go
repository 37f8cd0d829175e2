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
	Agent      model.Agent       `json:"agent"`
	CoveyTools []string          `json:"covey_tools,omitempty"`
	Parent     *harness.Parent   `json:"parent,omitempty"`
	OnQuota    model.QuotaPolicy `json:"on_quota,omitempty"`
	// Fallbacks are the agents that may yet take over, in their order.
	Fallbacks []model.Agent `json:"fallbacks,omitempty"`
	// SharedWorktree is another run's worktree, which the worker works in.
	SharedWorktree *model.Worktree `json:"shared_worktree,omitempty"`

	// The rest matters only if the daemon dies.

	// FollowUps are the starts of the messages that the worker has yet to answer, and EarlierResult is its reply before them.
	FollowUps     []string `json:"follow_ups,omitempty"`
	EarlierResult string   `json:"earlier_result,omitempty"`
	// EarlierOutcome is how a run had ended that is live again only for a descendant. It is all that a batch or a workflow has here.
	EarlierOutcome *model.Outcome `json:"earlier_outcome,omitempty"`
}

// PutAssignment stores a worker's assignment.
func (tx *Tx) PutAssignment(runID string, a Assignment) {
	tx.exec(`REPLACE INTO assignments (run_id, assignment) VALUES (?, ?)`, runID, jsonColumn{&a})
}

const selectAssignment = `SELECT assignment FROM assignments WHERE run_id = ?`

// PutEarlierOutcome changes only that part of a run's assignment.
func (tx *Tx) PutEarlierOutcome(runID string, outcome model.Outcome) {
	var a Assignment
	tx.get([]any{jsonColumn{&a}}, selectAssignment, runID)
	a.EarlierOutcome = &outcome
	tx.PutAssignment(runID, a)
}

// RemoveAssignment removes a run's assignment, if it has one.
func (tx *Tx) RemoveAssignment(runID string) {
	tx.exec(`DELETE FROM assignments WHERE run_id = ?`, runID)
}

// Assignment returns a worker's assignment.
func (s *Store) Assignment(ctx context.Context, runID string) (Assignment, error) {
	var a Assignment
	err := s.reader.QueryRowContext(ctx, selectAssignment, runID).Scan(jsonColumn{&a})
	return a, err
}

// Unfinished returns this machine's workers, batches and workflows that have not ended.
func (s *Store) Unfinished(ctx context.Context) ([]model.Run, error) {
	return collect(ctx, s.reader, runFields, selectRuns+`WHERE `+isLive+` AND `+isLocal+` AND (kind != '' OR `+isGroup+`)`)
}
