package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"covey/internal/model"
	"covey/internal/text"
)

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
		return m.remove(ctx, env, w)
	}
	f, err := openFolder(ctx, env, w)
	if err != nil {
		return w, err
	}
	if hidden, err := f.hasHiddenWork(ctx); err != nil || hidden {
		return w, err
	}
	return m.remove(ctx, env, w)
}

// hasHiddenWork looks for what is in no diff: work that is only staged, that is in an ignored folder, or that no commit can hold.
func (f *folder) hasHiddenWork(ctx context.Context) (bool, error) {
	staged, err := f.git.output(ctx, "diff-index", "--cached", "--name-only", f.w.Base, "--")
	if err != nil || staged != "" {
		return true, err
	}
	stranded, err := f.stranded(ctx)
	if err != nil || len(stranded) > 0 {
		return true, err
	}
	ignored, err := f.ignoredWork(ctx, true)
	return len(ignored) > 0, err
}

// stranded returns where there is work that no commit can hold:
// in a nested repository or a submodule's folder, or in a file that git has been told not to look at.
func (f *folder) stranded(ctx context.Context) ([]string, error) {
	found, err := f.untracked(ctx)
	if err != nil {
		return nil, err
	}
	names := slices.DeleteFunc(found.repositories, func(name string) bool { return !f.repositoryHasWork(ctx, name) })
	entries, err := f.git.paths(ctx, "ls-files", "-z", "-v", "--stage")
	for _, entry := range entries {
		const watched, submodule = "H ", "H 160000 "
		_, name, _ := strings.Cut(entry, "\t")
		isUnwatched := !strings.HasPrefix(entry, watched) && !isGone(filepath.Join(f.w.Path, name)) // a sparse checkout leaves its skipped files out
		if isUnwatched || strings.HasPrefix(entry, submodule) && f.repositoryHasWork(ctx, name) {
			names = append(names, name)
		}
	}
	return names, err
}

// repositoryHasWork reports whether a repository in the worktree has anything that its remotes lack. One that cannot be read may.
func (f *folder) repositoryHasWork(ctx context.Context, name string) bool {
	dir := filepath.Join(f.w.Path, name)
	if content, _ := os.ReadDir(dir); len(content) == 0 { // one that is gone is in the diff
		return false
	}
	g := inside(f.git.env, model.Worktree{Path: dir})
	if status, err := g.output(ctx, "status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none"); err != nil || status != "" {
		return true
	}
	hasOwn, err := g.hasCommits(ctx, "--ignore-missing", "HEAD", "--branches", "refs/stash", "--not", "--remotes")
	return hasOwn || err != nil
}

// Remove commits what is left in a worktree, and deletes it. Its branch goes too, unless it has work that has not landed.
// It refuses a worktree with work that it cannot commit, unless it is forced.
func (m *Manager) Remove(ctx context.Context, env model.Env, w model.Worktree, message string, force bool) (model.Worktree, model.Removal, error) {
	removal, err := m.saveLeftovers(ctx, env, w, message)
	switch {
	case err == nil:
	case ctx.Err() != nil:
		return w, removal, err
	case force, w.HasLanded() && isGone(filepath.Join(w.Path, ".git")): // the latter is a removal that was killed
		removal.Warnings = append(removal.Warnings, "removed although "+err.Error())
	default:
		return w, removal, model.Conflict("the worktree %s is kept: %v", w.Path, err).
			WithFix(`Take what you need from it. "covey worktrees remove --force %s" deletes the rest.`, w.Branch).At("force")
	}
	w, err = m.discard(ctx, env, w)
	return w, removal, err
}

// saveLeftovers commits what it can, and names the ignored files that are left.
func (m *Manager) saveLeftovers(ctx context.Context, env model.Env, w model.Worktree, message string) (removal model.Removal, err error) {
	if isGone(w.Path) {
		return removal, nil
	}
	f, err := openFolder(ctx, env, w)
	if err != nil {
		return removal, err
	}
	if w.HasLanded() {
		changes, err := changesSince(ctx, env, w, w.Base)
		isHalfRemoved := len(changes) > 0 && !slices.ContainsFunc(changes, func(c model.FileChange) bool { return c.Change != "deleted" && !f.wasIgnored(c.Path) })
		if err != nil || isHalfRemoved {
			return removal, err
		}
	}
	before, err := f.git.commit(ctx, branchRef(w))
	if err != nil {
		return removal, err
	}
	removal.Warnings, err = m.Checkpoint(ctx, env, w, message, false)
	if err != nil {
		return removal, err
	}
	after, err := f.git.commit(ctx, branchRef(w))
	if err != nil {
		return removal, err
	}
	removal.Committed = after != before
	removal.Deleted, err = f.ignored(ctx)
	if err != nil {
		return removal, err
	}
	stranded, err := f.stranded(ctx)
	if len(stranded) > 0 {
		err = fmt.Errorf("git cannot commit the work in %s", text.Line(strings.Join(stranded, ", "), failureLength))
	}
	return removal, err
}

