package pool

import (
	"errors"
	"strconv"
	"testing"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/store"
)

var overloaded = harness.Faultf(harness.CauseTransient, "overloaded")

func TestQueueIsFirstInFirstOut(t *testing.T) {
	inPool(t, func(f *fixture) {
		batch, workers := f.start(model.StartRequest{Limits: model.Limits{MaxWorkers: 2}}, "a", "b", "c", "d", "e")
		f.check(f.pool.Cancel(f.Context(), workers[2], "not needed"))
		f.started(2)["b"].end(errors.New("broke"))
		f.started(3)["d"].end(nil)
		f.expect(batch, model.StatusRunning, "")
		f.started(4)["e"].end(nil)
		f.started(4)["a"].end(nil)
		f.expect(batch, model.StatusFailed, "1 of 5 failed, 1 of 5 cancelled")
	})
}

func TestCancellingNoRunStopsNothing(t *testing.T) {
	inPool(t, func(f *fixture) {
		batch, _ := f.start(model.StartRequest{}, "a")
		f.check(f.pool.Cancel(f.Context(), "", "a mistake"))
		f.expect(batch, model.StatusRunning, "")
	})
}

func TestMachineLimitCountsOnlyProcesses(t *testing.T) {
	inPool(t, func(f *fixture) {
		f.pool.SetMaxProcesses(1)
		f.start(model.StartRequest{}, "a")
		f.start(model.StartRequest{}, "b")
		f.start(model.StartRequest{Kind: model.KindAgent}, "shared 1", "shared 2")
		f.started(3)["a"].end(nil)
		f.started(4)["b"].end(nil)
	})
}

func TestTokenLimit(t *testing.T) {
	inPool(t, func(f *fixture) {
		_, workers := f.start(model.StartRequest{Limits: model.Limits{MaxTokens: 1000}, Retries: new(3)}, "a", "b")
		a := f.started(2)["a"]
		a.emit(harness.Event{Result: "half"})
		a.call("1", 400)
		a.call("1", 1000) // the same call, and no more than the limit
		f.expect(workers[0], model.StatusRunning, "")
		a.call("2", 1)
		if run := f.expect(workers[0], model.StatusFailed, "token limit: used 1,001 of 1,000 tokens"); run.Result != "half" {
			f.Errorf("the result is %q", run.Result)
		}
		time.Sleep(time.Minute)
		f.started(2)
		f.expect(workers[1], model.StatusRunning, "")
	})
}

func TestCostLimitCountsEstimates(t *testing.T) {
	inPool(t, func(f *fixture) {
		batch, workers := f.start(model.StartRequest{Limits: model.Limits{MaxCost: model.Dollar}}, "a")
		a := f.started(1)["a"]
		a.emit(harness.Event{Call: &model.Call{ID: "1", Model: "claude-opus-9", Tokens: model.Tokens{Output: 40_000}}})
		if run := f.expect(workers[0], model.StatusRunning, ""); len(run.Warnings) > 0 {
			f.Errorf("it warns: %q", run.Warnings)
		}
		a.emit(harness.Event{Call: &model.Call{ID: "2", Model: "claude-opus-9", Tokens: model.Tokens{Output: 20_000}}})
		f.expect(workers[0], model.StatusFailed, "spent ~$1.20 of $1.00")
		if used := f.run(batch).TreeUsage; used.CostUSD != 0 || used.EstimatedCostUSD != model.Dollars(1.2) {
			f.Errorf("the tree has used %+v", used)
		}
	})
}

func TestCostLimitGoesByTheHarnesssOwnFigure(t *testing.T) {
	inPool(t, func(f *fixture) {
		_, workers := f.start(model.StartRequest{Limits: model.Limits{MaxCost: model.Dollar}}, "a")
		a, used := f.started(1)["a"], model.Tokens{Output: 1000}
		for turn, cost := range []float64{0.7, 0.4} {
			f.expect(workers[0], model.StatusRunning, "")
			a.emit(harness.Event{Call: &model.Call{ID: strconv.Itoa(turn), Model: "claude-opus-9", Tokens: used}})
			a.emit(harness.Event{Bill: &model.Bill{Model: "claude-opus-9", Tokens: used, Cost: model.Dollars(cost)}})
		}
		run := f.expect(workers[0], model.StatusFailed, "spent $1.10 of $1.00")
		if run.Usage.CostUSD != model.Dollars(1.1) || run.Usage.UnpricedCalls > 0 {
			f.Errorf("it has used %+v", run.Usage)
		}
	})
}

