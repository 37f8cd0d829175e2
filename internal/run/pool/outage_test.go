package pool

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/run/plan"
)

func TestAQuotaSkipsRetriesAndSparesTheQueue(t *testing.T) {
	inPool(t, func(f *fixture) {
		reset := time.Now().Add(time.Hour)
		_, workers := f.start(model.StartRequest{Retries: new(3), Limits: model.Limits{MaxWorkers: 1}}, "a", "b")
		f.started(1)["a"].end(harness.QuotaFault("no more", reset))
		f.expect(workers[0], model.StatusFailed, model.ResetTime(reset))
		f.expect(workers[1], model.StatusCancelled, model.ResetTime(reset))
		f.started(1)
	})
}

func TestAQuotaTakesTheFallback(t *testing.T) {
	inPool(t, func(f *fixture) {
		f.settings.Agents = []model.Agent{{Name: "coder", Retries: 3, Fallback: "spare"}, {Name: "spare"}}
		_, workers := f.start(model.StartRequest{OnQuota: model.QuotaWait}, "a")
		f.started(1)["a"].end(harness.QuotaFault("no more", time.Now().Add(time.Hour)))
		if run := f.expect(workers[0], model.StatusRunning, ""); run.Agent != "spare" {
			f.Errorf("the agent is %s", run.Agent)
		}
	})
}

func TestAQuotaWithoutAResetIsNotWaitedFor(t *testing.T) {
	inPool(t, func(f *fixture) {
		_, workers := f.start(model.StartRequest{OnQuota: model.QuotaWait, Limits: model.Limits{MaxWorkers: 1}}, "a", "b")
		f.started(1)["a"].end(harness.QuotaFault("no credit", time.Time{}))
		f.expect(workers[0], model.StatusFailed, "no credit")
		f.expect(workers[1], model.StatusCancelled, "no credit")
	})
}

func TestWorkWaitsForTheResetAndOneWorkerProbes(t *testing.T) {
	inPool(t, func(f *fixture) {
		f.pool.SetMaxProcesses(2)
		reset := time.Now().Add(5 * time.Hour)
		batch, workers := f.start(model.StartRequest{OnQuota: model.QuotaWait, Limits: model.Limits{MaxWorkers: 2}}, "a", "b", "c")
		first := f.started(2)
		first["a"].call("1", 10)
		first["a"].end(harness.QuotaFault("no more", reset))
		first["b"].end(harness.QuotaFault("no more", reset))
		for _, id := range append(workers, batch) {
			f.expect(id, model.StatusPending, "waits until "+model.ResetTime(reset))
		}
		f.start(model.StartRequest{}, "other")
		f.started(3)["other"].end(nil)

		time.Sleep(time.Until(reset) - time.Second)
		f.started(3)
		time.Sleep(5 * time.Second)
		reset = reset.Add(time.Hour)
		f.started(4)[afterQuota].end(harness.QuotaFault("still no more", reset))
		f.expect(workers[2], model.StatusPending, model.ResetTime(reset))

		time.Sleep(time.Until(reset) + 5*time.Second)
		probe := f.started(5)[afterQuota]
		if probe.Resume != "session of "+workers[0] {
			f.Errorf("the probe resumes %q", probe.Resume)
		}
		probe.call("2", 10)
		f.started(6)["b"].end(nil)
		f.started(7)["c"].end(nil)
		probe.end(nil)
		f.expect(batch, model.StatusCompleted, "")
	})
}

func TestACancelledProbeIsReplaced(t *testing.T) {
	inPool(t, func(f *fixture) {
		batch, workers := f.start(model.StartRequest{OnQuota: model.QuotaWait, Limits: model.Limits{MaxWorkers: 1}}, "a", "b", "c")
		f.started(1)["a"].end(harness.QuotaFault("no more", time.Now().Add(time.Minute)))
		time.Sleep(time.Minute + 5*time.Second)
		f.check(f.pool.Cancel(f.Context(), workers[0], "unwanted"))
		time.Sleep(probeCheckInterval)
		f.expect(workers[1], model.StatusRunning, "")
		f.check(f.pool.Cancel(f.Context(), batch, "unwanted"))
		f.expect(workers[2], model.StatusCancelled, "unwanted")
	})
}

