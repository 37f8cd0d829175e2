// Package worktree gives a run a git worktree and a branch of its own.
//
// A worktree's life is Inspect, Plan, Add, Prepare, Checkpoint and CleanUp; Add
// makes a removed one again. Only a forced removal loses work. Only a landing writes to
// another checkout of the repository, or runs its hooks. Its fsmonitor and its
// diff commands never run. Its clean and smudge filters do, since they decide
// what a file holds.
//
// All functions are safe for concurrent use, and find git on the PATH of env.
package worktree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"sync"

	"covey/internal/model"
)

// Manager makes and removes worktrees.
type Manager struct {
	// Folder is where it keeps them.
	Folder string

	// locks holds a semaphore per repository, since git trips over a worktree that another git is making or removing,
	// and one per worktree, for its commits. Take a worktree's first.
	locks sync.Map
}

func (m *Manager) lock(ctx context.Context, folder string) (unlock func(), err error) {
	stored, _ := m.locks.LoadOrStore(folder, make(chan struct{}, 1))
	lock := stored.(chan struct{})
	select {
	case lock <- struct{}{}:
		return func() { <-lock }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// Add makes a worktree, unless it is there, and a directory in it. One whose
// folder has gone gets back what was committed to its branch.
func (m *Manager) Add(ctx context.Context, env model.Env, w model.Worktree, dir string) error {
	if isGone(w.Path) {
		if err := m.checkOut(ctx, repository(env, w), w); err != nil {
			return err
		}
	} else {
		_ = m.Recover(ctx, env, w) // the next commit reports a damaged worktree
	}
	return os.MkdirAll(dir, 0o777) // no commit has a directory of untracked files
}

func (m *Manager) checkOut(ctx context.Context, repo git, w model.Worktree) error {
	unlock, err := m.lock(ctx, w.GitDir)
	if err != nil {
		return err
	}
	defer unlock()
	if err := unregister(ctx, repo, w); err != nil {
		return err
	}
	switch tip, err := repo.commit(ctx, branchRef(w)); {
	case err != nil:
		return err
	case tip != "":
		return repo.run(ctx, nil, "worktree", "add", "--quiet", w.Path, w.Branch)
	}
	return repo.run(ctx, nil, "worktree", "add", "--quiet", "--no-track", "-b", w.Branch, w.Path, w.Base)
}

func branchRef(w model.Worktree) string { return "refs/heads/" + w.Branch }

func isGone(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}
