package pool

import (
	"encoding/json"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
)

const grace = 30 * time.Second

// suspend begins a suspension, and returns the function that waits for it and then replaces the pool.
func (f *fixture) suspend() (replace func()) {
	suspended := make(chan error)
	go func() { suspended <- f.pool.Suspend(f.Context(), grace) }()
	synctest.Wait()
	return func() {
		f.Helper()
		f.check(<-suspended)
		handed, err := f.pool.HandOver()
		f.check(err)
		f.check(f.pool.Close())
		wire, err := json.Marshal(handed)
		f.check(err)
		config := f.config()
		f.check(json.Unmarshal(wire, &config.Handover))
		f.pool, err = Open(f.Context(), config)
		f.check(err)
		f.pool.Continue(nil)
	}
}

func (f *fixture) openAsks() []model.Ask {
	f.Helper()
	synctest.Wait()
	f.check(f.pool.Sync(f.Context()))
	asks, err := f.store.OpenAsks(f.Context())
	f.check(err)
	return asks
}

func TestARestartKeepsConversationsLimitsAndTheQueue(t *testing.T) {
	inPool(t, func(f *fixture) {
		_, workers := f.start(model.StartRequest{Limits: model.Limits{MaxWorkers: 1, MaxTokens: 1000}}, "a", "b", "c")
		first := f.started(1)["a"]
		first.call("1", 600)
		f.check(f.send(workers[0], "unseen", model.Limits{}))
		<-first.commands

		replace := f.suspend()
		f.check(f.send(workers[0], "late", model.Limits{}))
		if command := <-first.commands; !command.Suspend || len(first.commands) > 0 {
			t.Fatalf("the driver got %+v, and %d more", command, len(first.commands))
		}
		first.end(&harness.Suspension{Unread: []string{"unseen"}})
		f.expect(workers[0], model.StatusPending, reasonSuspended)
		replace()

		second := f.started(2)[afterRestart+"\n\nunseen\n\nlate"]
		if second == nil || second.Resume != "session of "+workers[0] || second.Env.Get("PATH") != f.dir {
			t.Fatalf("the worker goes on with %+v", f.attempts[1].Spec)
		}
		second.call("2", 600)
		if run := f.expect(workers[0], model.StatusFailed, "token limit"); run.Attempts != 1 {
			t.Errorf("the restart counts as an attempt: %d", run.Attempts)
		}
		f.started(3)["b"].end(nil)
		f.started(4)["c"].end(nil)
	})
}

func TestARestartInterruptsWhatOutlastsItsGrace(t *testing.T) {
	inPool(t, func(f *fixture) {
		_, workers := f.start(model.StartRequest{}, "in a tool", "hang")
		f.started(2)["in a tool"].emit(harness.Event{Step: &model.Step{ID: "1", Kind: model.StepTool}})

		start := time.Now()
		f.suspend()()

		again := f.started(4)
		if waited := time.Since(start); waited < grace || again[afterRestart].RunID != workers[0] || again["hang"].Resume != "" {
			t.Errorf("after %s, the workers go on with %v", waited, again)
		}
	})
}

func TestAnAskOutlivesRestartsAndIsAnsweredOnce(t *testing.T) {
	inPool(t, func(f *fixture) {
		_, workers := f.start(model.StartRequest{}, "a")
		request := model.Ask{ID: "1", Kind: model.AskPermission, Tool: "shell", Summary: "make"}
		first := f.started(1)["a"]
		first.emit(harness.Event{Ask: &request})
		open := f.openAsks()[0]

		replace := f.suspend()
		if suspend, refusal := <-first.commands, <-first.commands; !suspend.Suspend || refusal.Reply.Answer.Allow {
			t.Fatalf("the driver got %+v and %+v", suspend, refusal)
		}
		first.end(nil)
		replace()
		f.suspend()()
		f.started(1)
		f.expect(workers[0], model.StatusBlocked, "make")

		f.check(f.pool.Answer(f.Context(), open, model.Answer{Allow: true}))
		f.started(2)
		second := f.attempts[1]
		if !strings.Contains(second.Prompt, "allowed") {
			t.Errorf("the worker is told %q", second.Prompt)
		}
		other := request
		other.ID, other.Summary = "2", "make clean"
		second.emit(harness.Event{Ask: &other})
		second.emit(harness.Event{Ask: &request})
		if reply := (<-second.commands).Reply; reply.AskID != "1" || !reply.Answer.Allow {
			t.Errorf("the driver got %+v", reply)
		}
		second.emit(harness.Event{Ask: &request})
		if asks := f.openAsks(); len(asks) != 2 {
			t.Errorf("the answer served for more than its one call: %+v", asks)
		}
	})
}

