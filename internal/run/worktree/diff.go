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
	options := []string{"-z", "--raw", "--numstat"}
	if patches {
		options = append(options, "--patch")
	}
	out, err := compare(ctx, env, w, options...)
	if err != nil {
		return w, nil, err
	}
	defer out.Close()
	changes, err := readChanges(bufio.NewReaderSize(out, filePatchSize))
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
		var ignored string
		ignored, err = inside(env, w).output(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory", "--no-empty-directory")
		now.Ignored = strings.Count(ignored, "\x00")
	}
	if err != nil {
		return w, nil, err
	}
	return now, changes, nil
}

// Patch returns all the work in a worktree, as "git apply" takes it. The caller must close it.
func Patch(ctx context.Context, env model.Env, w model.Worktree) (io.ReadCloser, error) {
	return compare(ctx, env, w, "--patch", "--binary")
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

// compare has git compare the base with a worktree's files, or with its branch
// once the folder is gone. The output can be huge, so it is in a file with no name.
func compare(ctx context.Context, env model.Env, w model.Worktree, options ...string) (io.ReadCloser, error) {
	scratch, err := os.MkdirTemp("", "covey-diff-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)

	// These commands, unlike "git diff", ignore the user's taste in prefixes and colours.
	options = append(options, "--find-renames", "--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty", w.Base)
	g, args := inside(env, w), slices.Concat([]string{"diff-index"}, options)
	if isGone(w.Path) {
		var tip string
		g = repository(env, w)
		tip, err = g.commit(ctx, branchRef(w))
		args = slices.Concat([]string{"diff-tree", "-r"}, options, []string{cmp.Or(tip, w.Base)})
	} else {
		g, err = g.withUntracked(ctx, filepath.Join(scratch, "index"))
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

// withUntracked returns a git that works on a copy of the index, in which untracked files are listed too.
func (g git) withUntracked(ctx context.Context, copied string) (git, error) {
	index, err := g.output(ctx, "rev-parse", "--path-format=absolute", "--git-path", "index")
	if err == nil && !isGone(index) {
		err = copyWithTime(index, copied)
	}
	if err != nil {
		return g, err
	}
	g = g.with("GIT_INDEX_FILE", copied)
	if err := ignoreExit1(g.run(ctx, nil, "add", "--all", "--intent-to-add", "--ignore-errors")); err != nil {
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
