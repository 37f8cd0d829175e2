package worktree

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"covey/internal/model"
)

// prepare makes a worktree ready, and returns the warnings and the error as text.
func (f *fixture) prepare(w model.Worktree) string {
	warnings, err := f.manager.Prepare(f.Context(), f.env, w, func(model.Step) {})
	if err != nil {
		warnings = append(warnings, err.Error())
	}
	return strings.Join(warnings, "\n")
}

func TestIgnoredFilesAreCopiedAndNeverCommitted(t *testing.T) {
	f := newFixture(t)
	f.write(f.root, "outside/secret", "not the checkout's")
	f.write(f.top, ".env", "KEY=1", "local/run", "", "local/skip", "", "loose", "", "other.log", "", includeName, "# mine\n.env\nlocal/\n")
	f.sh(f.top, `printf '.env\nlocal\nout\n' >> .gitignore; git add .gitignore .worktreeinclude; git commit -qm ignore
		chmod 640 .env; chmod 755 local/run; ln -s ../outside out`)
	f.settings.Copy = []string{"out", "out/secret", "../outside/secret", "loose", "notes.txt"}
	w := f.add()
	f.same(f.prepare(w), "not copied to the worktree, which gets only files that git ignores: loose")
	f.same(f.sh(w.Path, "ls -A | xargs; cat .env; echo; readlink out; ls -ld .env local local/run | cut -c1-10"),
		".env .git .gitignore .worktreeinclude link local notes.txt out src\nKEY=1\n../outside\n-rw-r-----\ndrwx------\n-rwxr-xr-x")

	f.sh(w.Path, "echo > .gitignore; echo KEY=2 > .env; git add .env; git commit -qm leak; git add local")
	_, changes, err := Diff(t.Context(), f.env, w, false)
	f.check(err)
	f.same(len(changes), 1)
	f.checkpoint(w)
	f.same(f.committed(w), ".gitignore")
	f.same(f.sh(w.Path, "cat .env"), "KEY=2")
}

func TestTheIncludeFileReadsAsPeopleSaveIt(t *testing.T) {
	for name, content := range map[string]string{
		"BOM and CRLF":    "\ufeffa.log\r\n\r\nb.log\r\n",
		"CR":              "a.log\rb.log",
		"trailing spaces": "a.log  \nb.log ",
		"negation":        "*.log\n!c.log\n",
		"UTF-16":          "\xff\xfea\x00*\x00\r\x00\n\x00b\x00*\x00",
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.write(f.top, "a.log", "", "b.log", "", "c.log", "", includeName, content)
			w := f.add()
			f.same(f.prepare(w), "")
			f.same(f.sh(w.Path, "echo *.log"), "a.log b.log")
		})
	}
}

func TestTooMuchToCopyIsRefused(t *testing.T) {
	f := newFixture(t)
	f.write(f.top, "huge.log", "")
	f.check(os.Truncate(filepath.Join(f.top, "huge.log"), 2*maxCopiedBytes))
	f.settings.Copy = []string{"*.log"}
	if got := f.prepare(f.add()); !strings.Contains(got, "match 1.0 GiB, and the limit is 512 MiB") {
		t.Errorf("got %q", got)
	}
}

func TestSetupRunsUntilItHasSucceededInAFolder(t *testing.T) {
	f := newFixture(t)
	f.write(f.top, "env.log", "")
	f.settings = model.WorktreeSettings{Copy: []string{"env.log"}, Timeout: model.DefaultCommandTimeout, Setup: `echo ran >> ~/runs
		mkdir -p deps; touch built deps/a.log; test -e "$COVEY_CHECKOUT/ok" && test -e env.log || { seq 500; echo no network; exit 3; }`}
	w := f.add()
	if got := f.prepare(w); !strings.Contains(got, "(exit status 3): …") || !strings.Contains(got, "500 no network") {
		t.Errorf("a failure gave %q", got)
	}
	f.write(f.top, "ok", "")
	f.same(f.prepare(w)+f.prepare(w), "")
	f.same(f.sh(f.root, "xargs < runs"), "ran ran")
	f.checkpoint(w)
	f.same(f.cleanUp(w).Removed, true)

	f.check(f.manager.Add(t.Context(), f.env, w, w.Path))
	f.same(f.prepare(w), "")
	f.same(f.sh(f.root, "xargs < runs"), "ran ran ran")
	f.write(w.Path, "deps/findings.log", "the worker's")
	f.same(f.cleanUp(w).Removed, false)
}

func TestWhatAKilledSetupLeftIsNoWork(t *testing.T) {
	f := newFixture(t)
	f.settings = model.WorktreeSettings{Setup: "true"}
	w := f.add()
	killed, err := openFolder(t.Context(), f.env, w)
	f.check(err)
	killed.local.SettingUp = true
	f.check(killed.save())
	f.write(w.Path, "half", "")
	f.checkpoint(w)
	f.same(f.cleanUp(w).Removed, true)
}

func TestASetupThatChangesTrackedFilesIsWarnedOf(t *testing.T) {
	f := newFixture(t)
	f.settings = model.WorktreeSettings{Setup: "echo >> notes.txt", Timeout: model.DefaultCommandTimeout}
	f.same(f.prepare(f.add()), "worktree.setup has changed what git tracks, which counts as work: notes.txt")
}

func TestASetupRunsBesideItsSettings(t *testing.T) {
	f := newFixture(t)
	f.sh(f.top, "mkdir service && touch service/package.json && git add . && git commit -qm service")
	f.settings = model.WorktreeSettings{Setup: "test -e package.json", Dir: "service", Timeout: model.DefaultCommandTimeout}
	f.same(f.prepare(f.add()), "")
}
