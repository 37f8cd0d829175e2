package machine

import (
	"context"
	"fmt"

	"covey/internal/model"
	"covey/internal/remote/fleet/batch"
)

// deliverWork pushes what the worker has changed. Its branch stays in the clone until that has succeeded.
func (a *attempt) deliverWork(held context.Context, result *batch.Result) {
	w, warnings := a.removeWorktree(a.snapshot().worker)
	result.Warnings = append(result.Warnings, warnings...)
	if w.Commits == 0 {
		return
	}
	commit, err := a.repo.push(held, w.Branch, a.Branch())
	if err != nil {
		kept := fmt.Sprintf("its work is not pushed, and stays on %s, as the branch %s of %s: %v", a.Name, w.Branch, w.GitDir, err)
		a.logf("%s", kept)
		if result.Status == model.StatusCompleted {
			result.Outcome = failure(kept).Outcome
		} else {
			result.Warnings = append(result.Warnings, kept)
		}
		return
	}
	result.Branch, result.Commit, result.Diffstat = a.Branch(), commit, w.Diffstat
	a.repo.deleteBranch(w)
}

// discardWork clears up after an attempt that another will replace. Work that was finished is kept.
func (a *attempt) discardWork() {
	worker := a.snapshot().worker
	switch w, _ := a.removeWorktree(worker); {
	case w.Commits == 0:
	case worker.Status == model.StatusCompleted:
		a.logf("its work stays as the branch %s of %s", w.Branch, w.GitDir)
	default:
		a.repo.deleteBranch(w)
	}
}

// removeWorktree has the daemon commit what is left in the worker's worktree, if it has one, and remove its folder.
func (m *machine) removeWorktree(worker model.Run) (_ model.Worktree, warnings []string) {
	if worker.Worktree == nil {
		return model.Worktree{}, nil
	}
	if worker.Worktree.Removed {
		return *worker.Worktree, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), daemonTimeout)
	defer cancel()
	var removed model.RemovedWorktree
	err := m.withDaemon(ctx, func() (err error) {
		removed, err = m.Daemon.RemoveWorktree(ctx, worker.ID, false)
		return err
	})
	if err != nil {
		return *worker.Worktree, []string{fmt.Sprintf("its worktree stays on %s: %v", m.Name, err)}
	}
	return removed.Worktree, removed.Warnings
}

func (r *repository) deleteBranch(w model.Worktree) {
	if w.Removed {
		_ = r.clone.DeleteBranch(context.Background(), w.Branch) // a branch too many costs nothing
	}
}
