package store

import (
	"context"
	"crypto/sha256"

	"covey/internal/model"
)

// WorkflowRun is what it takes to resume a workflow, less its environment.
type WorkflowRun struct {
	// Workflow is as it was defined at the start.
	Workflow model.Workflow      `json:"workflow"`
	Task     string              `json:"task"`
	Dir      string              `json:"dir"`
	Terms    model.WorkflowTerms `json:"terms"`
	// ParentAgent is the agent of the session that started the workflow, if that named one.
	ParentAgent string `json:"parent_agent,omitempty"`
	// CheckDefinition has the hashes of the files that define the check, as a run without a worktree found them.
	CheckDefinition map[string][sha256.Size]byte `json:"check_definition,omitzero"`
}

// StepProgress is how far a workflow's step has come.
type StepProgress struct {
	Jobs []Job `json:"jobs,omitempty"`
	// Launched is set once its present attempt has given out its jobs, and Failure once that has failed. They keep a restart from making another.
	Launched bool         `json:"launched,omitempty"`
	Failure  *model.Error `json:"failure,omitempty"`
	// Accepted is set once the step is to stand as it is, which a person is then never asked again.
	Accepted bool `json:"accepted,omitempty"`
	// Done is set once later steps may go on from this one. Its jobs then have their results.
	Done bool `json:"settled,omitempty"`
	// Returns counts how often its failure has sent the workflow back. Nothing resets it.
	Returns int `json:"returns,omitempty"`
	// Feedback is set if the workflow has come back to this step, and says why. Former is the one job that the step had then.
	Feedback string `json:"feedback,omitempty"`
	Former   Job    `json:"former,omitzero"`
}

// Job is the part of a step that one worker does. It is stored before the worker is started.
// A step without workers has one job, for its result.
type Job struct {
	Item   string `json:"item,omitempty"`
	Worker string `json:"worker,omitempty"`
	// Rounds counts the worker's attempts and follow-ups before this job, which it has finished if it completes a later one.
	Rounds int    `json:"attempts,omitempty"`
	Result string `json:"result,omitempty"`
	// Finished is set once the worker was seen to complete, since a follow-up changes its status.
	Finished bool `json:"finished,omitempty"`
}

// PutWorkflow stores what a workflow's run was started with.
func (tx *Tx) PutWorkflow(runID string, w WorkflowRun) {
	tx.exec(`REPLACE INTO workflows (run_id, workflow) VALUES (?, ?)`, runID, jsonColumn{&w})
}

// PutStepProgress stores how far a workflow's step has come.
func (tx *Tx) PutStepProgress(runID, stepID string, p StepProgress) {
	tx.exec(`REPLACE INTO workflow_steps (run_id, id, progress) VALUES (?, ?, ?)`, runID, stepID, jsonColumn{&p})
}

// Workflow returns what a workflow's run was started with, and the progress of its steps by id.
func (s *Store) Workflow(ctx context.Context, runID string) (w WorkflowRun, steps map[string]StepProgress, err error) {
	err = s.reader.QueryRowContext(ctx, `SELECT workflow FROM workflows WHERE run_id = ?`, runID).Scan(jsonColumn{&w})
	if err != nil {
		return w, nil, err
	}
	var (
		id       string
		progress StepProgress
	)
	steps = map[string]StepProgress{}
	err = each(ctx, s.reader, []any{&id, jsonColumn{&progress}}, func() { steps[id] = progress },
		`SELECT id, progress FROM workflow_steps WHERE run_id = ?`, runID)
	return w, steps, err
}