func TestTheQueueWaitsForAnUpgrade(t *testing.T) {
	inPool(t, func(f *fixture) {
		moved := f.TempDir()
		req := f.request(model.StartRequest{Limits: model.Limits{MaxWorkers: 1}}, "a", "hang", "c")
		req.Env = model.Env{"PATH=" + f.dir + ":" + moved}
		workers := f.startUnder(plan.NewTree(), req)
		first := f.started(1)["a"]
		f.check(os.Remove(filepath.Join(f.dir, "fake")))
		first.end(nil)
		time.Sleep(3 * time.Second)
		f.expect(workers[2], model.StatusPending, "missing or being replaced")

		program := filepath.Join(moved, "fake")
		f.check(os.WriteFile(program, []byte("half"), 0o700))
		time.Sleep(longestUpgradePause)
		f.started(2)["hang"].end(harness.Faultf(harness.CauseSetup, "exec format error"))
		f.expect(workers[1], model.StatusPending, "missing or being replaced")

		time.Sleep(longestUpgradePause)
		probe := f.started(3)["hang"]
		if probe.Program != program {
			f.Errorf("the program is %s", probe.Program)
		}
		probe.emit(harness.Event{Started: &harness.Started{SessionID: "session"}})
		probe.end(nil)
		f.started(4)["c"].end(nil)
		f.expect(workers[2], model.StatusCompleted, "")
	})
}

func TestTheWaitForAnUpgradeIsBounded(t *testing.T) {
	inPool(t, func(f *fixture) {
		_, workers := f.start(model.StartRequest{Limits: model.Limits{MaxWorkers: 1}}, "a", "b", "c")
		first := f.started(1)["a"]
		f.check(os.Remove(filepath.Join(f.dir, "fake")))
		first.end(nil)
		time.Sleep(upgradeTimeout + longestUpgradePause)
		f.expect(workers[1], model.StatusFailed, "no longer on PATH")
		f.expect(workers[2], model.StatusCancelled, "no longer on PATH")
	})
}

func TestASparedBatchIsResumedToWait(t *testing.T) {
	inPool(t, func(f *fixture) {
		fault := harness.QuotaFault("no more", time.Now().Add(time.Hour))
		batch, workers := f.start(model.StartRequest{Limits: model.Limits{MaxWorkers: 1}}, "a", "b")
		f.started(1)["a"].end(fault)
		req := model.ResumeRequest{Env: f.env(), WorkflowTerms: model.WorkflowTerms{OnQuota: model.QuotaWait}}
		f.check(req.ValidateForWorkers())
		f.check(f.pool.Resume(f.Context(), ResumeSpec{Batch: f.run(batch).Run, WorkerIDs: workers, Request: req}))
		f.started(2)["a"].end(fault)
		f.expect(workers[1], model.StatusPending, "waits until")
	})
}

func TestPromptsThatWereGivenTogetherStayTogether(t *testing.T) {
	inPool(t, func(f *fixture) {
		_, workers := f.start(model.StartRequest{OnQuota: model.QuotaWait}, "a")
		runOut := func(a *attempt) {
			a.end(harness.QuotaFault("no more", time.Now().Add(time.Minute)))
			f.expect(workers[0], model.StatusPending, "waits until")
		}
		runOut(f.started(1)["a"])
		f.check(f.send(workers[0], "more", model.Limits{}))
		time.Sleep(2 * time.Minute)
		runOut(f.started(2)["a\n\nmore"])
		time.Sleep(2 * time.Minute)

		f.started(3)
		third := f.attempts[2]
		third.call("1", 10)
		runOut(third)
		time.Sleep(2 * time.Minute)
		f.started(4)
		if fourth := f.attempts[3]; third.Prompt != "a\n\nmore" || fourth.Prompt != afterQuota {
			t.Errorf("the worker is told %q, and after a call %q", third.Prompt, fourth.Prompt)
		}
	})
}
