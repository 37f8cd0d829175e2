package worktree

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"unicode/utf8"

	"covey/internal/model"
)

// checkpoint commits a worktree's work, and returns the warnings.
func (f *fixture) checkpoint(w model.Worktree) string {
	f.Helper()
	warnings, err := f.manager.Checkpoint(f.Context(), f.env, w, "Do the task", false)
	f.check(err)
	return strings.Join(warnings, "\n")
}

// committed returns the files that a worktree's branch changes.
func (f *fixture) committed(w model.Worktree) string {
	f.Helper()
	return strings.Join(strings.Fields(f.sh(f.top, "git diff --name-only "+w.Base+" "+w.Branch)), " ")
}

func TestWorkIsCommittedHoweverAWorkerLeftIt(t *testing.T) {
	const diverge = "git checkout -qb other; echo theirs > notes.txt; git commit -qam theirs; git checkout -q -; echo ours > notes.txt; git commit -qam ours; "
	for _, c := range []struct{ name, script, files, warning, then string }{
		{name: "nothing", script: "touch x.log", then: "test $(git rev-list --count HEAD) = 1"},
		{name: "edits", script: "echo > notes.txt; rm link; mkdir link; touch link/in ':(odd)'", files: ":(odd) link link/in notes.txt"},
		{name: "stale locks", script: `touch new "$(git rev-parse --git-dir)/index.lock" "$(git rev-parse --git-path $(git symbolic-ref HEAD)).lock"`, files: "new"},
		{name: "detached", script: "git checkout -q --detach; touch a; git add a; git commit -qm a; touch b", files: "a b", warning: "now has its work"},
		{name: "another branch", script: "git checkout -qb mine; touch a", files: "a", warning: "now has its work", then: "git diff --quiet mine main"},
		{name: "orphan", script: "git checkout -q --orphan mine; touch a", files: "a", warning: "now has its work"},
		{name: "looking back", script: "touch a; git add a; git commit -qm a; git checkout -q HEAD~", files: "a", warning: "is back on it"},
		{name: "merge", script: diverge + "git merge other || echo both > notes.txt", files: "notes.txt", then: "git merge-base --is-ancestor other HEAD"},
		{name: "cherry-pick", script: diverge + "git cherry-pick other || true", files: "notes.txt", then: "! git rev-parse -q --verify CHERRY_PICK_HEAD"},
		{
			name: "rebase", script: diverge + "git rebase other || touch half", files: "notes.txt", warning: "elsewhere is on covey/",
			then: "grep -qx ours notes.txt; git cat-file -e $(git branch --list 'covey/*-task-*'):half; ! git rebase --abort",
		},
		{name: "am", script: diverge + "git format-patch --stdout -1 other | git am || true", files: "notes.txt", warning: "now has", then: "! git am --abort"},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t)
			w := f.add()
			f.sh(w.Path, c.script)
			if got := f.checkpoint(w); !strings.Contains(got, c.warning) || (got == "") != (c.warning == "") {
				t.Errorf("the warnings are %q", got)
			}
			f.same(f.committed(w), c.files)
			f.same(f.sh(w.Path, "git status --porcelain --branch"), "## "+w.Branch)
			f.sh(w.Path, c.then)
		})
	}
}

func TestACommitHasTheUsersIdentityAndRunsNoneOfTheirPrograms(t *testing.T) {
	for name, c := range map[string]struct {
		config, want string
		env          []string
	}{
		"settings":  {config: "[user]\nname = A\nemail = a@example.com", want: "A a@example.com A"},
		"includeIf": {config: "[includeIf \"gitdir:~/mon café/\"]\npath = ~/work", want: "W w@example.com W"},
		"variables": {env: []string{"GIT_AUTHOR_NAME=V", "GIT_COMMITTER_NAME=C", "EMAIL=v@example.com"}, want: "V v@example.com C"},
		"count":     {env: []string{"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=include.path", "GIT_CONFIG_VALUE_0=~/work"}, want: "W w@example.com W"},
		"none":      {config: "[user]\nuseConfigOnly = true", want: "covey covey@localhost covey"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			w := f.add()
			f.write(f.root, ".gitconfig", c.config+"\n[commit]\ngpgSign = true\n[gpg]\nprogram = false\n", "work", "[user]\nname = W\nemail = w@example.com\n")
			f.sh(f.top, "mkdir -p .git/hooks; for hook in pre-commit prepare-commit-msg; do printf '#!/bin/sh\\nexit 1' > .git/hooks/$hook; done; chmod +x .git/hooks/*")
			f.env = append(f.env, c.env...)
			f.write(w.Path, "new", "")
			f.same(strings.Contains(f.checkpoint(w), "does not know who you are"), name == "none")
			f.same(f.sh(w.Path, "git log -1 --format='%an %ae %cn'"), c.want)
		})
	}
}

