package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"covey/internal/model"
	"covey/internal/sys/statedir"
	"covey/internal/text"
)

const (
	branchPrefix = "covey/"
	slugLength   = 32
)

// Checkout is a directory in a repository, as the origin of worktrees.
type Checkout struct {
	// Warnings say what the checkout has and its worktrees will lack.
	Warnings []string

	folder, top, subdirectory, gitDir, head, branch string
	setup                                           *model.WorktreeSetup
}

// Inspect checks that worktrees can be made of the repository that holds dir.
func (m *Manager) Inspect(ctx context.Context, env model.Env, dir string, settings model.WorktreeSettings) (Checkout, error) {
	g := gitIn(env, dir)
	c, err := locate(ctx, g)
	if err != nil {
		return c, err
	}
	c.head, err = g.commit(ctx, "HEAD")
	if err != nil {
		return c, err
	}
	if c.head == "" {
		return c, model.Invalid("a worktree starts from a commit, and %s has none yet", c.top).WithFix("Commit something first.")
	}
	c.branch, err = g.output(ctx, "branch", "--show-current")
	if err != nil {
		return c, err
	}
	included, err := readInclude(c.top)
	if err != nil {
		return c, err
	}
	if patterns, command := slices.Concat(included, settings.Copy), strings.TrimSpace(settings.Setup); len(patterns) > 0 || command != "" {
		c.setup = &model.WorktreeSetup{Copy: patterns, Command: command, Dir: settings.Dir, Timeout: settings.Timeout}
	}

	if err := os.MkdirAll(m.Folder, 0o700); err != nil {
		return c, err
	}
	// Harnesses and git report real paths, which must match those of the runs.
	c.folder, err = filepath.EvalSymlinks(m.Folder)
	if err != nil {
		return c, err
	}
	if strings.HasPrefix(c.folder, strings.TrimSuffix(c.top, "/")+"/") {
		return c, model.Invalid("worktrees are kept in %s, which is inside the checkout %s", c.folder, c.top).
			WithFix("Set %s to a folder outside it.", statedir.Variable)
	}

	changes, err := g.output(ctx, "status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=dirty")
	if changes != "" {
		c.Warnings = append(c.Warnings, fmt.Sprintf("a worktree starts from commit %s, without the %s in %s",
			model.ShortID(c.head), text.Plural(strings.Count(changes, "\n")+1, "uncommitted change"), c.top))
	}
	return c, err
}

// locate finds the checkout and the repository that hold git's directory.
func locate(ctx context.Context, g git) (Checkout, error) {
	found, err := g.output(ctx, "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir", "--show-prefix")
	paths := strings.Split(found, "\n")
	refusal, isRefused := errors.AsType[*gitError](err)
	switch {
	case isRefused && strings.HasPrefix(refusal.message, "not a git repository (or any"):
		return Checkout{}, model.Invalid("a worktree needs a git repository, and %s is not in one", g.dir).
			WithFix("Start from a repository, or ask for no worktree, in the run or in its agent.").WithFlag("--worktree")
	case isRefused:
		return Checkout{}, model.Invalid("cannot make a worktree from %s: %v", g.dir, err).WithFix(`Start from a checkout in which "git status" works.`)
	case err != nil:
		return Checkout{}, err
	case len(paths) != 3:
		return Checkout{}, model.Invalid("cannot tell where the repository of %q is", g.dir).WithFix("Use git 2.31 or later, and a path with no line break.")
	}
	return Checkout{top: paths[0], gitDir: paths[1], subdirectory: paths[2]}, nil
}

// Plan names a run's worktree, and the directory in it that stands for the inspected one. It makes nothing.
func (c Checkout) Plan(runID, title string) (w *model.Worktree, dir string) {
	name := strings.TrimSuffix(model.ShortID(runID)+"-"+slug(title), "-")
	w = &model.Worktree{
		Path: filepath.Join(c.folder, name), Branch: branchPrefix + name, Base: c.head,
		Checkout: c.top, GitDir: c.gitDir, Target: c.branch, Setup: c.setup,
	}
	return w, filepath.Join(w.Path, c.subdirectory)
}

// slug returns a title's first words, in a form that a branch, a folder and a shell all take.
func slug(title string) string {
	unaccented := strings.Map(func(r rune) rune {
		if unicode.IsMark(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(title))
	isGap := func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }
	words := strings.Join(strings.FieldsFunc(unaccented, isGap), "-")
	if len(words) <= slugLength {
		return words
	}
	if end := strings.LastIndexByte(words[:slugLength+1], '-'); end > 0 {
		return words[:end]
	}
	return words[:slugLength]
}