func TestClockRunsOnlyWhileRunning(t *testing.T) {
	inPool(t, func(f *fixture) {
		batch, workers := f.start(model.StartRequest{Limits: model.Limits{MaxWorkers: 1, Timeout: model.Duration(time.Minute)}}, "a", "b")
		time.Sleep(40 * time.Second)
		f.started(1)["a"].emit(harness.Event{Ask: &model.Ask{ID: "1", Kind: model.AskPermission, Summary: "rm x"}})
		time.Sleep(time.Hour)
		f.expect(batch, model.StatusBlocked, "1 of 2 blocked")
		f.expect(workers[0], model.StatusBlocked, "permission: rm x")

		f.started(1)["a"].emit(harness.Event{Withdrawn: "1"})
		time.Sleep(19 * time.Second)
		f.expect(workers[0], model.StatusRunning, "")
		time.Sleep(2 * time.Second)
		f.expect(workers[0], model.StatusFailed, "time limit: ran 1m 00s of 1m")
		f.expect(workers[1], model.StatusRunning, "")
	})
}

func TestHarnessThatNeverStarts(t *testing.T) {
	inPool(t, func(f *fixture) {
		_, workers := f.start(model.StartRequest{}, "hang")
		time.Sleep(startTimeout + time.Second)
		f.expect(workers[0], model.StatusFailed, "fake did not start within 3m")
	})
}

func TestTreeCostLimit(t *testing.T) {
	inPool(t, func(f *fixture) {
		batch, workers := f.start(model.StartRequest{Limits: model.Limits{MaxWorkers: 2, MaxCost: model.Dollars(0.25)}}, "a", "b", "c")
		running := f.started(2)
		running["a"].emit(harness.Event{Call: &model.Call{ID: "0", Model: "homemade", Tokens: model.Tokens{Input: 1}}})
		running["a"].call("1", 10_000)
		running["b"].call("2", 50_000)

		const reason = "tree cost limit: spent $0.26 of $0.25"
		f.expect(workers[0], model.StatusFailed, reason)
		f.expect(workers[1], model.StatusFailed, reason)
		f.expect(workers[2], model.StatusCancelled, reason)
		if run := f.expect(batch, model.StatusFailed, reason); len(run.Warnings) != 1 {
			f.Errorf("want a warning about the unpriced model, got %q", run.Warnings)
		}

		if f.send(workers[2], "go", model.Limits{}) == nil {
			f.Fatal("a spent tree took a message")
		}
		f.check(f.send(workers[2], "go", model.Limits{MaxCost: model.Dollar}))
		f.started(3)["c\n\ngo"].end(nil)
		f.expect(batch, model.StatusFailed, "2 of 3 failed")
	})
}

func TestTreeExactlyAtItsLimitStartsNothingMore(t *testing.T) {
	inPool(t, func(f *fixture) {
		_, workers := f.start(model.StartRequest{Limits: model.Limits{MaxWorkers: 1, MaxTotalTokens: 100}}, "a", "b")
		a := f.started(1)["a"]
		a.call("1", 100)
		a.end(nil)
		f.expect(workers[0], model.StatusCompleted, "")
		f.expect(workers[1], model.StatusCancelled, "used 100 of 100 tokens")
	})
}

func TestRetriesThenFallback(t *testing.T) {
	inPool(t, func(f *fixture) {
		f.settings.Agents = []model.Agent{{Name: "coder", Retries: 1, Fallback: "spare"}, {Name: "spare", Model: "other"}}
		_, workers := f.start(model.StartRequest{}, "a")
		f.started(1)["a"].call("1", 10)
		f.started(1)["a"].end(overloaded)
		f.expect(workers[0], model.StatusPending, "retry 1 of 1")
		f.started(1)

		time.Sleep(2 * firstBackoff)
		f.started(2)["a"].call("2", 20)
		f.started(2)["a"].end(overloaded)
		last := f.started(3)["a"]
		last.call("3", 30)
		last.end(overloaded)

		run := f.expect(workers[0], model.StatusFailed, "overloaded")
		if last.Model != "other" || last.Resume != "" || run.Agent != "spare" || run.Attempts != 3 || run.Usage.Input != 60 {
			f.Errorf("the last attempt was %+v, and the run is %+v", last.Spec, run)
		}
	})
}

