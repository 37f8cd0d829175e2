package store

import (
	"slices"
	"testing"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
)

func session(key, parent string, calls ...model.Call) *harness.Session {
	s := &harness.Session{Ref: harness.Ref{Key: key, ID: key}, Parent: harness.Ref{Key: parent}, CreatedAt: calls[0].Time, Calls: calls}
	for _, c := range calls {
		s.UpdatedAt, s.Steps = c.Time, append(s.Steps, model.Step{ID: "step " + c.ID, Kind: model.StepTool, Tool: "Bash", Time: c.Time})
	}
	return s
}

func TestPrunedHistoryStaysRemoved(t *testing.T) {
	s, cutoff, later := open(t), noon.Add(time.Hour), noon.Add(2*time.Hour)
	read := func(more ...*harness.Session) {
		write(t, s, func(tx *Tx) {
			for _, each := range append([]*harness.Session{
				session("old", "", call("1", noon, 1)), session("old child", "old", call("2", noon, 10)),
				session("parent", "", call("3", noon, 100)), session("late child", "parent", call("4", later, 1000)),
			}, more...) {
				tx.PutSession("claude", "file", "", each)
			}
		})
	}
	expect := func(output int64, runs, tools int) {
		t.Helper()
		var total model.Usage
		all := must(s.Runs(t.Context(), model.RunQuery{All: true}))
		for _, run := range all {
			total = total.Add(run.Usage)
		}
		if counted := must(s.Stats(t.Context(), noon)).Tools[0].Count; total.Output != output || len(all) != runs || counted != tools {
			t.Errorf("%d tokens, %d runs and %d tool calls, want %d, %d and %d", total.Output, len(all), counted, output, runs, tools)
		}
	}
	read()
	write(t, s, func(tx *Tx) {
		tx.PutRun(model.Run{ID: "has work", Status: model.StatusCompleted, EndedAt: &noon, Worktree: &model.Worktree{Path: "/w"}})
	})
	for _, dryRun := range []bool{true, false} {
		expect(1111, 7, 4)
		got := must(s.Prune(t.Context(), model.PruneRequest{Before: cutoff, DryRun: dryRun}))
		if got.Trees != 1 || got.Runs != 2 || got.Kept != 1 || got.Usage.Output != 11 {
			t.Errorf("got %+v", got)
		}
	}
	expect(1100, 5, 2)
	read()
	expect(1100, 5, 2)
	read(session("old", "", call("1", noon, 1), call("5", later, 10_000)), session("fork", "", call("2", noon, 10), call("6", later, 100_000)))
	expect(111_100, 7, 4)
}

func TestPruneKnowsEveryTableOfRuns(t *testing.T) {
	tables := must(collect(t.Context(), open(t).reader, only[string],
		`SELECT t.name FROM sqlite_schema AS t, pragma_table_info(t.name) AS c WHERE t.type = 'table' AND c.name = 'run_id'`))
	for _, table := range tables {
		if !slices.Contains(runTables, table) && table != "team_members" {
			t.Errorf("prune leaves the rows of %s behind", table)
		}
	}
}
