package machine

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"covey/internal/api/client"
	"covey/internal/model"
	"covey/internal/policy/budget"
)

const (
	// longestLease is how long a worker outlives a covey-fleet that is killed, at most.
	longestLease = 10 * time.Second
	// daemonTimeout bounds the requests that start a worker, and that wind it up.
	daemonTimeout = 3 * time.Minute
	// maxRevivals is how often a worker goes on after its daemon has died.
	maxRevivals = 2
)

func (a *attempt) lease() model.Duration { return model.Duration(min(a.timeout, longestLease)) }

// withDaemon makes a request, and starts the daemon for it if it must.
func (m *machine) withDaemon(ctx context.Context, request func() error) error {
	err := request()
	if errors.Is(err, client.ErrNoDaemon) {
		if err := m.StartDaemon(ctx); err != nil {
			return err
		}
		return request()
	}
	return err
}

// uninterrupted is for a request whose effect the attempt must learn, also if it has stopped short meanwhile.
func uninterrupted(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), daemonTimeout)
}

func (a *attempt) startWorker(ctx context.Context, dir string) error {
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	terms := a.Terms
	req := model.StartRequest{
		Tasks: []string{a.Prompt}, Dir: dir, Env: a.Env, Worktree: true, Lease: a.lease(),
		Agent: terms.Agent, Harness: terms.Harness, Model: terms.Model, Permissions: terms.Permissions,
		OnQuota: terms.OnQuota, Retries: terms.Retries, CheckRequest: terms.CheckRequest, Limits: a.snapshot().allowance,
	}
	req.Limits.MaxTokens, req.Limits.Timeout = terms.WorkerLimits.MaxTokens, terms.WorkerLimits.Timeout
	var started model.Batch
	err := a.withDaemon(ctx, func() (err error) {
		started, err = a.Daemon.Start(ctx, req)
		return err
	})
	if err != nil {
		if problem := model.AsError(err); problem.Code == model.CodeInvalid || problem.Code == model.CodeNotFound {
			return failure(problem.Sentences())
		}
		return err
	}
	a.update(func(s *state) { s.tree, s.worker = started.Run, started.Workers[0] })
	a.logf("started as %s on %s: %s", model.ShortID(started.Workers[0].ID), started.Workers[0].Harness, started.Workers[0].Title)
	return nil
}

// superviseWorker returns when the worker has ended for good. One that has used up its allowance, or lost its daemon, goes on.
func (a *attempt) superviseWorker(ctx context.Context) error {
	for revivals := 0; ; {
		if err := a.followWorker(ctx); err != nil {
			return err
		}
		switch now := a.snapshot(); {
		case now.worker.Status == model.StatusCompleted:
			return nil
		case now.worker.Reason == model.ReasonDaemonDied && revivals < maxRevivals:
			revivals++
		case a.wouldFareBetterElsewhere(now.worker):
			return errors.New(now.worker.Reason)
		case !now.isOutOfAllowance():
			return nil
		}
		if err := a.awaitAllowance(ctx); err != nil {
			return err
		}
		if err := a.resumeWorker(ctx); err != nil {
			return err
		}
	}
}

// wouldFareBetterElsewhere reports whether a worker has ended through its machine, and not through its task.
// One that fails at once may have either to blame, such as a login or the model's name, and so gets one more attempt.
func (a *attempt) wouldFareBetterElsewhere(worker model.Run) bool {
	return wasAbandoned(worker) || budget.IsReasonOfDay(worker.Reason) || hasFailedAtOnce(worker) && a.Key.Attempt == 1
}

// wasAbandoned reports whether a worker has lost its daemon or its covey-fleet.
func wasAbandoned(worker model.Run) bool {
	return slices.Contains([]string{model.ReasonDaemonDied, model.ReasonDaemonStopped, model.ReasonLeaseExpired}, worker.Reason)
}

// hasFailedAtOnce reports whether a worker has failed without a word from its model.
func hasFailedAtOnce(worker model.Run) bool {
	wasChecked := worker.Check != nil && worker.Check.Attempts > 0
	return worker.Status == model.StatusFailed && worker.TreeUsage.Total() == 0 && worker.Result == "" && !wasChecked
}