func TestCancelDuringBackoff(t *testing.T) {
	inPool(t, func(f *fixture) {
		batch, workers := f.start(model.StartRequest{Retries: new(5)}, "a")
		f.started(1)["a"].end(overloaded)
		f.expect(workers[0], model.StatusPending, "retry 1 of 5")
		f.check(f.pool.Cancel(f.Context(), batch, "enough"))
		time.Sleep(time.Hour)
		f.started(1)
		f.expect(workers[0], model.StatusCancelled, "enough")
	})
}

func TestBrokenSetupSparesTheQueue(t *testing.T) {
	inPool(t, func(f *fixture) {
		_, workers := f.start(model.StartRequest{Limits: model.Limits{MaxWorkers: 1}, Retries: new(2)}, "a", "b", "c", "d")
		for i, task := range []string{"a", "b", "c"} {
			f.started(i + 1)[task].end(harness.Faultf(harness.CauseSetup, "no such model"))
		}
		f.expect(workers[3], model.StatusCancelled, "not started, after 3 workers failed with: no such model")
	})
}

func TestPolicies(t *testing.T) {
	for _, c := range []struct {
		policy model.Policy
		kind   model.AskKind
		allow  bool
	}{
		{model.PolicyAllow, model.AskPermission, true},
		{model.PolicyAllow, model.AskQuestion, false},
		{model.PolicyDeny, model.AskPermission, false},
		{model.PolicyDeny, model.AskQuestion, false},
	} {
		inPool(t, func(f *fixture) {
			_, workers := f.start(model.StartRequest{Permissions: c.policy}, "a")
			a := f.started(1)["a"]
			a.emit(harness.Event{Ask: &model.Ask{ID: "7", Kind: c.kind}})
			if reply := (<-a.commands).Reply; reply.AskID != "7" || reply.Answer.Allow != c.allow || !c.allow && reply.Answer.Message == "" {
				f.Errorf("policy %s answers a %s with %+v", c.policy, c.kind, reply)
			}
			f.expect(workers[0], model.StatusRunning, "")
		})
	}
}

func TestAskEndsWithItsWorker(t *testing.T) {
	inPool(t, func(f *fixture) {
		batch, _ := f.start(model.StartRequest{}, "a")
		f.started(1)["a"].emit(harness.Event{Ask: &model.Ask{ID: "7", Kind: model.AskPermission}})
		f.expect(batch, model.StatusBlocked, "")
		ask, err := f.store.FindAsk(f.Context(), batch)
		f.check(err)
		f.check(f.pool.Cancel(f.Context(), batch, "enough"))
		if open, _ := f.store.OpenAsks(f.Context()); len(open) > 0 || f.pool.Answer(f.Context(), ask, model.Answer{Allow: true}) == nil {
			f.Errorf("the ask can still be answered; open: %v", open)
		}
	})
}

func TestMessageThatComesAsTheWorkerEndsIsNotLost(t *testing.T) {
	inPool(t, func(f *fixture) {
		batch, workers := f.start(model.StartRequest{}, "a")
		first := f.started(1)["a"]
		f.check(f.send(workers[0], "one more thing", model.Limits{}))
		first.end(nil)
		f.started(2)["one more thing"].end(nil)
		f.expect(batch, model.StatusCompleted, "")

		f.check(f.send(workers[0], "and later", model.Limits{}))
		f.expect(batch, model.StatusRunning, "")
		for prompt, a := range f.started(3) {
			if resumed := a.Resume == "session of "+workers[0]; resumed != (prompt != "a") {
				f.Errorf("%q resumes %q", prompt, a.Resume)
			}
		}
	})
}

func TestRestartFailsWhatWasLive(t *testing.T) {
	inPool(t, func(f *fixture) {
		f.check(f.pool.Close())
		worker := model.Run{ID: "w", ParentID: "b", Kind: model.KindServer, Status: model.StatusPending}
		worker.SetStatus(model.StatusRunning, "", time.Now())
		worker.UpdatedAt = time.Now().Add(time.Minute)
		f.check(f.store.Write(f.Context(), func(tx *store.Tx) {
			tx.PutRun(model.Run{ID: "b", Role: model.RoleBatch, Status: model.StatusRunning})
			tx.PutRun(worker)
			tx.PutAsk(model.Ask{ID: "a", RunID: "w", State: model.AskOpen})
			tx.PutRun(model.Run{ID: "watched", Role: model.RoleSession, Status: model.StatusBlocked})
			tx.PutAsk(model.Ask{ID: "b", RunID: "watched", State: model.AskOpen})
		}))
		time.Sleep(time.Hour)

		f.open()

		f.expect("b", model.StatusFailed, "the daemon died")
		open, err := f.store.OpenAsks(f.Context())
		if ran := f.expect("w", model.StatusFailed, "the daemon died").Clock.Read(time.Now()); ran != time.Minute || len(open) > 0 || err != nil {
			f.Errorf("the worker ran %s and has the asks %v (%v)", ran, open, err)
		}
	})
}

