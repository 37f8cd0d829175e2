// Package worktree gives a run a git worktree and a branch of its own.
//
// A worktree's life is Inspect, Plan, Add and CleanUp; Add makes a removed one
// again. Only Remove discards work. Nothing here writes to another checkout of
// the repository, or runs its hooks, its fsmonitor or its diff commands. Its
// clean and smudge filters do run, since they decide what a file holds.
//
// All functions are safe for concurrent use, and find git on the PATH of env.
package worktree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"covey/internal/model"
)

// Manager makes and removes worktrees.
type Manager struct {
	// Folder is where it keeps them.
	Folder string

	// locks holds a semaphore per repository: git trips over a worktree that another git is making or removing.
	locks sync.Map
}

func (m *Manager) lockRepository(ctx context.Context, w model.Worktree) (unlock func(), err error) {
	stored, _ := m.locks.LoadOrStore(w.GitDir, make(chan struct{}, 1))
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
	}
	return os.MkdirAll(dir, 0o777) // no commit has a directory of untracked files
}

func (m *Manager) checkOut(ctx context.Context, repo git, w model.Worktree) error {
	unlock, err := m.lockRepository(ctx, w)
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

// CleanUp measures a worktree whose run has ended, and removes it and its branch
// if it is untouched. With an error, it returns what is known.
func (m *Manager) CleanUp(ctx context.Context, env model.Env, w model.Worktree) (model.Worktree, error) {
	w, err := m.Measure(ctx, env, w)
	if err != nil || w.Diffstat != (model.Diffstat{}) && !w.Removed {
		return w, err
	}
	if w.Removed {
		if tip, err := repository(env, w).commit(ctx, branchRef(w)); err != nil || tip == "" {
			return w, err // one that was never made need not wait for the lock
		}
	} else if hidden, err := hasHiddenWork(ctx, inside(env, w)); err != nil || hidden {
		return w, err
	}
	return m.remove(ctx, env, w)
}

// hasHiddenWork looks for what is in no diff: work that is only staged, in a
// nested repository or a submodule's folder, or in a file that git has been told not to look at.
func hasHiddenWork(ctx context.Context, g git) (bool, error) {
	status, err := g.output(ctx, "status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none")
	if err != nil || status != "" {
		return true, err
	}
	files, err := g.output(ctx, "ls-files", "-z", "-v", "--stage")
	return slices.ContainsFunc(strings.Split(files, "\x00"), func(entry string) bool {
		const watched, submodule = "H ", "H 160000 "
		_, name, isEntry := strings.Cut(entry, "\t")
		if strings.HasPrefix(entry, submodule) {
			content, _ := os.ReadDir(filepath.Join(g.dir, name)) // one that is gone is in the diff
			return len(content) > 0
		}
		return isEntry && !strings.HasPrefix(entry, watched) && !isGone(filepath.Join(g.dir, name)) // a sparse checkout leaves its skipped files out
	}), err
}

// Remove deletes a worktree with all that is not committed. Its branch goes
// too, unless it has commits that none of the user's own branches has.
func (m *Manager) Remove(ctx context.Context, env model.Env, w model.Worktree) (model.Worktree, error) {
	_, err := inside(env, w).output(ctx, "rev-parse", "--git-dir")
	if refusal, ok := errors.AsType[*gitError](err); ok && strings.HasPrefix(refusal.message, "not a git repository") {
		if err := os.RemoveAll(w.Path); err != nil {
			return w, err
		}
	}
	if isGone(w.GitDir) {
		w.Removed, w.Diffstat = true, model.Diffstat{}
		return w, nil
	}
	return m.remove(ctx, env, w, "--force")
}

func (m *Manager) remove(ctx context.Context, env model.Env, w model.Worktree, options ...string) (model.Worktree, error) {
	unlock, err := m.lockRepository(ctx, w)
	if err != nil {
		return w, err
	}
	defer unlock()
	repo := repository(env, w)
	if err := unregister(ctx, repo, w, options...); err != nil {
		return w, err
	}
	if !isGone(w.Path) {
		return w, model.Conflict("%s is not a worktree of %s any more", w.Path, w.GitDir).WithFix("Delete the folder yourself.")
	}
	w.Removed = true
	tip, err := repo.commit(ctx, branchRef(w))
	if err != nil {
		return w, err
	}
	if tip != "" {
		// Another worktree's branch is no safe place: it goes unasked if it started from these commits.
		hasWork, err := repo.hasCommits(ctx, tip, "--not", w.Base, "--exclude="+branchPrefix+"*", "--branches")
		if err == nil && !hasWork {
			err = ignoreExit1(repo.run(ctx, nil, "branch", "-D", w.Branch)) // git keeps one that is checked out elsewhere
		}
		if err != nil {
			return w, err
		}
	}
	return m.Measure(ctx, env, w)
}

// unregister has git remove a worktree, if it knows of it. Pruning would also hit the user's own.
func unregister(ctx context.Context, repo git, w model.Worktree, options ...string) error {
	list, err := repo.output(ctx, "worktree", "list", "--porcelain")
	lines := strings.Split(list, "\n")
	i := slices.Index(lines, "worktree "+w.Path)
	if err != nil || i < 0 {
		return err
	}
	if i+2 < len(lines) && lines[i+2] == "detached" {
		if err := keepCommits(ctx, repo, w, strings.TrimPrefix(lines[i+1], "HEAD ")); err != nil {
			return err
		}
	}
	return repo.run(ctx, nil, slices.Concat([]string{"worktree", "remove"}, options, []string{w.Path})...)
}

// keepCommits gives a branch to a worktree's head, if it has commits that would be lost with it.
func keepCommits(ctx context.Context, repo git, w model.Worktree, head string) error {
	isAlone, err := repo.hasCommits(ctx, "--ignore-missing", head, "--not", w.Base, "--branches", "--tags", "--remotes")
	if err != nil || !isAlone {
		return err
	}
	return repo.run(ctx, nil, "branch", w.Branch+"-"+model.ShortID(head), head)
}

func branchRef(w model.Worktree) string { return "refs/heads/" + w.Branch }

func isGone(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}
