package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"covey/internal/model"
	"covey/internal/sys/wakeup"
	"covey/internal/text"
)

const (
	subjectLength = 72
	maxBodySize   = 16 << 10

	// A lock of git's that outlasts so many polls is taken for that of a killed process.
	staleLockPolls, staleLockPollInterval = 20, 100 * time.Millisecond

	standInName, standInEmail = "covey", "covey@localhost"
	standInWarning            = `git does not know who you are, so the work is committed as ` + standInName + ` <` + standInEmail +
		`>: set user.name and user.email with "git config --global"`
)

// Message returns that of a commit of the work on a task.
func Message(title, task string) string {
	subject, body := text.Line(title, subjectLength), strings.TrimSpace(task)
	if first, rest, _ := strings.Cut(body, "\n"); strings.TrimSpace(first) == subject {
		body = strings.TrimSpace(rest)
	}
	if subject == "" {
		subject = "Save the work"
	}
	return strings.TrimSpace(subject + "\n\n" + text.Safe(text.Head(body, maxBodySize)))
}

// Checkpoint commits all work in a worktree on its branch, with no hook and no signature, and returns what the user should know.
// It concludes a merge, and no change is no commit.
// If others are at work in the worktree, and git is in the middle of something there, it leaves the commit to the last of them.
func (m *Manager) Checkpoint(ctx context.Context, env model.Env, w model.Worktree, message string, othersAtWork bool) (warnings []string, err error) {
	if isGone(w.Path) {
		return nil, nil
	}
	f, unlock, err := m.lockFolder(ctx, env, w)
	if err != nil {
		return nil, err
	}
	defer unlock()
	c := checkpoint{folder: f, message: message}
	isDone, err := c.make(ctx, othersAtWork)
	if f.local.Uncommitted == isDone {
		f.local.Uncommitted = !isDone
		err = errors.Join(err, f.save())
	}
	return c.warnings, err
}

// clearStaleLocks removes the locks that a killed git has left on the worktree and its branch.
func (f *folder) clearStaleLocks(ctx context.Context) error {
	locks := []string{filepath.Join(f.gitDir, "index.lock"), filepath.Join(f.gitDir, "HEAD.lock"), filepath.Join(f.w.GitDir, branchRef(f.w)+".lock")}
	for range staleLockPolls {
		locks = slices.DeleteFunc(locks, func(lock string) bool { _, err := os.Lstat(lock); return err != nil })
		if len(locks) == 0 {
			return nil
		}
		if err := wakeup.Sleep(ctx, staleLockPollInterval); err != nil {
			return err
		}
	}
	var err error
	for _, lock := range locks {
		err = errors.Join(err, os.RemoveAll(lock))
	}
	return err
}

// checkpoint is one commit in the making.
type checkpoint struct {
	*folder
	message  string
	warnings []string
}

func (c *checkpoint) warn(format string, args ...any) {
	c.warnings = append(c.warnings, fmt.Sprintf(format, args...))
}

// make reports whether all work is committed.
func (c *checkpoint) make(ctx context.Context, othersAtWork bool) (isDone bool, err error) {
	recoverFolder := c.recover
	if othersAtWork { // a heartbeat is then that of a live command, and a new file may be anybody's
		recoverFolder = c.reattach
	}
	if err := recoverFolder(ctx); err != nil {
		return false, err
	}
	head, err := c.git.output(ctx, "symbolic-ref", "--quiet", "HEAD")
	if ignoreExit1(err) != nil {
		return false, err
	}
	isAway := head != branchRef(c.w) || c.has("rebase-merge", "rebase-apply")
	if othersAtWork && (isAway || c.has("index.lock", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD")) {
		return false, nil
	}
	if !othersAtWork {
		if err := c.clearStaleLocks(ctx); err != nil {
			return false, err
		}
	}
	if c.local.SettingUp { // covey was killed meanwhile
		if err := c.markByproducts(ctx); err != nil {
			return false, err
		}
	}
	if isAway {
		err = c.commitAway(ctx)
	} else {
		err = c.commit(ctx)
	}
	if err == nil {
		err = c.markIgnoredWork(ctx)
	}
	return err == nil, err
}

// commit commits the work wherever HEAD is.
func (c *checkpoint) commit(ctx context.Context) error {
	if err := c.stage(ctx); err != nil {
		return err
	}
	staged, err := c.git.output(ctx, "diff", "--cached", "--name-only", "--no-renames", "--ignore-submodules=none")
	if err != nil || staged == "" && !c.has("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD") {
		return err
	}
	g := c.git
	for _, role := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		if g.run(ctx, nil, "var", role+"_IDENT") != nil {
			g = g.with(role+"_NAME", standInName).with(role+"_EMAIL", standInEmail)
			c.warn(standInWarning)
		}
	}
	return g.reading(c.message).run(ctx, nil, "commit", "--quiet", "--allow-empty", "--no-gpg-sign", "--cleanup=whitespace", "--file=-")
}

// stage puts the work in the index, and takes the copies out of it.
func (c *checkpoint) stage(ctx context.Context) error {
	if err := c.unstageCopies(ctx); err != nil {
		return err
	}
	if err := c.git.run(ctx, nil, "add", "--update"); err != nil {
		return err
	}
	found, err := c.untracked(ctx)
	if err != nil {
		return err
	}
	for _, nested := range found.repositories {
		c.warn("%s in the worktree of %s is a git repository of its own, and is not committed", nested, c.w.Branch)
	}
	return c.git.updateIndex(ctx, found.work, "--add", "--replace", "--remove")
}

// commitAway commits the work of a worker that has left its branch or is in a rebase, and returns the worktree to the branch.
// The branch follows the worker, unless it has work that it would lose by that. Then what the worker did elsewhere gets a branch of its own.
func (c *checkpoint) commitAway(ctx context.Context) error {
	g, w := c.git, c.w
	head, err := g.commit(ctx, "HEAD")
	if err == nil && head != "" { // the branch that it is on may be the user's
		err = g.run(ctx, nil, "update-ref", "--no-deref", "HEAD", head)
	}
	if err != nil {
		return err
	}
	if err := c.commit(ctx); err != nil {
		return err
	}
	if err := c.quitRebase(ctx); err != nil {
		return err
	}
	head, err = g.commit(ctx, "HEAD")
	if err != nil {
		return err
	}
	wouldLose, err := g.hasCommits(ctx, "--ignore-missing", branchRef(w), "--not", w.Base, head)
	if err != nil {
		return err
	}
	if !wouldLose {
		c.warn("a worker had left the branch %s, which now has its work", w.Branch)
		return g.run(ctx, nil, "checkout", "--quiet", "-B", w.Branch)
	}
	aside, err := keepCommits(ctx, g, w, head)
	if err != nil {
		return err
	}
	if aside == "" {
		c.warn("a worker had left the branch %s, and its worktree is back on it", w.Branch)
	} else {
		c.warn("a worker had left the branch %s, and what it did elsewhere is on %s", w.Branch, aside)
	}
	return g.run(ctx, nil, "checkout", "--quiet", w.Branch, "--")
}

func (c *checkpoint) quitRebase(ctx context.Context) error {
	switch {
	case c.has("rebase-apply/applying"):
		return c.git.asCovey().run(ctx, nil, "am", "--quit") // it asks for an identity, and uses none
	case c.has("rebase-merge", "rebase-apply"):
		return c.git.run(ctx, nil, "rebase", "--quit")
	}
	return nil
}
