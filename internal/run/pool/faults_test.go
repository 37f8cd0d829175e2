package pool

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"covey/internal/store/journal"

	"covey/internal/harness"
	"covey/internal/model"
)

func TestAKilledDaemonLosesNoFollowUpAndNoEarlierResult(t *testing.T) {
	inPool(t, func(f *fixture) {
		_, workers := f.start(model.StartRequest{}, "task")
		first := f.started(1)["task"]
		first.emit(harness.Event{Result: "Heron."})
		first.end(nil)
		f.expect(workers[0], model.StatusCompleted, "")
		f.check(f.send(workers[0], "more", model.Limits{}))
		f.expect(workers[0], model.StatusRunning, "")

		f.crash()

		result, steps := f.expect(workers[0], model.StatusFailed, model.ReasonDaemonDied).Result, f.steps(workers[0])
		if result != "Heron." || !slices.ContainsFunc(steps, func(s model.Step) bool { return s.Label == "not answered: more" }) {
			f.Errorf("the result is %q, and the steps are %+v", result, steps)
		}
	})
}

func TestAWorkerThatAsksWithoutEndFails(t *testing.T) {
	inPool(t, func(f *fixture) {
		_, workers := f.start(model.StartRequest{}, "task")
		a := f.started(1)["task"]
		for n := range maxOpenAsks + 1 {
			a.emit(harness.Event{Ask: &model.Ask{ID: fmt.Sprint(n), Kind: model.AskPermission}})
		}
		f.expect(workers[0], model.StatusFailed, "asks without waiting")
	})
}

func TestAFloodOfStepsIsCutUntilTheNextCall(t *testing.T) {
	inPool(t, func(f *fixture) {
		batch, workers := f.start(model.StartRequest{}, "task")
		a := f.started(1)["task"]
		for n := range 2 * maxStepsPerCall {
			a.emit(harness.Event{Step: &model.Step{ID: fmt.Sprint(n), Kind: model.StepNote}})
		}
		a.call("call", 1)
		a.emit(harness.Event{Step: &model.Step{ID: "later", Kind: model.StepNote}})
		if steps, warnings := len(f.steps(workers[0])), f.run(batch).Warnings; steps != maxStepsPerCall+2 || len(warnings) != 1 {
			f.Errorf("there are %d steps, and the warnings %q", steps, warnings)
		}
	})
}

func TestAQueuedWorkersDirectoryIsDeleted(t *testing.T) {
	inPool(t, func(f *fixture) {
		dir := f.TempDir()
		_, workers := f.start(model.StartRequest{Dir: dir, Retries: new(2), Limits: model.Limits{MaxWorkers: 1}}, "first", "second")
		first := f.started(1)["first"]
		f.check(os.Remove(dir))
		first.end(nil)
		f.expect(workers[1], model.StatusFailed, "cannot work in "+dir)
	})
}

// refuseWrites has the store refuse new rows in a table until the function that it returns is called.
func (f *fixture) refuseWrites(table string) (accept func()) {
	execute := func(statement string) {
		db, err := sql.Open("sqlite", filepath.Join(f.dir, "db"))
		f.check(err)
		defer db.Close()
		_, err = db.Exec(statement)
		f.check(err)
	}
	execute(`CREATE TRIGGER refuse BEFORE INSERT ON ` + table + ` BEGIN SELECT RAISE(FAIL, 'no room'); END`)
	return func() { execute(`DROP TRIGGER refuse`) }
}

func TestACancelThatCannotBeStoredSaysThatItTookEffect(t *testing.T) {
	inPool(t, func(f *fixture) {
		_, workers := f.start(model.StartRequest{}, "task")
		f.expect(workers[0], model.StatusRunning, "")
		accept := f.refuseWrites("runs")

		err := f.pool.Cancel(f.Context(), workers[0], "unwanted")
		if err == nil || !strings.Contains(model.AsError(err).Fix, "has taken effect") {
			f.Errorf("got %v", err)
		}
		accept()
		time.Sleep(journal.RetryInterval)
		f.expect(workers[0], model.StatusCancelled, "unwanted")
	})
}

func TestAChangeThatTheStoreRefusesHoldsUpNoOther(t *testing.T) {
	inPool(t, func(f *fixture) {
		f.refuseWrites("audit")
		batch, _ := f.start(model.StartRequest{}, "task")
		a := f.started(1)["task"]
		a.call("1", 10)
		a.end(nil)
		time.Sleep(time.Second)
		if used := f.expect(batch, model.StatusCompleted, "").TreeUsage; used.Input != 10 {
			f.Errorf("the store has %+v", used)
		}
	})
}

func TestAChangeThatTheStoreRefusesFailsNoOtherTree(t *testing.T) {
	inPool(t, func(f *fixture) {
		_, workers := f.start(model.StartRequest{}, "task")
		f.started(1)["task"].end(nil)
		f.expect(workers[0], model.StatusCompleted, "")
		accept := f.refuseWrites("audit")
		defer accept()
		f.start(model.StartRequest{}, "other")

		if run, _, err := f.pool.Await(f.Context(), workers[0]); err != nil || run.Status != model.StatusCompleted {
			f.Errorf("the worker is %s (%v)", run.Outcome(), err)
		}
	})
}

func TestASessionIsStoredAsItsWorkersBeforeItIsPrompted(t *testing.T) {
	inPool(t, func(f *fixture) {
		f.start(model.StartRequest{}, "hang")
		f.started(1)["hang"].emit(harness.Event{Reserved: "new"})
		if isWorkers, err := f.store.BelongsToWorker(f.Context(), "fake", "new"); err != nil || !isWorkers {
			f.Errorf("a kill would now leave the session to a watched run (%v)", err)
		}
	})
}
