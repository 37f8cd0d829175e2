package main

import (
	"bytes"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"covey/e2e/history"
	"covey/internal/model"
)

// makeHistory writes some sessions, and has covey read them.
func (t *trial) makeHistory(sessions int) totals {
	truth, err := history.Generate(t.machine.ClaudeProjects(), sessions, t.rand.Uint64())
	t.must(err)
	want := totals{truth.Tokens, int64(truth.Calls)}
	t.expectTotal(want)
	return want
}

func (t *trial) read(path string) []byte {
	data, err := os.ReadFile(path)
	t.must(err)
	return data
}

func (t *trial) alterStore(statement string) {
	db, err := sql.Open("sqlite", t.state.Store())
	t.must(err)
	_, err = db.ExecContext(t.ctx, statement)
	t.must(err)
	t.must(db.Close())
}

// damagedStore corrupts the store of a stopped daemon.
func damagedStore(t *trial) string {
	want := t.makeHistory(40)
	damages := []func([]byte) []byte{
		func([]byte) []byte { return nil },
		func(data []byte) []byte { return append([]byte("not a store"), data...) },
		func(data []byte) []byte { return data[:1+t.rand.IntN(len(data)*3/4)] },
		func(data []byte) []byte { clear(data[t.rand.IntN(len(data)/2):][:len(data)/4]); return data },
	}
	const rounds = 20
	for round := range rounds {
		t.stopDaemon()
		damaged := damages[round%len(damages)](t.read(t.state.Store()))
		t.must(os.WriteFile(t.state.Store(), damaged, 0o600))
		t.expectOutput("a start with a damaged store", t.covey("ps"), 0, "store was damaged")
		for _, aside := range query[model.DaemonInfo](t, "daemon", "status").Damaged {
			t.expect(bytes.Equal(t.read(aside), damaged), "%s is not what was found", aside)
			t.must(os.Remove(aside))
		}
		t.expectTotal(want)
	}
	return fmt.Sprintf("%d stores, damaged in %d ways, were set aside as they were", rounds, len(damages))
}

// otherFormats meets a store from a newer covey, and one from before the first format.
func otherFormats(t *trial) string {
	want := t.makeHistory(10)
	t.stopDaemon()
	t.alterStore(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, 1)`)
	newer := t.read(t.state.Store())
	t.expectOutput("a start with a newer store", t.covey("ps"), 2, "format 999", "Use the newer covey")
	t.expect(bytes.Equal(t.read(t.state.Store()), newer), "the newer store was changed")

	t.must(os.RemoveAll(string(t.state)))
	t.must(t.state.Create())
	t.alterStore(`CREATE TABLE goose_db_version (id INTEGER PRIMARY KEY, version_id INTEGER, is_applied INTEGER, tstamp TIMESTAMP DEFAULT CURRENT_TIMESTAMP);
		INSERT INTO goose_db_version (version_id, is_applied) VALUES (0, 1); CREATE TABLE earlier AS SELECT 'keepsake'`)
	t.expectTotal(want)
	backups, _ := filepath.Glob(t.state.Store() + ".format-0-*") // the pattern is sound
	t.expect(len(backups) == 1 && bytes.Contains(t.read(backups[0]), []byte("keepsake")), "the backups are %q", backups)
	return "a newer store was refused untouched, and an older one backed up and migrated"
}

// pruneAndKill kills the daemon as it prunes, and then has every source read again.
func pruneAndKill(t *trial) string {
	const kills = 10
	all, cutoff := t.makeHistory(80), time.Time{}
	roots := 0
	for _, run := range t.runs(model.RunQuery{All: true}) { // the latest first
		if run.ParentID == "" {
			roots++
			if roots == 40 {
				cutoff = *run.EndedAt
			}
		}
	}
	prune := []string{"prune", "--older-than", cutoff.Format(time.RFC3339)}
	toPrune := totalsOf(query[model.PruneReport](t, append(prune, "--dry-run")...).Usage)
	t.expect(toPrune.Calls > 0 && toPrune.Calls < all.Calls, "it would remove %d of %d calls", toPrune.Calls, all.Calls)
	isPruned := false
	check := func(hasReported bool) {
		left := totalsOf(query[model.UsageReport](t, "usage").Total)
		isPruned = isPruned || hasReported || left != all
		t.expect(!isPruned || left.plus(toPrune) == all, "of %+v, %+v were to go and %+v are left", all, toPrune, left)
		t.checkStore()
	}
	for range kills {
		pid, pruning := t.startDaemon().PID, t.start("covey", prune...)
		t.sleep(t.randomDuration(100 * time.Millisecond))
		t.kill(pid)
		check(t.wait(pruning).Status == 0)
	}
	t.expectOutput("pruning", t.covey(prune...), 0, "Removed")
	t.stopDaemon()
	projects := t.machine.ClaudeProjects()
	t.must(os.Rename(projects, projects+".old"))
	folders, _ := filepath.Glob(projects + ".old/*") // the pattern is sound
	for _, folder := range folders {
		t.must(os.CopyFS(filepath.Join(projects, filepath.Base(folder)+"-moved"), os.DirFS(folder)))
	}
	check(true)
	return fmt.Sprintf("%d of %d calls were removed, and stayed so through %d kills and a move of all files", toPrune.Calls, all.Calls, kills)
}
