package historytest

import (
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"covey/internal/harness"
	"covey/internal/model"
)

// Files are the contents of files, by their paths below a home folder.
type Files map[string][]byte

// Load returns the files in dir, as if dir were at a path below the home folder, such as ".codex".
func Load(t testing.TB, dir, at string) Files {
	t.Helper()
	files, tree := Files{}, os.DirFS(dir)
	must(t, fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[filepath.Join(at, path)], err = fs.ReadFile(tree, path)
		}
		return err
	}))
	return files
}

// Home is a home folder whose history is being followed.
type Home struct {
	Dir string

	t         testing.TB
	historian harness.Historian
	chunks    map[string][]harness.Chunk
}

// NewHome makes a temporary home folder that holds some files.
func NewHome(t testing.TB, historian harness.Historian, files Files) *Home {
	t.Helper()
	home := &Home{Dir: t.TempDir(), t: t, historian: historian, chunks: map[string][]harness.Chunk{}}
	for path, content := range files {
		home.Append(path, content)
	}
	return home
}

// Path returns the full path of a file in the home folder.
func (h *Home) Path(path string) string { return filepath.Join(h.Dir, path) }

// Append adds to a file, which it makes if need be.
func (h *Home) Append(path string, content []byte) {
	h.t.Helper()
	must(h.t, os.MkdirAll(filepath.Dir(h.Path(path)), 0o700))
	file, err := os.OpenFile(h.Path(path), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	must(h.t, err)
	defer file.Close()
	_, err = file.Write(content)
	must(h.t, err)
}

// Read reads every source from where it last stopped, and sums up all that it has ever read.
func (h *Home) Read() Summary {
	h.t.Helper()
	h.follow()
	return Summarize(h.chunks)
}

// follow reads what is new, and returns how many chunks it came in.
func (h *Home) follow() (count int) {
	h.t.Helper()
	for _, source := range h.sources() {
		var position []byte
		if before := h.chunks[source]; len(before) > 0 {
			position = before[len(before)-1].Position
		}
		must(h.t, h.historian.Read(h.t.Context(), h.Path(source), position, func(chunk harness.Chunk) error {
			h.chunks[source] = append(h.chunks[source], chunk)
			count++
			return nil
		}))
	}
	return count
}

// sources returns the sources that exist, by their paths below the home folder.
func (h *Home) sources() []string {
	found := map[string]bool{}
	for _, folder := range h.historian.HistoryFolders(model.Env{"HOME=" + h.Dir}) {
		must(h.t, filepath.WalkDir(folder.Path, func(path string, entry fs.DirEntry, err error) error {
			switch {
			case os.IsNotExist(err):
				return nil
			case err != nil:
				return err
			case !entry.IsDir():
				source := folder.SourceOf(path)
				if _, err := os.Stat(source); err == nil {
					found[source[len(h.Dir)+1:]] = true
				}
			case path != folder.Path && !folder.Enter(path):
				return fs.SkipDir
			}
			return nil
		}))
	}
	return slices.Sorted(maps.Keys(found))
}

// Read sums up the history in some files.
func Read(t testing.TB, historian harness.Historian, files Files) Summary {
	t.Helper()
	return NewHome(t, historian, files).Read()
}

// CheckSplits checks that files give the same summary however their bytes are
// split into appends, and in whatever order the files grow.
func CheckSplits(t testing.TB, historian harness.Historian, files Files) {
	t.Helper()
	want := Read(t, historian, files)
	if len(want.Sessions) == 0 {
		t.Fatal("the files hold no session, so splitting them proves nothing")
	}
	for seed := range uint64(8) {
		checkSplit(t, historian, files, want, seed, 2+4*int(seed))
	}
}

// checkSplit appends each file in about so many pieces, and reads after each one.
func checkSplit(t testing.TB, historian harness.Historian, files Files, want Summary, seed uint64, pieces int) {
	t.Helper()
	random, home, left := rand.New(rand.NewPCG(seed, 0)), NewHome(t, historian, nil), maps.Clone(files)
	for len(left) > 0 {
		path := slices.Sorted(maps.Keys(left))[random.IntN(len(left))]
		rest := left[path]
		n := min(len(rest), 1+random.IntN(1+2*len(files[path])/pieces))
		if end := slices.Index(rest[n:], '\n'); end >= 0 && random.IntN(3) == 0 {
			n += end + random.IntN(2) // just before or just after a line end
		}
		home.Append(path, rest[:n])
		left[path] = rest[n:]
		if n == len(rest) {
			delete(left, path)
		}
		home.follow()
	}
	if diff := cmp.Diff(want, home.Read()); diff != "" {
		t.Fatalf("seed %d: read in pieces, the history differs (-whole +pieces):\n%s", seed, diff)
	}
	if count := home.follow(); count > 0 {
		t.Fatalf("seed %d: %d chunks came although nothing was new", seed, count)
	}
}

// Fuzz gives a historian any bytes as the file at a path below the home folder.
// It must not fail, and what it reports must be fit to store.
func Fuzz(f *testing.F, historian harness.Historian, path string, seeds ...[]byte) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		home := NewHome(t, historian, Files{path: content})
		for key, session := range home.Read().Sessions {
			checkSession(t, session)
			_, err := historian.Texts(t.Context(), home.Path(path), key, func(string) bool { return true })
			must(t, err)
		}
	})
}

func checkSession(t testing.TB, session harness.Session) {
	t.Helper()
	if session.Key == "" || session.Parent.Key == session.Key {
		t.Errorf("session %q has the parent %q", session.Key, session.Parent.Key)
	}
	for _, call := range session.Calls {
		if call.ID == "" || min(call.Input, call.Output, call.CacheRead, call.CacheWrite, call.Total()) < 0 {
			t.Errorf("a call has no id or a negative count: %+v", call)
		}
	}
	for _, step := range session.Steps {
		if step.ID == "" {
			t.Errorf("a step has no id: %+v", step)
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