// wasIgnored reports whether git ignored a file when covey last looked. The .gitignore may have gone since.
func (f *folder) wasIgnored(name string) bool {
	for end := range name {
		if end == len(name)-1 || name[end] == '/' {
			_, isByproduct := f.local.Byproducts[path{name[:end+1]}]
			if isByproduct || f.local.IgnoredWork[path{name[:end+1]}] {
				return true
			}
		}
	}
	return false
}

// discard deletes a worktree with all that is not committed, even a damaged one.
func (m *Manager) discard(ctx context.Context, env model.Env, w model.Worktree) (model.Worktree, error) {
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
	return m.remove(ctx, env, w)
}

func (m *Manager) remove(ctx context.Context, env model.Env, w model.Worktree) (model.Worktree, error) {
	unlock, err := m.lock(ctx, w.GitDir)
	if err != nil {
		return w, err
	}
	defer unlock()
	if err := unregister(ctx, repository(env, w), w); err != nil {
		return w, err
	}
	if !isGone(w.Path) {
		return w, model.Conflict("%s is not a worktree of %s any more", w.Path, w.GitDir).WithFix("Delete the folder yourself.")
	}
	w.Removed = true
	tip, err := repository(env, w).commit(ctx, branchRef(w))
	if err != nil {
		return w, err
	}
	if tip == w.Base && !w.HasLanded() { // there is nothing to weigh or to measure
		w.Diffstat = model.Diffstat{}
		return w, deleteBranch(ctx, env, w)
	}
	if err := deleteSpentBranch(ctx, env, w, tip); err != nil {
		return w, err
	}
	return m.Measure(ctx, env, w)
}

// deleteSpentBranch deletes the branch of a removed worktree, unless it has work that is nowhere else.
func deleteSpentBranch(ctx context.Context, env model.Env, w model.Worktree, tip string) error {
	if tip == "" {
		return nil
	}
	// Another worktree's branch is no safe place: it goes unasked if it started from these commits.
	hasWork, err := repository(env, w).hasCommits(ctx, tip, "--not", w.Base, "--exclude="+branchPrefix+"*", "--branches")
	if err != nil {
		return err
	}
	if hasWork {
		if target, err := LandedOn(ctx, env, w); err != nil || target == "" {
			return err
		}
	}
	return deleteBranch(ctx, env, w)
}

func deleteBranch(ctx context.Context, env model.Env, w model.Worktree) error {
	return ignoreExit1(repository(env, w).run(ctx, nil, "branch", "-D", w.Branch)) // git keeps one that is checked out elsewhere
}

// unregister has git remove a worktree with all its files, if it knows of it. Pruning would also hit the user's own.
func unregister(ctx context.Context, repo git, w model.Worktree) error {
	list, err := repo.output(ctx, "worktree", "list", "--porcelain")
	lines := strings.Split(list, "\n")
	i := slices.Index(lines, "worktree "+w.Path)
	if err != nil || i < 0 {
		return err
	}
	if i+2 < len(lines) && lines[i+2] == "detached" {
		if _, err := keepCommits(ctx, repo, w, strings.TrimPrefix(lines[i+1], "HEAD ")); err != nil {
			return err
		}
	}
	return repo.run(ctx, nil, "worktree", "remove", "--force", w.Path)
}

// keepCommits gives a branch to a worktree's head, if it has commits that would be lost with it, and returns its name.
func keepCommits(ctx context.Context, repo git, w model.Worktree, head string) (branch string, err error) {
	isAlone, err := repo.hasCommits(ctx, "--ignore-missing", head, "--not", w.Base, "--branches", "--tags", "--remotes")
	if err != nil || !isAlone {
		return "", err
	}
	branch = w.Branch + "-" + model.ShortID(head)
	return branch, repo.run(ctx, nil, "branch", branch, head)
}