func TestRetryDoesNotRepeatAnsweredWork(t *testing.T) {
	inPool(t, func(f *fixture) {
		_, workers := f.start(model.StartRequest{Retries: new(1)}, "first")
		a := f.started(1)["first"]
		f.check(f.send(workers[0], "second", model.Limits{}))
		<-a.commands
		a.end(overloaded)
		time.Sleep(2 * firstBackoff)
		if retry := f.started(2)["second"]; retry == nil || retry.Resume == "" {
			f.Errorf("want the conversation resumed with the second prompt alone, got %v", f.started(2))
		}
	})
}

func TestFailedFollowUpLosesNothing(t *testing.T) {
	inPool(t, func(f *fixture) {
		batch, workers := f.start(model.StartRequest{Limits: model.Limits{MaxWorkers: 1}}, "a", "b")
		f.started(1)["a"].emit(harness.Event{Result: "Hello."})
		f.started(1)["a"].end(nil)
		f.started(2)
		f.check(f.send(workers[0], "more", model.Limits{}))
		f.check(f.pool.Cancel(f.Context(), batch, "enough"))

		run := f.expect(workers[0], model.StatusCancelled, "enough")
		steps, err := f.store.Steps(f.Context(), run.ID)
		if err != nil || run.Result != "Hello." || steps[0].Label != "not delivered: more" {
			f.Errorf("the result is %q after the steps %+v (%v)", run.Result, steps, err)
		}
	})
}

func TestLeadRestsWhileItsWorkersGoOn(t *testing.T) {
	inPool(t, func(f *fixture) {
		batch, leads := f.start(model.StartRequest{}, "lead")
		f.pool.Hold(leads[0], "test")
		workers := f.delegate(leads[0], model.Limits{MaxWorkers: 1}, "a")
		workers = append(workers, f.delegate(leads[0], model.Limits{MaxWorkers: 1}, "b")...)
		f.started(2)["lead"].end(nil)
		f.expect(leads[0], model.StatusRunning, model.ReasonSubagent)

		f.started(2)["a"].end(nil)
		f.started(3)["b"].emit(harness.Event{Ask: &model.Ask{Kind: model.AskPermission, Summary: "rm x"}})
		f.expect(leads[0], model.StatusBlocked, "coder-2: permission: rm x")
		f.expect(batch, model.StatusBlocked, "")
		f.check(f.pool.Cancel(f.Context(), workers[1], "enough"))
		f.expect(leads[0], model.StatusIdle, "")

		f.pool.Tell(leads[0], "results")
		f.pool.Release(leads[0], "test")
		f.started(4)["results"].end(nil)
		f.expect(batch, model.StatusCompleted, "")
	})
}

func TestLeadsWorkersShareItsTreeAndItsEnd(t *testing.T) {
	inPool(t, func(f *fixture) {
		batch, leads := f.start(model.StartRequest{Limits: model.Limits{MaxTotalTokens: 100}}, "lead")
		workers := f.delegate(leads[0], model.Limits{MaxWorkers: 1, MaxTotalTokens: 1000}, "a", "b")
		f.started(2)["lead"].call("1", 60)
		f.started(2)["a"].call("2", 60)
		for id, status := range map[string]model.Status{batch: "failed", leads[0]: "failed", workers[0]: "failed", workers[1]: "cancelled"} {
			f.expect(id, status, "used 120 of 100 tokens")
		}

		_, leads = f.start(model.StartRequest{}, "other lead")
		workers = f.delegate(leads[0], model.Limits{}, "c")
		f.started(4)["other lead"].end(errors.New("broke"))
		f.expect(leads[0], model.StatusFailed, "broke")
		f.expect(workers[0], model.StatusCancelled, "its parent has ended")
	})
}

func TestBackoffStaysBoundedForAsManyRetriesAsSettingsAllow(t *testing.T) {
	for retries := 5; retries <= 100; retries++ {
		if pause := backoff(retries); pause < longestBackoff || pause > longestBackoff*5/4 {
			t.Errorf("after %d retries, the pause is %s", retries, pause)
		}
	}
}
