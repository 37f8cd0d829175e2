package history

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"covey/internal/model"
)

func TestSources(t *testing.T) {
	folders := historian.HistoryFolders(model.Env{"HOME=/home", "XDG_DATA_HOME=/data", "OPENCODE_DB=/else/my.sqlite"})
	for file, want := range map[string]string{
		"/data/opencode/opencode.db-wal":  "/data/opencode/opencode.db",
		"/data/opencode/opencode-beta.db": "/data/opencode/opencode-beta.db",
		"/data/opencode/opencode.db-shm":  "",
		"/data/opencode/auth.json":        "",
		"/else/my.sqlite-wal":             "/else/my.sqlite",
		"/else/other.db":                  "",
	} {
		var got string
		for _, folder := range folders {
			if filepath.Dir(file) == folder.Path {
				got = folder.SourceOf(file)
			}
		}
		equal(t, file, got, want)
	}
}

func TestClosedDatabaseIsLeftAlone(t *testing.T) {
	f := newFixture(t, 2, 3)
	must(t, f.db.Close())
	equal(t, "calls", f.Read().Usage().Calls, 6)
	files, _ := filepath.Glob(f.path + "*")
	equal(t, "files", files, []string{f.path})

	must(t, os.WriteFile(f.path, []byte(strings.Repeat("not a database", 100)), 0o600))
	if err := historian.Read(t.Context(), f.path, nil, nil); err == nil || !strings.Contains(err.Error(), f.path) {
		t.Errorf("a damaged file gave %v", err)
	}
	must(t, os.Remove(f.path))
	if err := historian.Read(t.Context(), f.path, nil, nil); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gave %v", err)
	}
}
