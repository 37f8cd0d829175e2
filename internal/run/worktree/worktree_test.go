package worktree

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"covey/internal/model"
)

func TestOnlyAnUntouchedWorktreeIsRemoved(t *testing.T) {
	const edit = "echo three >> notes.txt"
	type stat = model.Diffstat
	for _, c := range []struct {
		name, script string
		stat         stat
		removed      bool
	}{
		{"touched", "touch -t 200001010000 notes.txt; mkdir empty", stat{}, true},
		{"undone", edit + "; git checkout -q .", stat{}, true},
		{"sparse", "git sparse-checkout set docs", stat{}, true},
		{"edited", edit, stat{Files: 1, Insertions: 1}, false},
		{"deleted", "rm notes.txt", stat{Files: 1, Deletions: 2}, false},
		{"mode", "chmod +x notes.txt", stat{Files: 1}, false},
		{"untracked", "git config status.showUntrackedFiles no; touch new", stat{Files: 1}, false},
		{"ignored", "echo findings > report.log", stat{Ignored: 1}, false},
		{"ignored below", "mkdir out; echo findings > out/report.log", stat{Ignored: 1}, false},
		{"empty commit", "git commit -q --allow-empty -m work", stat{Commits: 1}, false},
		{"off the branch", "git checkout -q --detach; " + edit + "; git commit -qam work", stat{Files: 1, Insertions: 1, Commits: 1}, false},
		{"back at the base", edit + "; git commit -qam work; git checkout -q HEAD~", stat{Commits: 1}, false},
		{"only staged", edit + "; git add .; git show HEAD:notes.txt > notes.txt", stat{}, false},
		{"nested repository", "git init -q nested; echo work > nested/file", stat{}, false},
		{"in a submodule's folder", "echo work > vendor/file", stat{}, false},
		{"hidden from git", "git update-index --assume-unchanged notes.txt; " + edit, stat{}, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t)
			f.sh(f.top, "git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),vendor; git commit -qm submodule")
			w := f.add()
			f.sh(w.Path, c.script)
			w = f.cleanUp(w)
			f.same(w.Diffstat, c.stat)
			f.same(w.Removed, c.removed)
			f.same(f.hasBranch(w), !c.removed)
		})
	}
}

func TestThePatchRebuildsTheWorktree(t *testing.T) {
	f := newFixture(t)
	f.sh(f.top, "git config diff.noprefix true; git config color.ui always; git config diff.context 0")
	w := f.add()
	f.sh(w.Path, "echo three >> notes.txt; git commit -qam work; echo four >> notes.txt; mv src/old.txt src/new.txt; rm link; ln -s notes.txt link")
	f.write(w.Path, "big.txt", strings.Repeat("line\n", filePatchSize), "long.txt", strings.Repeat("x", filePatchSize-1)+"diff --git a b\n",
		"image.bin", "\x00\x01\xff", "é \"\t.txt", "latin \xe9\r\n\x1b[2J")
	index := f.sh(w.Path, "git rev-parse --git-path index")
	before := f.contents(index)

	w, changes, err := Diff(t.Context(), f.env, w, true)
	f.check(err)
	var got []string
	for _, c := range changes {
		lines := strings.Split(strings.TrimSpace(c.Patch), "\n")
		got = append(got, fmt.Sprintf("%s %s>%s +%d -%d binary=%t cut=%t: %s", c.Change, c.OldPath, c.Path, c.Insertions, c.Deletions, c.Binary, c.Truncated, lines[len(lines)-1]))
	}
	f.same(strings.Join(got, "\n"), `added >big.txt +131072 -0 binary=false cut=true: +line
added >image.bin +0 -0 binary=true cut=false: Binary files /dev/null and b/image.bin differ
modified >link +1 -1 binary=false cut=false: \ No newline at end of file
added >long.txt +1 -0 binary=false cut=true: @@ -0,0 +1 @@
modified >notes.txt +2 -0 binary=false cut=false: +four
renamed src/old.txt>src/new.txt +0 -0 binary=false cut=false: rename to src/new.txt
added >é "	.txt +2 -0 binary=false cut=false: \ No newline at end of file`)
	f.same(w.Diffstat, model.Diffstat{Files: 7, Insertions: filePatchSize + 6, Deletions: 1, Commits: 1})

	patch, err := Patch(t.Context(), f.env, w)
	f.check(err)
	data, err := io.ReadAll(patch)
	f.check(err)
	f.check(patch.Close())
	f.write(f.root, "patch", string(data))
	f.sh(f.top, "git apply ../patch")
	f.same(f.contents(f.top) == f.contents(w.Path), true)
	f.same(f.contents(index) == before, true)
}

