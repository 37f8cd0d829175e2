package worktree

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"covey/internal/model"
	"covey/internal/run/keeper"
)

func TestMain(m *testing.M) {
	keeper.KeepIfAsked()
	m.Run()
}

// fixture is a repository with one commit, at an awkward path.
type fixture struct {
	*testing.T
	env              model.Env
	root, top, state string
	manager          *Manager
	settings         model.WorktreeSettings
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	root, err := filepath.EvalSymlinks(t.TempDir())
	f := &fixture{T: t, root: root, top: filepath.Join(root, "mon café"), state: filepath.Join(root, "l'état ici")}
	f.check(err)
	f.manager = &Manager{Folder: f.state}
	f.env = model.Env{"PATH=" + os.Getenv("PATH"), "HOME=" + root, "GIT_CONFIG_NOSYSTEM=1"}
	f.write(root, ".gitconfig", "[user]\nname = Test\nemail = test@example.com\n")
	f.write(f.top, "notes.txt", "one\ntwo\n", "src/old.txt", "a file that moves\n", "link", "soon a link\n", ".gitignore", "*.log\n")
	f.sh(f.top, "git init -q -b main && git add . && git commit -qm first")
	return f
}

func (f *fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) same(got, want any) {
	f.Helper()
	if got != want {
		f.Errorf("got %+v, want %+v", got, want)
	}
}

// write takes names and contents in turn.
func (f *fixture) write(dir string, files ...string) {
	f.Helper()
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(dir, files[i])
		f.check(os.MkdirAll(filepath.Dir(path), 0o700))
		f.check(os.WriteFile(path, []byte(files[i+1]), 0o600))
	}
}

func (f *fixture) sh(dir, script string) string {
	f.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, Env(f.env)
	out, err := cmd.CombinedOutput()
	if err != nil {
		f.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (f *fixture) add() model.Worktree {
	f.Helper()
	checkout, err := f.manager.Inspect(f.Context(), f.env, f.top, f.settings)
	f.check(err)
	w, dir := checkout.Plan(model.NewID(), "task")
	f.check(f.manager.Add(f.Context(), f.env, *w, dir))
	return *w
}

func (f *fixture) cleanUp(w model.Worktree) model.Worktree {
	f.Helper()
	w, err := f.manager.CleanUp(f.Context(), f.env, w)
	f.check(err)
	f.same(isGone(w.Path), w.Removed)
	return w
}

func (f *fixture) hasBranch(w model.Worktree) bool {
	return f.sh(f.top, "git branch --list "+w.Branch) != ""
}

// contents returns the names and contents of the files under a path, less a .git in it.
func (f *fixture) contents(root string) string {
	f.Helper()
	var all strings.Builder
	f.check(filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err == nil && entry.Name() == ".git" && entry.IsDir():
			return fs.SkipDir
		case err != nil || entry.IsDir() || entry.Name() == ".git":
			return err
		}
		data, err := os.ReadFile(path)
		all.WriteString(strings.TrimPrefix(path, root) + " " + entry.Type().String() + "\n" + string(data))
		return err
	}))
	return all.String()
}
