package machine

import (
	"context"
	"os"
	"slices"
	"time"

	"covey/internal/model"
	"covey/internal/text"
)

// discardLeftovers clears up after an earlier covey-fleet that was killed: the tasks of its workers have gone to other attempts.
// It leaves a worker's work that was finished, or that the machine's owner has taken up since.
func (m *machine) discardLeftovers(ctx context.Context, repos []*repository, joined time.Time) {
	var worktrees []model.RunWorktree
	_ = m.withDaemon(ctx, func() (err error) { // they can wait for the next time
		worktrees, err = m.Daemon.Worktrees(ctx)
		return err
	})
	for _, w := range worktrees {
		i := slices.IndexFunc(repos, func(r *repository) bool { return isSameFile(r.clone.GitDir, w.GitDir) })
		if i < 0 {
			continue
		}
		worker, ok := m.awaitEarlierWorker(ctx, w.RunID, joined)
		if !ok || !wasAbandoned(worker) {
			continue
		}
		if left, _ := m.removeWorktree(worker); left.Removed {
			repos[i].deleteBranch(left)
			m.Log.Printf("removed the worktree of %s, which was given up: %s", model.ShortID(worker.ID), text.Line(worker.Reason, lineLength))
		}
	}
}

// awaitEarlierWorker returns a worker from before some time, once it has ended. One whose lease has yet to expire soon does.
func (m *machine) awaitEarlierWorker(ctx context.Context, id string, before time.Time) (_ model.Run, ok bool) {
	ctx, cancel := context.WithTimeout(ctx, 3*longestLease)
	defer cancel()
	for event, err := range m.Daemon.Events(ctx, 0, id) {
		switch run := event.Run; {
		case err != nil || run == nil || run.ID != id:
		case run.CreatedAt.After(before):
			return model.Run{}, false
		case run.Status.Ended():
			return *run, true
		}
	}
	return model.Run{}, false
}

func isSameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
