package store

import (
	"time"

	"covey/internal/harness"
	"covey/internal/model"
)

// firstBranchDelay is how soon after its start a run's first branch must be seen, to hold from the start.
const firstBranchDelay = time.Minute

// followBranches moves a run to each branch in turn. What is no later than its last move has been read before.
func (tx *Tx) followBranches(run *model.Run, branches []harness.Branch) {
	for _, next := range branches {
		switch {
		case next.Name == run.Branch:
		case run.Branch == "" && next.Time.Sub(run.CreatedAt) < firstBranchDelay:
			run.Branch = next.Name
		case millis(next.Time) <= millis(run.CreatedAt) && tx.lastMove(run.ID) == 0: // in the history that a fork inherits
			run.Branch = next.Name
		case millis(next.Time) > max(millis(run.CreatedAt), tx.lastMove(run.ID)):
			tx.LeaveBranch(run.ID, run.Branch, next.Time)
			run.Branch = next.Name
		}
	}
}

func (tx *Tx) lastMove(runID string) (until int64) {
	tx.get(only(&until), `SELECT coalesce(max(until), 0) FROM former_branches WHERE run_id = ?`, runID)
	return until
}

// LeaveBranch records the branch that a run was on until some time. It is "" for one that is not known.
func (tx *Tx) LeaveBranch(runID, branch string, until time.Time) {
	tx.exec(`INSERT OR IGNORE INTO former_branches (run_id, until, branch) VALUES (?, ?, ?)`, runID, millis(until), branch)
}

// PutContextSize stores the size that a harness gives for the window of a watched session, if that has a run.
func (tx *Tx) PutContextSize(harnessName, key string, size int64) {
	if run := tx.runOfSession(harnessName, key); run != nil && run.IsWatched() && run.Context.Size != size {
		tx.editRun(run.ID).Context.Size = size
	}
}

// fillInWorker gives an ended worker what its transcript says, if its driver has reported none of it.
func fillInWorker(run *model.Run, s *harness.Session) {
	if !run.Status.Ended() {
		return
	}
	if run.Branch == "" && len(s.Branches) > 0 {
		run.Branch = s.Branches[0].Name
	}
	run.Context = s.Context.Then(run.Context)
}
