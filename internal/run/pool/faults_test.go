package pool

import (
	"database/sql"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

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

		next, err := Open(f.Context(), f.store, nil, Worktrees{}, slog.New(slog.DiscardHandler))
		f.check(err)
		f.check(next.Close())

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
		req := model.StartRequest{Tasks: []string{"first", "second"}, Dir: dir, Env: f.env(), Retries: new(2), Limits: model.Limits{MaxWorkers: 1}}
		workers := f.startPlan(Plan{StartRequest: req, Settings: f.settings})
		first := f.started(1)["first"]
		f.check(os.Remove(dir))
		first.end(nil)
		f.expect(workers[1], model.StatusFailed, "cannot work in "+dir)
	})
}

func TestACancelThatCannotBeStoredSaysThatItTookEffect(t *testing.T) {
	inPool(t, func(f *fixture) {
		_, workers := f.start(model.StartRequest{}, "task")
		f.expect(workers[0], model.StatusRunning, "")
		db, err := sql.Open("sqlite", filepath.Join(f.dir, "db"))
		f.check(err)
		defer db.Close()
		_, err = db.Exec(`CREATE TRIGGER refuse BEFORE INSERT ON runs BEGIN SELECT RAISE(FAIL, 'no room'); END`)
		f.check(err)

		err = f.pool.Cancel(f.Context(), workers[0], "unwanted")
		if err == nil || !strings.Contains(model.AsError(err).Fix, "has taken effect") {
			f.Errorf("got %v", err)
		}
		_, err = db.Exec(`DROP TRIGGER refuse`)
		f.check(err)
		time.Sleep(journalRetry)
		f.expect(workers[0], model.StatusCancelled, "unwanted")
	})
}