func (a *attempt) resumeWorker(ctx context.Context) error {
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	now := a.snapshot()
	a.update(func(s *state) { s.tree.Status = model.StatusPending }) // until the daemon says otherwise, since its answer may be lost
	req := model.ResumeRequest{Env: a.Env, Lease: a.lease()}
	req.Limits = now.allowance
	err := a.withDaemon(ctx, func() error {
		_, err := a.Daemon.Resume(ctx, now.tree.ID, req)
		return err
	})
	if err == nil {
		a.logf("goes on, after: %s", now.worker.Reason)
	} else if problem := model.AsError(err); problem.Field != "" { // a limit of its own
		return failure(problem.Message)
	}
	return err
}

// followWorker keeps the state true, the lease renewed, the allowance ahead and the asks raised, until the daemon's tree has ended.
func (a *attempt) followWorker(ctx context.Context) error {
	var helpers sync.WaitGroup
	defer helpers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	helpers.Go(func() { a.renewLease(ctx) })
	helpers.Go(func() { a.topUpAllowance(ctx) })
	helpers.Go(func() { a.relayAsks(ctx) })

	err := a.followEvents(ctx)
	if errors.Is(err, client.ErrLost) || errors.Is(err, client.ErrNoDaemon) { // the next daemon says what has become of the worker
		return a.withDaemon(ctx, func() error { return a.followEvents(ctx) })
	}
	return err
}

func (a *attempt) followEvents(ctx context.Context) error {
	a.update(func(s *state) { s.asks = nil })
	treeID := a.snapshot().tree.ID
	for event, err := range a.Daemon.Events(ctx, 0, treeID) {
		if err != nil {
			return err
		}
		a.update(func(s *state) {
			hadSpent := s.tree.TreeUsage.Total() > 0
			s.apply(event)
			if !hadSpent && s.tree.TreeUsage.Total() > 0 { // so the machine works
				a.repo.faults.Store(0)
			}
		})
		if run := event.Run; run != nil && run.ID == treeID && run.Status.Ended() {
			break
		}
	}
	return a.readWorker(ctx)
}

func (s *state) apply(event model.Event) {
	switch {
	case event.Ask != nil:
		s.asks = model.TrackAsk(slices.Clone(s.asks), *event.Ask)
	case event.Run == nil:
	case event.Run.ID == s.tree.ID:
		s.tree = *event.Run
	case event.Run.ID == s.worker.ID:
		s.worker = *event.Run
	}
}

// readWorker takes the last word on a worker that has ended.
func (a *attempt) readWorker(ctx context.Context) error {
	now := a.snapshot()
	tree, treeErr := a.Daemon.Run(ctx, now.tree.ID)
	worker, workerErr := a.Daemon.Run(ctx, now.worker.ID)
	if err := errors.Join(treeErr, workerErr); err != nil {
		return err
	}
	a.update(func(s *state) { s.tree, s.worker, s.asks = tree.Run, worker.Run, nil })
	return nil
}

// renewLease tells the daemon, again and again, that the worker is still wanted, and at once of a higher allowance.
func (a *attempt) renewLease(ctx context.Context) {
	due := time.NewTicker(time.Duration(a.lease()) / 5)
	defer due.Stop()
	told := a.snapshot().allowance
	for {
		now, changed := a.watch()
		if now.allowance == told {
			select {
			case <-changed:
				continue
			case <-due.C:
			case <-ctx.Done():
				return
			}
		}
		told = now.allowance
		_ = a.Daemon.RenewLease(ctx, now.tree.ID, model.LeaseRequest{Lease: a.lease(), Limits: told}) // the next one makes up for it
	}
}

// stopWorker cancels the worker of an attempt that has stopped short, and reads what it has spent.
func (a *attempt) stopWorker(ctx context.Context) {
	if !a.snapshot().mayBeSpending() {
		return
	}
	reason := "the fleet has given it up"
	if ctx.Err() != nil {
		reason = context.Cause(ctx).Error()
	}
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	err := a.withDaemon(ctx, func() error { return a.Daemon.CancelBriefly(ctx, a.snapshot().tree.ID, reason) })
	if err := errors.Join(err, a.readWorker(ctx)); err != nil {
		a.logf("its worker ends with its lease, since it cannot be cancelled: %v", err)
	}
}
