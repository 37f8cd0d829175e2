package batch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"

	"covey/e2e/rig/rigtest"
	"covey/internal/model"
)

const poll = 50 * time.Millisecond

var completed = model.Outcome{Status: model.StatusCompleted}

func TestBatchesOnTemporal(t *testing.T) {
	// A batch continues as new every few tasks here.
	server := rigtest.Temporal(t, "limit.historyCount.suggestContinueAsNew=60")
	connection, err := client.Dial(client.Options{HostPort: server.Address, Identity: "test", Logger: silence})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(connection.Close)
	workflows := worker.New(connection, WorkflowQueue, worker.Options{})
	Register(workflows)
	if err := workflows.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(workflows.Stop)

	for name, story := range map[string]func(*fixture){
		"many claims":  manyClaimsOutliveContinuingAsNew,
		"budget":       aLoopingBatchStopsAtItsBudget,
		"loss":         aSilentMachinesTaskGoesToAnother,
		"failures":     aTaskThatMachinesFailEnds,
		"ask":          theFirstAnswerStands,
		"cancel":       aCancelReachesRunningAndQueuedTasks,
		"cancel there": aCancelInTemporalStopsTheBatch,
		"terminate":    terminatedTasksEnd,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, cancel := context.WithTimeout(t.Context(), 90*time.Second)
			defer cancel()
			story(&fixture{T: t, Client: Client{connection}, ctx: ctx, id: strings.ReplaceAll(name, " ", "-")})
		})
	}
}

// fixture is one batch, with a stand-in for its machines.
type fixture struct {
	*testing.T
	Client
	ctx context.Context
	id  string
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) submit(tasks int, limits model.Limits, heartbeatTimeout time.Duration) {
	prompts := make([]string, tasks)
	for i := range prompts {
		prompts[i] = fmt.Sprint("task ", i+1)
	}
	packed, err := Pack(prompts)
	f.must(err)
	terms := Terms{ID: f.id, Repo: f.id, HeartbeatTimeout: model.Duration(heartbeatTimeout)}
	f.must(f.Submit(f.ctx, Spec{Terms: terms, Prompts: packed, Limits: limits}))
}

func (f *fixture) serve(slots int, attempt func(context.Context, Attempt) (Result, error)) {
	machine := worker.New(f.Temporal, AttemptQueue(f.id, ""), worker.Options{
		DisableWorkflowWorker: true, MaxConcurrentActivityExecutionSize: slots, MaxHeartbeatThrottleInterval: 4 * poll,
	})
	machine.RegisterActivityWithOptions(attempt, activity.RegisterOptions{Name: AttemptActivity})
	f.must(machine.Start())
	f.Cleanup(machine.Stop)
}

// claim may be called by the stand-in, which must not end the test.
func (f *fixture) claim(key Key, spent int64) Grant {
	grant, err := f.Claim(f.ctx, f.id, Claim{Worker: Worker{Key: key, Machine: "one", Usage: tokens(spent)}})
	if err != nil {
		f.Errorf("claim for %v: %v", key, err)
		return Grant{Refusal: err.Error()}
	}
	return grant
}

// pause heartbeats and lets a moment pass. It is false once the attempt is cancelled.
func pause(ctx context.Context) bool {
	activity.RecordHeartbeat(ctx, Heartbeat{Activity: "thinking"})
	select {
	case <-ctx.Done():
		return false
	case <-time.After(poll):
		return true
	}
}

// workUntilCancelled is a stand-in for an attempt without end.
func (f *fixture) workUntilCancelled(ctx context.Context, a Attempt) (Result, error) {
	for working := f.claim(a.Key, 0).Refusal == ""; working; {
		working = pause(ctx)
	}
	return Result{Worker: Worker{Usage: tokens(7)}, Outcome: model.Outcome{Status: model.StatusCancelled}}, nil
}

func (f *fixture) await(met func(Progress) bool) Progress {
	f.Helper()
	for tick := time.Tick(poll); ; <-tick {
		progress, err := f.Progress(f.ctx, f.id, 0)
		if err == nil && met(progress) {
			return progress
		}
		if f.ctx.Err() != nil {
			f.Fatalf("gave up waiting, at %+v, %v", progress, err)
		}
	}
}

func (f *fixture) awaitEnd() (last Progress) {
	f.Helper()
	f.must(f.Temporal.GetWorkflow(f.ctx, batchWorkflowID(f.id), "").Get(f.ctx, &last))
	return last
}

func (f *fixture) expect(task int, status model.Status, reason string) Result {
	f.Helper()
	result, err := f.Result(f.ctx, f.id, task)
	if err != nil || result.Task != task || result.Status != status || !strings.Contains(result.Reason, reason) {
		f.Errorf("task %d has %+v, %v, want %s: %s", task, result, err, status, reason)
	}
	return result
}

