package machine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"time"

	"covey/internal/model"
	"covey/internal/remote/fleet/batch"
	"covey/internal/text"
)

// attempt is this machine's try at a task.
type attempt struct {
	*machine
	batch.Attempt
	repo  *repository
	token []byte
	// timeout is that of its heartbeats.
	timeout    time.Duration
	hasClaimed bool

	mu    sync.Mutex
	state state
	// changed is closed, and replaced, at each change of the state.
	changed chan struct{}
}

// state is what an attempt's goroutines share.
type state struct {
	// tree is the daemon's batch, whose limits are the allowance, and worker is its one task.
	tree, worker model.Run
	asks         []model.Ask
	allowance    model.Limits
}

// mayBeSpending reports whether a worker has started, and the daemon has yet to say that it has ended.
func (s state) mayBeSpending() bool { return s.tree.ID != "" && !s.tree.Status.Ended() }

func (a *attempt) update(change func(*state)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	change(&a.state)
	close(a.changed)
	a.changed = make(chan struct{})
}

// watch returns the state, and a channel that is closed at its next change.
func (a *attempt) watch() (state, <-chan struct{}) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.state, a.changed
}

func (a *attempt) snapshot() state {
	now, _ := a.watch()
	return now
}

func (a *attempt) report() batch.Worker {
	now := a.snapshot()
	return batch.Worker{
		Key: a.Key, Machine: a.Name, RunID: now.worker.ID, Harness: now.worker.Harness, Agent: now.worker.Agent, Model: now.worker.Model,
		StartedAt: *cmp.Or(now.worker.StartedAt, new(time.Time)), Usage: now.tree.TreeUsage,
	}
}

func (a *attempt) logf(format string, args ...any) {
	a.Log.Print(text.Line(fmt.Sprintf("task %d of %s: %s", a.Task, model.ShortID(a.Terms.ID), fmt.Sprintf(format, args...)), lineLength))
}

// ending is an error that ends the task, where any other error has it go to another machine.
type ending struct{ model.Outcome }

func (e ending) Error() string { return e.String() }

func failure(reason string) ending {
	return ending{model.Outcome{Status: model.StatusFailed, Reason: reason}}
}

// run does the work, and pushes it while the task is held. An error says that another machine should try.
func (a *attempt) run(held, wanted context.Context) (batch.Result, error) {
	err := a.work(wanted)
	if err != nil && wanted.Err() != nil {
		err = context.Cause(wanted)
	}
	if errors.Is(err, errCancelled) {
		err = a.stopOfBatch(held, "")
	}
	if a.snapshot().mayBeSpending() { // a result would free the rest of its allowance
		return batch.Result{}, errUnstopped
	}
	end, isEnding := errors.AsType[ending](err)
	if err != nil && !isEnding {
		a.discardWork()
		return batch.Result{}, err
	}
	now := a.snapshot()
	result := batch.Result{
		Worker: a.report(), Outcome: now.worker.Outcome(), Reply: now.worker.Result, Check: now.worker.Check,
		Warnings: slices.Concat(now.tree.Warnings, now.worker.Warnings),
	}
	if isEnding && result.Status != model.StatusCompleted {
		result.Outcome = end.Outcome
	}
	a.deliverWork(held, &result)
	return result, nil
}

// work returns once the worker has ended, if it has started at all.
func (a *attempt) work(ctx context.Context) error {
	if err := checkAttempt(a.Attempt, a.repo.name); err != nil {
		return failure(err.Error())
	}
	release, err := a.slots.occupy(ctx)
	if err != nil {
		return err
	}
	defer release()
	dir, done, err := a.repo.checkOut(ctx, a.Terms.Commit, a.Terms.Dir)
	if err != nil {
		return err
	}
	defer done()
	if err := a.awaitAllowance(ctx); err != nil {
		return err
	}
	if err := a.startWorker(ctx, dir); err != nil {
		return err
	}
	defer a.stopWorker(ctx)
	return a.superviseWorker(ctx)
}

// stopOfBatch returns the ending of a task that its batch no longer wants. Unless the whole batch has stopped, it has the reason given.
func (a *attempt) stopOfBatch(ctx context.Context, reason string) ending {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	progress, _ := a.batches.Progress(ctx, a.Terms.ID, math.MaxInt32) // without it, the reason is only less exact
	end := ending{cmp.Or(progress.Stop, model.Outcome{Status: model.StatusCancelled, Reason: reason})}
	if a.snapshot().worker.ID == "" {
		end.Status = model.StatusCancelled // as for a queued worker on one machine
	}
	return end
}

var (
	idPattern     = regexp.MustCompile(`^[0-9A-Za-z][0-9A-Za-z_-]{0,63}$`)
	commitPattern = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
)

// checkAttempt refuses what must not reach git or a path. The daemon checks the rest, as for any request.
func checkAttempt(attempt batch.Attempt, repoName string) error {
	switch terms := attempt.Terms; {
	case terms.Repo != repoName:
		return fmt.Errorf("this queue is not for the repository %q", terms.Repo)
	case !idPattern.MatchString(terms.ID) || attempt.Task < 1 || attempt.Attempt < 1:
		return fmt.Errorf("%q, task %d, attempt %d cannot name a branch", terms.ID, attempt.Task, attempt.Attempt)
	case !commitPattern.MatchString(terms.Commit):
		return fmt.Errorf("%q is not the full id of a commit", terms.Commit)
	case terms.Dir != "" && !filepath.IsLocal(terms.Dir):
		return fmt.Errorf("the directory %q is not in the repository", terms.Dir)
	}
	return nil
}