func TestAChoreThatOutlastsTheGraceRefusesARestart(t *testing.T) {
	inPool(t, func(f *fixture) {
		f.start(model.StartRequest{}, "a")
		done, err := f.pool.BeginChore(f.Context())
		f.check(err)
		defer done()

		err = f.pool.Suspend(f.Context(), grace)

		if err == nil || !strings.Contains(err.Error(), "under way after 30s") || len(f.started(1)["a"].commands) > 0 {
			t.Errorf("the restart gave %v", err)
		}
	})
}

func TestAPoolOnTrialLeavesItsWorkAlone(t *testing.T) {
	inPool(t, func(f *fixture) {
		_, workers := f.start(model.StartRequest{}, "a")
		f.check(f.pool.Suspend(f.Context(), 0))
		config := f.config()
		var err error
		config.Handover, err = f.pool.HandOver()
		f.check(err)

		trial, err := Open(f.Context(), config)
		f.check(err)
		f.check(trial.Close())

		f.expect(workers[0], model.StatusPending, reasonSuspended)
	})
}

func TestARestartRefusesChoresAndOtherRestartsAtOnce(t *testing.T) {
	inPool(t, func(f *fixture) {
		done, err := f.pool.BeginChore(f.Context())
		f.check(err)
		replace := f.suspend()
		refusals := make(chan error)
		try := func() {
			go func() { refusals <- f.pool.Suspend(f.Context(), grace) }()
			go func() {
				_, err := f.pool.BeginChore(f.Context())
				refusals <- err
			}()
			synctest.Wait()
		}

		start := time.Now()
		try() // while the restart waits for the chore
		done()
		try()

		for range 4 {
			if err := <-refusals; err == nil || !strings.Contains(err.Error(), "is restarting") || time.Since(start) > 0 {
				t.Errorf("got %v after %s", err, time.Since(start))
			}
		}
		replace()
	})
}

func TestABackoffAndAQuotaWaitOutliveARestart(t *testing.T) {
	inPool(t, func(f *fixture) {
		reset := time.Now().Add(time.Hour)
		_, retried := f.start(model.StartRequest{Retries: new(1)}, "flaky")
		_, waiting := f.start(model.StartRequest{OnQuota: model.QuotaWait, Limits: model.Limits{MaxWorkers: 1}}, "a", "b")
		overloaded := harness.Faultf(harness.CauseTransient, "overloaded")
		first := f.started(2)
		first["flaky"].end(overloaded)
		first["a"].end(harness.QuotaFault("no more", reset))
		f.expect(retried[0], model.StatusPending, "retry 1 of 1")

		f.suspend()()

		f.started(3)["flaky"].end(overloaded)
		f.expect(retried[0], model.StatusFailed, "overloaded")
		f.expect(waiting[1], model.StatusPending, model.ResetTime(reset))
		time.Sleep(time.Until(reset) + 5*time.Second)
		f.started(4)["a"].end(nil)
		f.started(5)["b"].end(nil)
	})
}

func TestRepliesFromBeforeARestartServeOnlyTheSameQuestions(t *testing.T) {
	inPool(t, func(f *fixture) {
		f.start(model.StartRequest{}, "a")
		asking := func(second string) harness.Event {
			questions := []model.Question{{Text: "Which version?"}, {Text: second}}
			return harness.Event{Ask: &model.Ask{ID: second, Kind: model.AskQuestion, Summary: "Which version?", Questions: questions}}
		}
		f.started(1)["a"].emit(asking("Tag it?"))
		f.suspend()()
		f.check(f.pool.Answer(f.Context(), f.openAsks()[0], model.Answer{Allow: true, Replies: []string{"2.0", "gladly"}}))

		f.started(2)
		second := f.attempts[1]
		second.emit(asking("Drop the database?"))

		if !strings.Contains(second.Prompt, "2.0") || !strings.Contains(second.Prompt, "gladly") || len(f.openAsks()) != 1 {
			t.Errorf("the worker is told %q, and the asks are %+v", second.Prompt, f.openAsks())
		}
	})
}