func TestTheCheckoutAndItsProgramsAreLeftAlone(t *testing.T) {
	f := newFixture(t)
	f.write(f.root, "spy", "#!/bin/sh\necho \"$0 $*\" >> \"$HOME/ran\"\n")
	f.sh(f.top, `echo '* diff=spy' > .gitattributes; git add .; git commit -qm attributes
		echo stashed >> notes.txt; git stash -q; echo staged >> notes.txt; git add .; echo loose > loose.txt; touch -t 200001010000 link
		chmod +x ~/spy; mkdir -p .git/hooks
		for hook in post-checkout post-index-change reference-transaction; do ln -s ~/spy .git/hooks/$hook; done
		for key in core.fsmonitor diff.external diff.spy.textconv diff.spy.command; do git config $key ~/spy; done`)
	gitDir := filepath.Join(f.top, ".git")
	f.env = append(f.env, "GIT_DIR="+gitDir, "GIT_WORK_TREE="+f.top, "GIT_INDEX_FILE="+gitDir+"/index", "GIT_EXTERNAL_DIFF="+f.root+"/spy")
	state := func() (all string) {
		for _, path := range []string{"", ".git/index", ".git/HEAD", ".git/refs/stash", ".git/refs/heads/main", ".git/config"} {
			all += f.contents(filepath.Join(f.top, path))
		}
		return all
	}
	before := state()

	checkout, err := f.manager.Inspect(t.Context(), f.env, filepath.Join(f.top, "src"), f.settings)
	f.check(err)
	if len(checkout.Warnings) != 1 || !strings.Contains(checkout.Warnings[0], "2 uncommitted changes") {
		t.Errorf("warnings: %q", checkout.Warnings)
	}
	var all sync.WaitGroup
	for i := range 8 {
		all.Go(func() {
			w, dir := checkout.Plan(model.NewID(), "task")
			f.same(f.manager.Add(t.Context(), f.env, *w, dir), nil)
			f.same(dir, filepath.Join(w.Path, "src"))
			if i%2 == 0 {
				f.same(os.WriteFile(filepath.Join(dir, "old.txt"), nil, 0o600), nil)
			}
			_, _, err := Diff(t.Context(), f.env, *w, true)
			f.same(err, nil)
			cleaned, err := f.manager.CleanUp(t.Context(), f.env, *w)
			f.same(err, nil)
			f.same(cleaned.Removed, i%2 != 0)
			_, _, err = f.manager.Remove(t.Context(), f.env, cleaned, "left", false)
			f.same(err, nil)
		})
	}
	all.Wait()
	f.same(state(), before)
	if ran, err := os.ReadFile(filepath.Join(f.root, "ran")); err == nil {
		t.Errorf("the repository's programs ran:\n%s", ran)
	}
}

func TestABranchOutlastsItsFolderWhileItAloneHasItsCommits(t *testing.T) {
	f := newFixture(t)
	w := f.add()
	f.sh(w.Path, "echo three >> notes.txt; git commit -qam work")
	f.check(os.RemoveAll(w.Path))
	committed := model.Diffstat{Files: 1, Insertions: 1, Commits: 1}
	f.same(f.cleanUp(w).Diffstat, committed)

	f.check(f.manager.Add(t.Context(), f.env, w, w.Path))
	f.same(f.sh(w.Path, "tail -1 notes.txt"), "three")
	w, _, err := f.manager.Remove(t.Context(), f.env, w, "left", false)
	f.check(err)
	f.same(w.Removed && isGone(w.Path) && f.hasBranch(w), true)
	f.same(w.Diffstat, committed)

	f.sh(f.top, "git merge -q "+w.Branch)
	w, _, err = f.manager.Remove(t.Context(), f.env, w, "left", false)
	f.check(err)
	f.same(f.hasBranch(w), false)
}

func TestRemovalKeepsCommitsThatAreOnNoBranch(t *testing.T) {
	f := newFixture(t)
	w := f.add()
	commit := f.sh(w.Path, `git checkout -q --detach; echo three >> notes.txt; git commit -qam work; git rev-parse HEAD; rm -r "$PWD"`)
	_, _, err := f.manager.Remove(t.Context(), f.env, w, "left", false)
	f.check(err)
	f.same(f.sh(f.top, "git branch --contains "+commit), w.Branch+"-"+model.ShortID(commit))
}

