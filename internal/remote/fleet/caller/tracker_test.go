package caller

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"covey/internal/model"
	"covey/internal/remote/fleet/batch"
)

const batchID = "0123456789abcdef"

var began = time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)

func treeOf(tasks int) tree {
	t := tree{Spec: batch.Spec{
		Terms:     batch.Terms{ID: batchID, Repo: "example.com/app", Commit: "base", Dir: "api", CheckRequest: model.CheckRequest{Check: new("make test")}},
		CreatedAt: began, Origin: batch.Origin{Branch: "main"},
	}, FleetNote: model.FleetNote{Checkout: "/src/app"}}
	for i := range tasks {
		t.prompts = append(t.prompts, fmt.Sprintf("task %d", i+1))
	}
	return t
}

func announced(tasks int) *tracker {
	tr := newTracker(treeOf(tasks), newMark(), nil)
	for !tr.isAnnounced() {
		tr.announce()
	}
	return tr
}

func attempt(task, number int, machine string, tokens int64) batch.Worker {
	return batch.Worker{
		Key: batch.Key{Task: task, Attempt: number}, Machine: machine, RunID: fmt.Sprintf("run-%d-%d", task, number), StartedAt: began.Add(time.Second),
		Usage: model.Usage{Tokens: model.Tokens{Output: tokens}},
	}
}

func completed(w batch.Worker) batch.Result {
	return batch.Result{Worker: w, Outcome: model.Outcome{Status: model.StatusCompleted}, EndedAt: began.Add(time.Minute)}
}

// expectPage compares a page with a line for each of its items.
func expectPage(t *testing.T, page model.Changes, want ...string) {
	t.Helper()
	var got []string
	for _, run := range page.Runs {
		got = append(got, strings.Join(strings.Fields(fmt.Sprintln(run.Position, run.Status, run.Machine, run.Reason, run.Activity)), " "))
	}
	for _, ask := range page.Asks {
		got = append(got, "ask "+string(ask.State))
	}
	for _, entry := range page.Calls {
		got = append(got, fmt.Sprintf("%s: %d, partial %t", entry.Worker, entry.Call.Output, entry.Call.Partial))
	}
	if !slices.Equal(got, want) {
		t.Errorf("the page has\n%q, want\n%q", got, want)
	}
}

func TestABatchIsUnservedOnlyUntilAMachineTakesATask(t *testing.T) {
	unserved := treeOf(1)
	unserved.Origin.Unserved = "no machine"
	tr := newTracker(unserved, newMark(), nil)
	if got := tr.announce().Runs[0].Warnings; !slices.Equal(got, []string{"no machine"}) {
		t.Errorf("at first, the batch warns of %q", got)
	}
	taken := tr.update(batch.Progress{Live: []batch.Worker{attempt(1, 1, "a", 10)}}).Runs
	if root := taken[len(taken)-1]; root.ID != batchID || len(root.Warnings) > 0 {
		t.Errorf("once a task is taken, the batch is %+v", root)
	}
}

func TestALostAttemptIsALowerBoundBesideTheWinner(t *testing.T) {
	tr := newTracker(treeOf(2), newMark(), nil)
	expectPage(t, tr.announce(), "0 pending", "1 pending", "2 pending")

	first, second := attempt(1, 1, "a", 10), attempt(1, 2, "b", 30)
	live := batch.Progress{Live: []batch.Worker{first}}
	expectPage(t, tr.update(live), "1 running a", "0 running", "run-1-1: 10, partial true")
	expectPage(t, tr.update(live))

	tr.noteBeats([]batch.Heartbeat{{Worker: attempt(1, 1, "a", 15), Activity: "Edit"}}, live.Live)
	expectPage(t, tr.update(live), "1 running a Edit", "run-1-1: 15, partial true")

	// Its last claim is older than its last heartbeat, and the bound does not fall.
	lost := batch.Progress{Lost: []batch.Worker{first}}
	expectPage(t, tr.update(lost), "1 pending its attempt on a was lost", "0 pending")

	won := tr.end([]batch.Result{completed(second)})
	expectPage(t, won, "1 completed b", "run-1-2: 30, partial false")
	if won.Calls[0].Key == tr.entry(first, false).Key {
		t.Error("two attempts share an entry")
	}
	expectPage(t, tr.update(lost), "0 running")
}

func TestAStoppedBatchEndsAfterItsTasks(t *testing.T) {
	tr := announced(3)
	tr.end([]batch.Result{completed(attempt(2, 1, "a", 0))})
	stopped := batch.Progress{Stop: model.Outcome{Status: model.StatusFailed, Reason: "budget"}, EndedAt: began.Add(time.Hour)}
	expectPage(t, tr.update(stopped), "1 cancelled budget", "3 cancelled budget", "0 failed budget")
}

