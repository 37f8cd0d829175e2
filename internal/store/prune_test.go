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
				tx.PutSession("claude", "file", Folder{}, each)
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
		if counted := must(s.Stats(t.Context(), StatsQuery{Since: noon}, harness.ToolKinds(nil))).Tools[0].Count; total.Output != output || len(all) != runs || counted != tools {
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

func prune(t *testing.T, s *Store, before time.Time) model.PruneReport {
	return must(s.Prune(t.Context(), model.PruneRequest{Before: before}))
}

func putSession(t *testing.T, s *Store, session *harness.Session) model.Run {
	write(t, s, func(tx *Tx) { tx.PutSession("h", session.Key, Folder{}, session) })
	return must(s.Run(t.Context(), must(s.FindRun(t.Context(), session.Key)))).Run
}

func TestPruneKeepsAWorkerThatWasResumedInItsHarness(t *testing.T) {
	s := open(t)
	write(t, s, func(tx *Tx) {
		tx.PutRun(model.Run{ID: "worker", Kind: model.KindServer, Status: model.StatusCompleted, EndedAt: &noon})
		tx.BindSession("h", "session", "worker")
	})
	putSession(t, s, session("session", "", call("1", noon, 1), call("2", noon.Add(2*time.Hour), 10)))
	if got := prune(t, s, noon.Add(time.Hour)); got.Trees != 0 {
		t.Errorf("it removed %+v", got)
	}
}

func TestAForkDoesNotBringPrunedCallsBack(t *testing.T) {
	s, later := open(t), noon.Add(2*time.Hour)
	putSession(t, s, session("source", "", call("1", noon, 1)))
	prune(t, s, noon.Add(time.Hour))
	replayed := call("1", later, 1) // Codex dates it by the fork
	replayed.Copy = true
	if got := putSession(t, s, session("fork", "", replayed, call("2", later, 10))).Usage; got.Output != 10 {
		t.Errorf("the fork has used %+v", got)
	}
}

func TestWhatIsUnderWayDuringAPruneIsFinished(t *testing.T) {
	s := open(t)
	run := putSession(t, s, session("live", "", call("1", noon, 1)))
	write(t, s, func(tx *Tx) { tx.PutLiveStatus(model.Run{ID: run.ID, Status: model.StatusRunning}) })
	prune(t, s, noon.Add(time.Second))
	finished := session("live", "", call("1", noon, 100))
	finished.Steps[0].EndedAt = noon.Add(time.Minute)
	used, steps := putSession(t, s, finished).Usage, must(s.Steps(t.Context(), run.ID))
	if used.Output != 100 || !slices.ContainsFunc(steps, func(step model.Step) bool { return !step.EndedAt.IsZero() }) {
		t.Errorf("it has used %+v, and has the steps %+v", used, steps)
	}
}

func TestAPrunedTeamLeavesNothingToItsNamesake(t *testing.T) {
	s, later := open(t), noon.Add(2*time.Hour)
	addTask := func(id string, at time.Time) {
		write(t, s, func(tx *Tx) {
			tx.AddTeamFact("h", harness.TeamFact{Team: "crew", Origin: harness.FromFile, Time: at, Task: &harness.TaskChange{ID: id, Subject: id}})
		})
	}
	for lead, at := range map[string]time.Time{"old": noon, "new": later} {
		putSession(t, s, session(lead, "", call(lead, at, 1)))
		write(t, s, func(tx *Tx) {
			tx.AddTeamFact("h", harness.TeamFact{Team: "crew", Session: harness.Ref{Key: lead}, Time: at, Member: &harness.Membership{Name: "lead", IsLead: true}})
		})
		addTask(lead, at)
	}
	prune(t, s, noon.Add(time.Hour))
	addTask("newer", later)
	if got := must(collect(t.Context(), s.reader, only[string], `SELECT id FROM team_tasks ORDER BY id`)); !slices.Equal(got, []string{"new", "newer"}) {
		t.Errorf("the tasks are %q", got)
	}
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