func TestAMessageComesFromTheTask(t *testing.T) {
	for task, want := range map[string]string{"Fix it": "Fix it", "Fix it\n# Why\nIt\x00 fails": "Fix it\n\n# Why\nIt␀ fails", "Other words": "Fix it\n\nOther words"} {
		if got := Message("Fix it", task); got != want {
			t.Errorf("%q has the message %q, want %q", task, got, want)
		}
	}
	long := strings.Repeat("é word ", 40)
	if subject, body, _ := strings.Cut(Message(long, long), "\n\n"); utf8.RuneCountInString(subject) > 72 || body != strings.TrimSpace(long) {
		t.Errorf("a long task has the subject %q and the body %q", subject, body)
	}
}

func TestCommitsAtOnceLoseNothing(t *testing.T) {
	f := newFixture(t)
	w := f.add()
	var all sync.WaitGroup
	for i := range 4 {
		all.Go(func() {
			f.same(os.WriteFile(filepath.Join(w.Path, fmt.Sprint(i)), nil, 0o600), nil)
			_, err := f.manager.Checkpoint(t.Context(), f.env, w, "work", true)
			f.same(err, nil)
		})
	}
	all.Wait()
	f.same(f.committed(w), "0 1 2 3")

	f.sh(w.Path, `touch new "$(git rev-parse --git-dir)/index.lock"`)
	_, err := f.manager.Checkpoint(t.Context(), f.env, w, "work", true)
	f.check(err)
	f.sh(w.Path, `test -e "$(git rev-parse --git-dir)/index.lock"`) // it may be another worker's
}

func TestByproductsAreNoWorkUntilTheyChange(t *testing.T) {
	f := newFixture(t)
	w := f.add()
	f.write(w.Path, "work", "", "findings.log", "")
	f.checkpoint(w)
	f.write(w.Path, "coverage.out", "1", "cache/caf\xc3\xa9 %", "1", "test.log", "1")
	f.check(f.manager.MarkByproducts(t.Context(), f.env, w))
	f.write(w.Path, "more", "")
	w, err := f.manager.Measure(t.Context(), f.env, w)
	f.check(err)
	f.same(w.Diffstat, model.Diffstat{Files: 2, Commits: 1, Ignored: 1})
	f.checkpoint(w)
	f.same(f.committed(w), "more work")

	f.write(w.Path, "coverage.out", "22")
	f.checkpoint(w)
	f.same(f.committed(w), "coverage.out more work")
}

func TestWorkThatCouldNotBeCommittedIsNoByproduct(t *testing.T) {
	f := newFixture(t)
	w := f.add()
	f.sh(f.top, `git config filter.x.clean false; git config filter.x.required true; echo 'work filter=x' > .git/info/attributes`)
	f.write(w.Path, "work", "a day of it")
	if _, err := f.manager.Checkpoint(t.Context(), f.env, w, "work", false); err == nil {
		t.Fatal("the filter has not stopped the commit")
	}
	f.check(f.manager.MarkByproducts(t.Context(), f.env, w))
	f.sh(f.top, "rm .git/info/attributes")
	f.checkpoint(w)
	f.same(f.committed(w), "work")

	f.write(w.Path, "coverage.out", "1")
	f.check(f.manager.MarkByproducts(t.Context(), f.env, w))
	f.checkpoint(w)
	f.same(f.committed(w), "work")
}

func TestTheFileOfOneWhoJoinsACommandIsNoByproduct(t *testing.T) {
	f := newFixture(t)
	w := f.add()
	var hasJoined atomic.Bool
	f.check(f.manager.WithByproductsUnless(t.Context(), f.env, w, hasJoined.Load, func() error {
		hasJoined.Store(true)
		f.write(w.Path, "first", "")
		_, err := f.manager.Checkpoint(t.Context(), f.env, w, "work", true)
		f.write(w.Path, "second", "")
		return err
	}))
	f.checkpoint(w)
	f.same(f.committed(w), "first second")
}