func TestABatchIsLiveUntilItsWorkflowEnds(t *testing.T) {
	tr := announced(1)
	expectPage(t, tr.end([]batch.Result{{Worker: batch.Worker{Key: batch.Key{Task: 1}}}}), "1 failed its machine has not said how it ended")
	expectPage(t, tr.update(batch.Progress{}), "0 running")
	expectPage(t, tr.update(batch.Progress{EndedAt: began}), "0 failed 1 of 1 failed")
}

func TestACursorCarriesAsksAndEndsOverARestart(t *testing.T) {
	tr := announced(3)
	tr.end([]batch.Result{completed(attempt(3, 1, "a", 0))})
	w := attempt(1, 1, "a", 0)
	raised := batch.Ask{Key: w.Key, Ask: model.Ask{ID: "theirs", RunID: w.RunID, Kind: model.AskPermission, State: model.AskOpen, Summary: "rm x"}}
	page := tr.update(batch.Progress{Live: []batch.Worker{w}, Asks: []batch.Ask{raised}})
	expectPage(t, page, "1 blocked a permission: rm x", "0 blocked 1 of 3 blocked", "ask open")
	if ask := page.Asks[0]; ask.ID == "theirs" || ask.RunID != page.Runs[0].ID {
		t.Errorf("the ask is %s of run %s", ask.ID, ask.RunID)
	}

	text, err := json.Marshal(cursor{Batches: map[string]*mark{batchID: tr.mark}, Told: map[string]time.Time{}})
	if err != nil {
		t.Fatal(err)
	}
	tr = newTracker(treeOf(3), parseCursor(string(text)).Batches[batchID], []int{3, 1})
	if !tr.isAnnounced() {
		t.Error("the tasks would be announced again")
	}
	expectPage(t, tr.end([]batch.Result{completed(w)}), "1 completed a")
	expectPage(t, tr.update(batch.Progress{EndedAt: began}), "2 cancelled", "0 cancelled 1 of 3 cancelled", "ask withdrawn")
}

func TestADamagedCursorStartsOver(t *testing.T) {
	for _, text := range []string{"", "7:12", "{}", `{"batches":{"x":null},"told":{}}`, `{"batches":{"x":{}},"told":{}}`} {
		if c := parseCursor(text); c.Batches == nil || c.Told == nil || len(c.Batches) > 0 {
			t.Errorf("%q gives %+v", text, c)
		}
	}
}

func TestALargeBatchIsToldInPagesAndThenOnlyWhereItChanges(t *testing.T) {
	tr := newTracker(treeOf(model.MaxTasks), newMark(), nil)
	ids := map[string]bool{}
	for !tr.isAnnounced() {
		page := tr.announce()
		if len(page.Runs) > pageSize+1 {
			t.Fatalf("a page has %d runs", len(page.Runs))
		}
		for _, run := range page.Runs {
			ids[run.ID] = true
			if id, task := parseID(run.ID); id != batchID || task != run.Position {
				t.Fatalf("%s is read as task %d of %s", run.ID, task, id)
			}
		}
	}
	if len(ids) != model.MaxTasks+1 {
		t.Errorf("there are %d ids", len(ids))
	}
	expectPage(t, tr.update(batch.Progress{Live: []batch.Worker{attempt(9000, 1, "a", 0), attempt(20000, 1, "a", 5)}}), "9000 running a", "0 running")
}

func TestPushedWorkHasNoPathUntilItIsFetched(t *testing.T) {
	result := completed(attempt(1, 2, "b", 0))
	result.Branch, result.Commit = "covey/fleet/01234567/1-2", "tip"
	result.Check = &model.Check{Command: "$CHECK", Status: model.CheckPassed}
	run := treeOf(1).ended(result)
	if w := run.Worktree; !w.NeedsFetch() || w.Holds(run.Cwd) || w.Base != "base" || w.Target != "main" || *w.Pushed != (model.PushedWork{Repo: "example.com/app", Commit: "tip"}) {
		t.Errorf("the worktree is %+v", w)
	}
	if run.Cwd != "/src/app/api" || run.Check.Command != "make test" || run.Check.Status != model.CheckPassed || run.Attempts != 2 || run.Worked(time.Now()) != 59*time.Second {
		t.Errorf("the run is %+v", run)
	}
}

func TestATraceSaysWhereEachTranscriptIs(t *testing.T) {
	result := completed(attempt(1, 2, "b", 0))
	result.Reply = "Done."
	var labels []string
	for _, step := range treeOf(2).trace(1, batch.Progress{Lost: []batch.Worker{attempt(1, 1, "a", 0), attempt(2, 1, "a", 0)}}, &result) {
		labels = append(labels, step.Label)
	}
	want := []string{"task 1", `attempt 1 on a was lost; "covey show run-1-1" there has its transcript`, `attempt 2 on b; "covey show run-1-2" there has its transcript`, "Done."}
	if !slices.Equal(labels, want) {
		t.Errorf("the trace is %q", labels)
	}
}
