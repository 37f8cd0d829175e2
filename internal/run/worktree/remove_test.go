package worktree

import (
	"strings"
	"testing"

	"covey/internal/model"
)

func TestRemovalCommitsWhatIsLeftAndNamesWhatGoes(t *testing.T) {
	f := newFixture(t)
	w := f.add()
	f.write(w.Path, "notes.txt", "edited", "new", "", "out/debug.log", "")
	w, removal, err := f.manager.Remove(t.Context(), f.env, w, "Do the task", false)
	f.check(err)
	f.same(w.Removed && isGone(w.Path) && removal.Committed, true)
	f.same(f.committed(w), "new notes.txt")
	f.same(strings.Join(removal.Deleted, " "), "out/")
}

func TestRemovalRefusesWorkThatNoCommitCanHold(t *testing.T) {
	for script, want := range map[string]string{
		"git init -q nested; touch nested/file":                                              "nested/",
		"git init -q nested; git -C nested commit -q --allow-empty -m a; git add nested":     "nested",
		"git update-index --assume-unchanged notes.txt; echo three >> notes.txt":             "notes.txt",
		`git clone -q "$HOME/mon café" nested; git -C nested commit -q --allow-empty -m own`: "nested/",
		`git clone -q "$HOME/mon café" nested`:                                               "",
	} {
		t.Run(script, func(t *testing.T) {
			f := newFixture(t)
			w := f.add()
			f.sh(w.Path, "touch work; "+script)
			_, _, err := f.manager.Remove(t.Context(), f.env, w, "left", false)
			if isRefused := err != nil && strings.Contains(err.Error(), "the work in "+want); isRefused != (want != "") || isGone(w.Path) == isRefused {
				t.Fatalf("the removal gave %v", err)
			}
			_, _, err = f.manager.Remove(t.Context(), f.env, w, "work", true)
			f.check(err)
			f.same(isGone(w.Path) && strings.Contains(f.committed(w), "work"), true)
		})
	}
}

func TestABranchGoesOnceItsWorkHasLanded(t *testing.T) {
	const squash = "git merge -q --squash $B; git commit -qm squash; "
	for _, c := range []struct {
		name, inCheckout, inWorktree string
		byCovey, hasLanded           bool
	}{
		{name: "not at all", inCheckout: "touch other; git add .; git commit -qm other"},
		{name: "merged", inCheckout: "git merge -q --no-ff $B; echo later > work; git commit -qam later", hasLanded: true},
		{name: "squashed", inCheckout: squash + "touch other; git add .; git commit -qm other", hasLanded: true},
		{name: "in part", inCheckout: "git checkout $B work; git commit -qm part"},
		{name: "merged, and then more", inCheckout: "git merge -q $B", inWorktree: "touch more"},
		{name: "by covey", inCheckout: squash, byCovey: true, hasLanded: true},
		{name: "by covey, and then more", inCheckout: squash, inWorktree: "touch more", byCovey: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t)
			w := f.add()
			f.write(w.Path, "work", "work\n", "notes.txt", "edited\n")
			f.checkpoint(w)
			f.sh(f.top, "B="+w.Branch+"; "+c.inCheckout)
			f.sh(w.Path, c.inWorktree)
			if c.byCovey {
				w.Base = f.sh(f.top, "git rev-parse HEAD")
				w.Landing = &model.Landing{Status: model.LandLanded, Commit: w.Base, Into: "main"}
			}
			target, err := LandedOn(t.Context(), f.env, w)
			f.check(err)
			f.same(target == "main", c.hasLanded)
			w, _, err = f.manager.Remove(t.Context(), f.env, w, "left", false)
			f.check(err)
			f.same(f.hasBranch(w), !c.hasLanded)
			if c.byCovey && c.hasLanded {
				f.same(w.Files, 2) // those of the landed commit
			}
		})
	}
}

func TestAHalfRemovedFolderIsNoNewWork(t *testing.T) {
	f := newFixture(t)
	w := f.add()
	f.write(w.Path, "work", "work\n", "debug.log", "")
	f.checkpoint(w)
	w.Base = f.sh(f.top, "git merge -q "+w.Branch+"; git rev-parse HEAD")
	w.Landing = &model.Landing{Status: model.LandLanded, Commit: w.Base, Into: "main"}
	f.sh(w.Path, "rm -r src .gitignore")
	w, _, err := f.manager.Remove(t.Context(), f.env, w, "left", false)
	f.check(err)
	f.same(w.Removed && !f.hasBranch(w), true)
}
