package ingest

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"covey/internal/harness"
)

func TestOnlyWorkOfJustNowIsOnTheCheckoutsBranch(t *testing.T) {
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, ".git"), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, ".git", "HEAD"), []byte("ref: refs/heads/fix/it\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, test := range map[string]struct {
		session harness.Session
		want    string
	}{
		"live":                {harness.Session{Cwd: dir, UpdatedAt: time.Now()}, "fix/it"},
		"old":                 {harness.Session{Cwd: dir, UpdatedAt: time.Now().Add(-time.Hour)}, ""},
		"its folder is gone":  {harness.Session{Cwd: filepath.Join(dir, "gone"), UpdatedAt: time.Now()}, ""},
		"its transcript says": {harness.Session{Cwd: dir, UpdatedAt: time.Now(), TracksBranch: true}, ""},
	} {
		addCheckoutBranch(&test.session)
		var got string
		for _, branch := range test.session.Branches {
			got = branch.Name
		}
		if got != test.want {
			t.Errorf("%s: it is on %q", name, got)
		}
	}
}