// previousRun returns the run that has continued as the batch's latest, or "".
func (f *fixture) previousRun() string {
	return f.history(batchWorkflowID(f.id), "")[0].GetWorkflowExecutionStartedEventAttributes().GetContinuedExecutionRunId()
}

func manyClaimsOutliveContinuingAsNew(f *fixture) {
	const tasks = 24 // Temporal takes 10 updates at once
	var attempts atomic.Int64
	f.submit(tasks, model.Limits{MaxTotalTokens: 1e6}, 0)
	f.await(func(p Progress) bool { return p.Started == tasks })
	f.serve(tasks, func(_ context.Context, a Attempt) (Result, error) {
		attempts.Add(1)
		if grant := f.claim(a.Key, 0); grant.Allowance.MaxTotalTokens == 0 {
			f.Errorf("%v was granted %+v", a.Key, grant)
		}
		return Result{Outcome: completed, Reply: a.Prompt}, nil
	})

	last := f.awaitEnd()
	f.submit(tasks, model.Limits{}, 0)
	f.await(func(p Progress) bool { return p.EndedAt.Equal(last.EndedAt) })
	if len(last.Ended) != tasks || attempts.Load() != tasks || len(last.Live)+len(last.Lost) > 0 || f.previousRun() == "" {
		f.Errorf("after %d attempts, and the run %q: %+v", attempts.Load(), f.previousRun(), last)
	}
	for task := 1; task <= tasks; task++ {
		if result := f.expect(task, model.StatusCompleted, ""); result.Reply != fmt.Sprint("task ", task) {
			f.Errorf("task %d had the prompt %q", task, result.Reply)
		}
	}
	if grant := f.claim(Key{1, 1}, 0); grant.Refusal == "" {
		f.Errorf("after the end, a claim was granted %+v", grant)
	}
}

func aLoopingBatchStopsAtItsBudget(f *fixture) {
	const limit, slots, call = 1000, 3, 70
	var total atomic.Int64
	f.serve(slots, func(ctx context.Context, a Attempt) (Result, error) {
		var spent int64
		for grant := f.claim(a.Key, 0); grant.Refusal == "" && pause(ctx); grant = f.claim(a.Key, spent) {
			for ; spent < grant.Allowance.MaxTotalTokens; spent += call {
				total.Add(call)
			}
		}
		return Result{Worker: Worker{Usage: tokens(spent)}, Outcome: model.Outcome{Status: model.StatusFailed}}, nil
	})
	f.submit(50, model.Limits{MaxTotalTokens: limit, MaxWorkers: slots}, 0)

	last := f.awaitEnd()
	if spent := total.Load(); spent < limit || spent > limit+slots*call || !strings.Contains(last.Stop.Reason, "tree token limit") || last.Started != slots {
		f.Errorf("having spent %d: %+v", spent, last)
	}
	f.keep("batch-budget", batchWorkflowID(f.id), "")
}

func aSilentMachinesTaskGoesToAnother(f *fixture) {
	f.submit(1, model.Limits{MaxTotalTokens: 1000}, 3*time.Second)
	first := Key{1, 1}
	f.await(func(p Progress) bool { return p.Started == 1 })
	f.claim(first, 0)
	f.must(f.PutAsk(f.ctx, f.id, first, model.Ask{ID: "a", State: model.AskOpen}))
	var mayEnd atomic.Bool
	f.serve(5, func(ctx context.Context, a Attempt) (Result, error) {
		if a.Attempt == 1 {
			return Result{}, activity.ErrResultPending
		}
		for pause(ctx) && !mayEnd.Load() {
			continue
		}
		return Result{Outcome: completed}, nil
	})

	if p := f.await(func(p Progress) bool { return len(p.Lost) == 1 }); len(p.Asks) > 0 {
		f.Errorf("a lost attempt still asks: %+v", p.Asks)
	}
	if grant := f.claim(first, 40); !strings.Contains(grant.Refusal, "another machine") {
		f.Errorf("a lost attempt was granted %+v", grant)
	}
	mayEnd.Store(true)
	if last := f.awaitEnd(); last.Lost[0].Usage != tokens(40) || f.expect(1, model.StatusCompleted, "").Attempt < 2 {
		f.Errorf("the batch has ended with %+v", last)
	}
	f.keep("batch-loss", batchWorkflowID(f.id), "")
	f.keep("task-loss", taskWorkflowID(f.id, 1), "")
}

