package worktree

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"covey/internal/model"
)

// Measure returns a worktree with its present figures. With an error, it returns the worktree as it was.
func (*Manager) Measure(ctx context.Context, env model.Env, w model.Worktree) (model.Worktree, error) {
	w, _, err := Diff(ctx, env, w, false)
	return w, err
}

// Diff is like Measure, and adds the changed files: if asked, with the start of each one's patch.
func Diff(ctx context.Context, env model.Env, w model.Worktree, patches bool) (model.Worktree, []model.FileChange, error) {
	var options []string
	if patches {
		options = append(options, "--patch")
	}
	changes, err := changesSince(ctx, env, w, w.Base, options...)
	if err != nil {
		return w, nil, err
	}
	now := w
	now.Removed, now.Diffstat = isGone(w.Path), model.Diffstat{Files: len(changes)}
	for _, change := range changes {
		now.Insertions += change.Insertions
		now.Deletions += change.Deletions
	}
	now.Commits, err = countCommits(ctx, env, now)
	if err == nil && !now.Removed {
		now.Ignored, err = countIgnored(ctx, env, w)
	}
	if err != nil {
		return w, nil, err
	}
	return now, changes, nil
}

// changesSince returns how a worktree's files differ from those of a commit.
func changesSince(ctx context.Context, env model.Env, w model.Worktree, commit string, options ...string) ([]model.FileChange, error) {
	out, err := compare(ctx, env, w, commit, append(options, "-z", "--raw", "--numstat")...)
	if err != nil {
		return nil, err
	}
	defer out.Close()
	return readChanges(bufio.NewReaderSize(out, filePatchSize))
}

func countIgnored(ctx context.Context, env model.Env, w model.Worktree) (int, error) {
	f, err := openFolder(ctx, env, w)
	if err != nil {
		return 0, err
	}
	ignored, err := f.ignoredWork(ctx, false)
	return len(ignored), err
}

// Patch returns all the work in a worktree, as "git apply" takes it. The caller must close it.
func Patch(ctx context.Context, env model.Env, w model.Worktree) (io.ReadCloser, error) {
	return compare(ctx, env, w, w.Base, "--patch", "--binary")
}

// countCommits counts those on the branch, and those that a worker has made after leaving it.
func countCommits(ctx context.Context, env model.Env, w model.Worktree) (int, error) {
	g, tips := repository(env, w), []string{branchRef(w)}
	if !w.Removed {
		g, tips = inside(env, w), append(tips, "HEAD")
	}
	count, err := g.output(ctx, slices.Concat([]string{"rev-list", "--count", "--ignore-missing", "^" + w.Base}, tips, []string{"--"})...)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(count)
}

// compare has git compare a commit with a worktree's files, or with its branch once the folder is gone.
// Once that has gone too, it shows the commit that the work has landed as, if any. The output can be huge, so it is in a file with no name.
func compare(ctx context.Context, env model.Env, w model.Worktree, commit string, options ...string) (io.ReadCloser, error) {
	scratch, err := os.MkdirTemp("", "covey-diff-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)

	// These commands, unlike "git diff", ignore the user's taste in prefixes and colours.
	options = append(options, "--find-renames", "--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty")
	var g git
	var args []string
	if isGone(w.Path) {
		var ends []string
		g = repository(env, w)
		ends, err = commitsToCompare(ctx, g, w, commit)
		args = slices.Concat([]string{"diff-tree", "-r"}, options, ends)
	} else {
		g, err = withUntracked(ctx, env, w, filepath.Join(scratch, "index"))
		args = slices.Concat([]string{"diff-index"}, options, []string{commit})
	}
	if err != nil {
		return nil, err
	}
	out, err := os.Create(filepath.Join(scratch, "diff"))
	if err != nil {
		return nil, err
	}
	err = g.run(ctx, out, append(args, "--")...)
	if err == nil {
		_, err = out.Seek(0, io.SeekStart)
	}
	if err != nil {
		return nil, errors.Join(err, out.Close())
	}
	return out, nil
}

// commitsToCompare returns the two between which the work of a removed worktree lies.
func commitsToCompare(ctx context.Context, repo git, w model.Worktree, from string) ([]string, error) {
	tip, err := repo.commit(ctx, branchRef(w))
	if tip == "" && w.HasLanded() {
		return []string{w.Landing.Commit + "^", w.Landing.Commit}, err
	}
	return []string{from, cmp.Or(tip, w.Base)}, err
}

// withUntracked returns a git that works on a copy of the index, in which untracked work is listed too.
func withUntracked(ctx context.Context, env model.Env, w model.Worktree, copied string) (g git, err error) {
	f, err := openFolder(ctx, env, w)
	if err == nil && f.has("index") {
		err = copyWithTime(filepath.Join(f.gitDir, "index"), copied)
	}
	if err != nil {
		return g, err
	}
	f.git = f.git.with("GIT_INDEX_FILE", copied)
	g = f.git
	found, err := f.untracked(ctx)
	if err != nil {
		return g, err
	}
	if len(found.work) > 0 {
		if err := ignoreExit1(g.run(ctx, nil, "add", "--all", "--intent-to-add", "--ignore-errors")); err != nil {
			return g, err
		}
		noWork := slices.Concat(found.others, found.repositories)
		for i, name := range noWork {
			noWork[i] = strings.TrimSuffix(name, "/")
		}
		if err := g.updateIndex(ctx, noWork, "--force-remove"); err != nil {
			return g, err
		}
	}
	if err := f.unstageCopies(ctx); err != nil {
		return g, err
	}
	return g, ignoreExit1(g.run(ctx, nil, "update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh"))
}

// copyWithTime keeps an index's time, by which git knows the entries that may have changed unseen.
func copyWithTime(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(to, data, 0o600), os.Chtimes(to, info.ModTime(), info.ModTime()))
}
