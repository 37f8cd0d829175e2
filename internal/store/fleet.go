package store

import (
	"time"

	"covey/internal/model"
)

// The fleet has no store of its own, so this one also keeps what happens to its runs here: a look at them, and their landing.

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

// withLocalMarks returns a run that the fleet has sent, with what PutRun would say of it.
func withLocalMarks(sent model.Run, stored *model.Run) model.Run {
	sent.Unread, sent.ReadUntil, sent.StatusSince = stored.Unread, stored.ReadUntil, stored.StatusSince
	if sent.Status != stored.Status {
		sent.StatusSince, sent.Unread = sent.UpdatedAt, sent.IsGroup() && sent.HasUnreadResult()
	}
	return sent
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
