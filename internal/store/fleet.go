package store

import (
	"time"

	"covey/internal/model"
)

// The fleet has no store of its own, so this one also keeps what happens to its runs here, such as their landing.

// hasLocalWorktree holds for this machine's runs, and for the tasks of the fleet whose work it has fetched.
const hasLocalWorktree = `(` + isLocal + ` OR host = '` + model.FleetHost + `' AND worktree ->> 'path' != '')`

// PutFetched gives a task of the fleet a worktree on this machine, and a directory in that. No later page changes the task.
func (tx *Tx) PutFetched(runID string, w model.Worktree, dir string) {
	if run := tx.editRun(runID); run != nil && run.IsOnFleet() {
		run.Worktree, run.Cwd = &w, dir
	}
}

func isFetched(run *model.Run) bool {
	return run.IsOnFleet() && run.Worktree != nil && !run.Worktree.NeedsFetch()
}

// failForgotten ends what is live in a tree of which the host will say no more, the root last.
func (c copier) failForgotten(rootID, reason string) {
	c.tx.writeRuns()
	for _, id := range append(c.tx.texts(`SELECT id FROM runs WHERE parent_id = ? AND `+isLive, rootID), rootID) {
		if run := c.tx.readCopy(c.host, id); run != nil && !run.Status.Ended() {
			failed := *run
			failed.SetStatus(model.StatusFailed, reason, time.Now())
			c.putRun(failed)
		}
	}
}
