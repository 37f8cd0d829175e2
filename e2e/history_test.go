package e2e

import (
	"database/sql"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	_ "modernc.org/sqlite" // the driver

	"covey/e2e/rig/rigtest"
	"covey/internal/model"
)

func TestHistory(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t)
	m.InstallCovey()
	projects := m.ClaudeProjects()
	copyFixture(t, "claude/testdata/subagents", filepath.Join(projects, "a"))
	copyFixture(t, "claude/testdata/fork", filepath.Join(projects, "b"))
	m.WriteFile(filepath.Join(projects, "c/late.jsonl"), `{"type":"user","sessionId":"late","uuid":"1","timestamp":"2020-03-01T23:00:00Z","message":{"content":"=1+1"}}
{damaged
{"type":"assistant","sessionId":"late","uuid":"2","timestamp":"2020-03-01T23:30:00Z","message":{"id":"m","model":"novel","stop_reason":"end_turn","usage":{"output_tokens":1000000}}}
`)

	// What the model served to the two fixtures, less a compaction that no transcript records.
	served := model.Tokens{Input: 1369 + 746, Output: 785 + 440, CacheRead: 15010 + 8340, CacheWrite: 2867 + 1578}
	expectServed := func() {
		t.Helper()
		if total := query[model.UsageReport](t, m, "usage", "--since", "2021-01-01").Total; total.Tokens != served || total.Calls != 19+11 {
			t.Errorf("covey counts %+v, want %+v in 30 calls", total, served)
		}
	}
	expectServed()
	levels := query[[]model.Run](t, m, "ps", "--all", "--harness", "claude", "--title", "level")
	if len(levels) != 3 || levels[2].ParentID != levels[1].ID || levels[0].TreeUsage.Calls != 6 {
		t.Fatalf("the nested subagents are %+v", levels)
	}
	expect(t, m.Covey("show", levels[1].ID), 0, "Level 1 › ", "Agent Level 3", "Sub-tasks")
	expect(t, m.Covey("doctor"), 0, "damaged line", "late.jsonl:2", "none for novel", "totals are a lower bound")

	late := func(zone string) []string {
		result := m.Run("env", "TZ="+zone, "covey", "usage", "--by", "run", "--since", "2020-03-02", "--until", "2020-03-02", "--csv")
		expect(t, result, 0)
		return strings.Split(strings.TrimSpace(result.Stdout), "\n")[1:]
	}
	if rows := slices.Concat(late("UTC"), late("Asia/Tokyo")); len(rows) != 1 || !strings.HasSuffix(rows[0], ",1,0,1,0,'=1+1,0,0,true") {
		t.Errorf("want one unpriced row, on Tokyo's day, and got %q", rows)
	}
	expect(t, m.Covey("usage", "--since", "1d", "--until", "2d"), 2, "--since is not before --until")

	m.WriteFile(m.SettingsFile(), `{"prices": {"novel": {"input": 1, "output": 7}}}`)
	expect(t, m.Covey("usage", "--until", "2021-01-01"), 0, "$7.00+", "damaged entries in 1 source", "covey doctor")

	if err := os.RemoveAll(projects); err != nil {
		t.Fatal(err)
	}
	expect(t, m.Covey("daemon", "stop"), 0)
	expectServed()
	expect(t, m.Covey("show", "--full", "late"), 0, "=1+1", "these are previews")
}

const openCodeDatabase = ".local/share/opencode/opencode.db"

func createDatabase(t *testing.T, m *rigtest.Machine, path, statements string) {
	t.Helper()
	m.WriteFile(path, "")
	db, err := sql.Open("sqlite", path)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if _, err := db.Exec(statements); err != nil {
		t.Fatal(err)
	}
}

func TestAnEarlierReleasesMiscountIsCorrected(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t)
	m.InstallCovey()
	read := func(path string) string {
		return strings.ReplaceAll(contentOf(t, path), "/home/dev/.local", m.Home+"/.local")
	}
	createDatabase(t, m, m.State().Store(), read("../internal/store/migrations/001_initial.sql")+read("testdata/old-reasoning-store.sql"))
	createDatabase(t, m, filepath.Join(m.Home, openCodeDatabase), read("testdata/old-reasoning.sql"))

	want := model.Usage{Tokens: model.Tokens{Input: 1000, Output: 900, CacheRead: 500}, Calls: 1, CostUSD: model.Dollars(0.02)}
	for range 2 {
		total, runs := query[model.UsageReport](t, m, "usage").Total, query[[]model.Run](t, m, "ps", "--all")
		if total != want || len(runs) != 1 || runs[0].Usage != want {
			t.Errorf("want one run with %+v, got %+v and %+v", want, total, runs)
		}
		expect(t, m.Covey("daemon", "stop"), 0)
	}
}

func TestHistoryInAnUnknownLayout(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t)
	m.InstallCovey()
	path := filepath.Join(m.Home, openCodeDatabase)
	createDatabase(t, m, path, `CREATE TABLE session_entry (id text, session_id text, data text);
		INSERT INTO session_entry VALUES ('m', 's', '{"tokens":{"input":800}}')`)

	expect(t, m.Covey("doctor"), 1, "✗ history", "unknown layout", "session_entry", "opencode.db", "Update covey")
	expect(t, m.Covey("usage"), 0, "lower bound", "covey doctor")
	expect(t, m.Covey("usage", "--csv"), 0, "lower bound", "covey doctor")
	want := []model.Unread{{Harness: "opencode", Loss: model.LossUnknownLayout, Sources: 1}}
	if report := query[model.UsageReport](t, m, "usage", "--since", "today"); !report.LowerBound || !slices.Equal(report.Unread, want) {
		t.Errorf("the report is not marked: %+v", report)
	}

	expect(t, m.Covey("daemon", "stop"), 0)
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	expect(t, m.Covey("doctor"), 0)
	if report := query[model.UsageReport](t, m, "usage"); report.LowerBound {
		t.Errorf("the mark outlives the database: %+v", report)
	}
}
