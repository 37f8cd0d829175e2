package ingest_test

import (
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"covey/e2e/history"
	"covey/internal/model"
)

var archives = map[string]struct {
	path   string
	create func(path string, seed uint64) (*history.Archive, error)
}{
	"opencode1": {".local/share/opencode/opencode.db", history.NewOpenCode1},
	"opencode2": {".local/share/opencode/opencode.db", history.NewOpenCode2},
	"codex":     {".codex/sessions", history.NewCodex},
}

func fillArchive(t testing.TB, name, home string, sessions int) *history.Archive {
	a, err := archives[name].create(filepath.Join(home, archives[name].path), 1)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { a.Close() })
	if err := a.Fill(sessions); err != nil {
		t.Fatal(err)
	}
	return a
}

func TestGeneratedHistoriesAddUp(t *testing.T) {
	for name := range archives {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			a := fillArchive(t, name, m.home, 12)
			for range 2 {
				got, want := m.contents().Usage, a.Truth
				if got.Total.Tokens != want.Tokens || got.Total.Calls != int64(want.Calls) || got.Subagents.Tokens != want.SubagentTokens || want.Subagents == 0 {
					t.Errorf("covey counts %+v, and the truth is %+v", got.Total, want)
				}
				m.check(a.Append("Done."))
			}
		})
	}
}

// The write that renames a session causes only a skim, which does not see it.
func TestASyncFindsWhatASkimLeavesOut(t *testing.T) {
	m := newMachine(t)
	a := fillArchive(t, "opencode2", m.home, 3)
	db, err := sql.Open("sqlite", filepath.Join(m.home, archives["opencode2"].path))
	m.check(err)
	defer db.Close()
	for n := range 10 {
		title := fmt.Sprint("Name ", n)
		_, err = db.Exec(`UPDATE session_v2 SET title = ? WHERE rowid = 1`, title)
		m.check(errors.Join(err, a.Append("Done.")))
		if !slices.ContainsFunc(slices.Collect(maps.Values(m.runs())), func(run model.Run) bool { return run.Title == title }) {
			t.Fatalf("no run has the title %q", title)
		}
	}
}