func TestCommitsOutlastAWorktreeThatStartedFromThem(t *testing.T) {
	f := newFixture(t)
	parent := f.add()
	commit := f.sh(parent.Path, "echo three >> notes.txt; git commit -qam work; git rev-parse HEAD")
	checkout, err := f.manager.Inspect(t.Context(), f.env, parent.Path, f.settings)
	f.check(err)
	child, dir := checkout.Plan(model.NewID(), "task")
	f.check(f.manager.Add(t.Context(), f.env, *child, dir))
	_, _, err = f.manager.Remove(t.Context(), f.env, parent, "left", false)
	f.check(err)
	f.same(f.cleanUp(*child).Removed, true)
	f.same(f.sh(f.top, "git branch --contains "+commit), parent.Branch)
}

func TestACheckOutThatHangsHoldsUpNoCancelledWorker(t *testing.T) {
	f := newFixture(t)
	f.sh(f.top, `mkfifo ~/began ~/never; echo 'notes.txt filter=slow' > .gitattributes; git add .; git commit -qm filter
		git config filter.slow.smudge 'echo > ~/began; cat ~/never'`)
	checkout, err := f.manager.Inspect(t.Context(), f.env, f.top, f.settings)
	f.check(err)
	stuck, _ := checkout.Plan(model.NewID(), "stuck")
	next, _ := checkout.Plan(model.NewID(), "next")
	var adding sync.WaitGroup
	defer adding.Wait()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	adding.Go(func() { f.same(f.manager.Add(ctx, f.env, *stuck, stuck.Path), context.Canceled) })
	f.sh(f.root, "cat began")

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	f.same(f.manager.Add(cancelled, f.env, *next, next.Path), context.Canceled)
	f.same(f.cleanUp(*next).Removed, true)
}

func TestADamagedWorktreeIsKeptUntilItsRemovalIsForced(t *testing.T) {
	for name, lost := range map[string]string{"pointer": ".git", "repository": "$(git rev-parse --git-common-dir)", "entry": "$(git rev-parse --git-dir)"} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			w := f.add()
			f.sh(w.Path, `mv "`+lost+`" ~/lost`)
			_, err := f.manager.CleanUp(t.Context(), f.env, w)
			f.same(err != nil && !isGone(w.Path), true)
			_, _, err = f.manager.Remove(t.Context(), f.env, w, "left", false)
			f.same(err != nil && !isGone(w.Path), true)
			w, _, err = f.manager.Remove(t.Context(), f.env, w, "left", true)
			f.check(err)
			f.same(w.Removed && isGone(w.Path), true)
		})
	}
}

func TestInspectRefusesWhatCannotHaveAWorktree(t *testing.T) {
	f := newFixture(t)
	f.sh(f.root, "git init -q unborn; git init -q --bare bare; mkdir plain")
	f.env = append(f.env, "GIT_CEILING_DIRECTORIES="+f.root)
	for _, c := range []struct{ dir, folder, path, want string }{
		{dir: "plain", want: "needs a git repository"},
		{dir: "unborn", want: "has none yet"},
		{dir: "bare", want: "must be run in a work tree"},
		{dir: "mon café", path: f.root, want: "needs git"},
		{dir: "mon café", folder: "mon café", want: "inside the checkout"},
	} {
		env := f.env
		if c.path != "" {
			env = env.With("PATH", c.path)
		}
		manager := Manager{Folder: filepath.Join(f.root, c.folder, "state")}
		_, err := manager.Inspect(t.Context(), env, filepath.Join(f.root, c.dir), f.settings)
		if err == nil || model.AsError(err).Code != model.CodeInvalid || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestABranchIsNamedAfterItsTask(t *testing.T) {
	for title, want := range map[string]string{
		"Réparer l'export CSV!":                "covey/01234567-reparer-l-export-csv",
		"../@{x}.lock":                         "covey/01234567-x-lock",
		"日本語":                                  "covey/01234567",
		"Find the bugs in the billing service": "covey/01234567-find-the-bugs-in-the-billing",
		strings.Repeat("a", 40):                "covey/01234567-" + strings.Repeat("a", slugLength),
	} {
		if w, _ := (Checkout{}).Plan("0123456789abcdef", title); w.Branch != want {
			t.Errorf("%q has the branch %s, want %s", title, w.Branch, want)
		}
	}
}
