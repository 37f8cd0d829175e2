package opencode

import (
	"database/sql"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"covey/internal/harness"
	"covey/internal/harness/historytest"
)

const (
	databasePath = ".local/share/opencode/opencode.db"

	// The sessions of testdata. Each call has 800 tokens of input.
	sourceKey   = "ses_d3b3b954affeN5XkG02dific4V"
	subagentKey = "ses_d3b3b8dfbffeY5tGD7g603UBRv"
	oldForkKey  = "ses_d3b3b8c35ffewd8pwTZCzy6SkW"
	newForkKey  = "ses_d3b3b7438ffeIpwOw3YElaaShp"
)

// upgradedHome has a database that both versions write.
type upgradedHome struct {
	*historytest.Home
	t *testing.T
}

func newUpgradedHome(t *testing.T, dumps ...string) upgradedHome {
	h := upgradedHome{historytest.NewHome(t, New(""), historytest.Files{databasePath: nil}), t}
	h.load(dumps...)
	return h
}

func (h upgradedHome) check(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

func (h upgradedHome) exec(statements string, args ...any) {
	h.t.Helper()
	db, err := sql.Open("sqlite", h.Path(databasePath))
	h.check(err)
	defer db.Close()
	_, err = db.Exec(`PRAGMA synchronous = OFF;`+statements, args...)
	h.check(err)
}

func (h upgradedHome) load(dumps ...string) {
	for _, name := range dumps {
		dump, err := os.ReadFile(filepath.Join("testdata", name+".sql"))
		h.check(err)
		h.exec(string(dump))
	}
}

func (h upgradedHome) wantCalls(want map[string]int64) {
	h.t.Helper()
	summary, got := h.Read(), map[string]int64{}
	for key := range summary.Sessions {
		got[key] = summary.Usage(key).Calls
		if input := summary.Usage(key).Input; input != 800*got[key] {
			h.t.Errorf("%s has %d tokens of input in %d calls", key, input, got[key])
		}
	}
	if diff := cmp.Diff(want, got); diff != "" || len(summary.Skips) > 0 {
		h.t.Errorf("skipped %v; calls (-want +got):\n%s", summary.Skips, diff)
	}
}

func TestAMigrationChangesNothing(t *testing.T) {
	h := newUpgradedHome(t, "before")
	h.wantCalls(map[string]int64{sourceKey: 4, subagentKey: 1, oldForkKey: 0})
	before := h.Read()
	h.load("migration")
	if diff := cmp.Diff(before, h.Read()); diff != "" {
		t.Error(diff)
	}
}

func TestWorkAfterAMigrationCountsOnce(t *testing.T) {
	want := map[string]int64{sourceKey: 5, subagentKey: 1, oldForkKey: 1, newForkKey: 1}
	followed := newUpgradedHome(t)
	for _, dump := range []string{"before", "migration", "after"} {
		followed.load(dump)
		followed.Read()
	}
	followed.wantCalls(want)
	newUpgradedHome(t, "before", "migration", "after").wantCalls(want)

	followed.exec(`INSERT INTO message VALUES ('late', ?, 1900000000000, 1900000000000, '{"role":"assistant","finish":"stop","tokens":{"input":800}}')`, sourceKey)
	want[sourceKey]++
	followed.wantCalls(want)

	followed.exec(`UPDATE session_v2 SET version = '2.2.5' WHERE id = ?`, newForkKey)
	afresh := historytest.Read(t, New(""), historytest.Load(t, followed.Dir, ""))
	if version := afresh.Versions[databasePath]; version != "2.2.5" {
		t.Errorf("the database was written by %q, want the latest release", version)
	}

	steps := followed.Read().Sessions[sourceKey].Steps
	texts, err := New("").Texts(t.Context(), followed.Path(databasePath), sourceKey, func(string) bool { return true })
	followed.check(err)
	if len(steps) != 9 || len(texts) != 9 || texts[steps[0].ID].Input != "delegate the check" || texts[steps[7].ID].Input != "again" {
		t.Errorf("the steps are %+v, with the texts %+v", steps, texts)
	}
}

func TestAMigratedSessionCanBeRenamed(t *testing.T) {
	h := newUpgradedHome(t, "before", "migration")
	h.Read()
	h.exec(`UPDATE session_v2 SET title = 'Renamed' WHERE id = ?`, sourceKey)
	if s := h.Read().Sessions[sourceKey]; s.Title != "Renamed" || s.Turn.State != "done" {
		t.Errorf("got %q, %+v", s.Title, s.Turn)
	}
}

func TestAPositionFromBeforeVersion2GoesOn(t *testing.T) {
	h := newUpgradedHome(t, "before")
	read := func(position []byte) (chunks []harness.Chunk) {
		h.check(New("").Read(t.Context(), h.Path(databasePath), position, func(c harness.Chunk) error {
			chunks = append(chunks, c)
			return nil
		}))
		return chunks
	}
	released, err := os.ReadFile("testdata/before-position.json")
	h.check(err)
	if chunks := read(released); len(chunks) > 0 {
		t.Errorf("the database was read again: %+v", chunks)
	}
	h.load("migration", "after")
	if calls := historytest.Summarize(map[string][]harness.Chunk{"": read(released)}).Usage().Calls; calls != 3 {
		t.Errorf("%d calls are new, want 3", calls)
	}
}