func aTaskThatMachinesFailEnds(f *fixture) {
	f.serve(2, func(_ context.Context, a Attempt) (Result, error) {
		if a.Task == 1 {
			return Result{}, errors.New("the disk is full")
		}
		return Result{}, temporal.NewNonRetryableApplicationError(fmt.Sprint("no such commit, at attempt ", a.Attempt), "", nil)
	})
	f.submit(2, model.Limits{}, 0)

	f.awaitEnd()
	f.expect(1, model.StatusFailed, "none of 5 attempts finished: the disk is full")
	f.expect(2, model.StatusFailed, "no such commit, at attempt 1")
	f.keep("task-failures", taskWorkflowID(f.id, 1), "")
}

func theFirstAnswerStands(f *fixture) {
	f.serve(1, f.workUntilCancelled)
	f.submit(1, model.Limits{}, 0)
	key := f.await(func(p Progress) bool { return len(p.Live) == 1 }).Live[0].Key
	f.must(f.PutAsk(f.ctx, f.id, key, model.Ask{ID: "a", State: model.AskOpen, Detail: strings.Repeat("long ", 1<<20)}))
	f.await(func(p Progress) bool { return len(p.Asks) == 1 })
	if answer, err := f.AnswerTo(f.ctx, f.id, "a"); answer != nil || err != nil {
		f.Errorf("before any answer there is %+v, %v", answer, err)
	}

	f.must(f.Answer(f.ctx, f.id, "a", model.Answer{Message: "first"}))
	f.must(f.Answer(f.ctx, f.id, "a", model.Answer{Allow: true}))
	if answer, err := f.AnswerTo(f.ctx, f.id, "a"); answer == nil || answer.Allow || answer.Message != "first" {
		f.Errorf("the answer is %+v, %v", answer, err)
	}
	f.must(f.PutAsk(f.ctx, f.id, key, model.Ask{ID: "a", State: model.AskAnswered}))
	f.await(func(p Progress) bool {
		beat, _ := f.Heartbeat(f.ctx, f.id, 1)
		return len(p.Asks) == 0 && beat.Activity == "thinking"
	})
}

func aCancelReachesRunningAndQueuedTasks(f *fixture) {
	f.serve(5, func(ctx context.Context, a Attempt) (Result, error) {
		if a.Task != 1 && a.Task != 3 {
			f.Errorf("a machine has got task %d", a.Task)
		}
		return f.workUntilCancelled(ctx, a)
	})
	f.submit(4, model.Limits{MaxWorkers: 1}, 0)
	isWorkingOn := func(task int) func(Progress) bool {
		return func(p Progress) bool { return len(p.Live) == 1 && p.Live[0].Task == task }
	}
	f.await(isWorkingOn(1))
	for _, task := range []int{2, 2, 99, -1, 1} {
		f.must(f.Cancel(f.ctx, f.id, Cancel{Task: task}))
	}
	f.await(isWorkingOn(3))
	f.must(f.Cancel(f.ctx, f.id, Cancel{Reason: "enough"}))

	if last := f.awaitEnd(); !slices.Equal(last.Ended, []int{2, 1, 3}) || last.Stop.String() != "cancelled: enough" {
		f.Errorf("the batch has ended with %+v", last)
	}
	f.expect(2, model.StatusCancelled, "")
	if result := f.expect(1, model.StatusCancelled, ""); result.Usage != tokens(7) {
		f.Errorf("the cancelled task has spent %+v", result.Usage)
	}
	f.keep("batch-cancel", batchWorkflowID(f.id), "")
	f.keep("task-cancel", taskWorkflowID(f.id, 1), "")
}

func aCancelInTemporalStopsTheBatch(f *fixture) {
	f.submit(2, model.Limits{}, 0)
	f.await(func(p Progress) bool { return p.Started == 2 })
	f.must(f.Temporal.CancelWorkflow(f.ctx, batchWorkflowID(f.id), ""))

	if last := f.awaitEnd(); len(last.Ended) != 2 || last.Stop.Status != model.StatusCancelled {
		f.Errorf("the batch has ended with %+v", last)
	}
	f.expect(2, model.StatusCancelled, "")
}

func terminatedTasksEnd(f *fixture) {
	f.submit(2, model.Limits{}, 500*time.Millisecond)
	terminate := func(task int) {
		f.await(func(Progress) bool {
			return f.Temporal.TerminateWorkflow(f.ctx, taskWorkflowID(f.id, task), "", "by hand") == nil
		})
	}
	terminate(1)
	f.await(func(p Progress) bool { return len(p.Ended) == 1 })
	for f.previousRun() == "" {
		f.claim(Key{2, 1}, 0)
	}
	f.keep("batch-continued", batchWorkflowID(f.id), f.previousRun())
	terminate(2)

	if last := f.awaitEnd(); len(last.Live) > 0 || len(last.Lost) != 1 {
		f.Errorf("the batch has ended with %+v", last)
	}
	f.expect(1, model.StatusFailed, "terminated")
	f.expect(2, model.StatusFailed, "terminated")
	f.keep("batch-inherited", batchWorkflowID(f.id), "")
}
