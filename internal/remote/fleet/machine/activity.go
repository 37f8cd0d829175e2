package machine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"

	"covey/internal/model"
	"covey/internal/remote/fleet/batch"
	"covey/internal/sys/wakeup"
	"covey/internal/text"
)

const (
	// heartbeatInterval is also how soon a cancel arrives.
	heartbeatInterval = time.Second
	// requestTimeout bounds one try of a request to Temporal.
	requestTimeout = 10 * time.Second
)

// The causes for which an attempt stops short.
var (
	errCancelled = errors.New("its task was cancelled")
	errCutOff    = errors.New("the machine has lost Temporal")
	errReplaced  = errors.New("the fleet no longer waits for it")
	errLeaving   = errors.New("the machine has left the fleet")
	errUnstopped = errors.New("the machine has lost its daemon")
)

// carryOut sees an attempt through, from its delivery to its result.
func (q *queue) carryOut(ctx context.Context, delivery *workflowservice.PollActivityTaskQueueResponse) {
	a := &attempt{machine: q.machine, repo: q.repo, token: delivery.GetTaskToken(), changed: make(chan struct{})}
	a.timeout = max(cmp.Or(delivery.GetHeartbeatTimeout().AsDuration(), batch.HeartbeatTimeout), heartbeatInterval)

	// held ends when the task is no longer this machine's, and wanted also when it is cancelled.
	held, lose := context.WithCancelCause(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, func() { lose(errLeaving) })()
	wanted, cancel := context.WithCancelCause(held)
	var beating sync.WaitGroup
	defer beating.Wait()
	defer cancel(nil)
	defer lose(nil)

	var result batch.Result
	err := converter.GetDefaultDataConverter().FromPayloads(delivery.GetInput(), &a.Attempt)
	if err == nil {
		beating.Go(func() { a.beat(held, lose, cancel) })
		result, err = a.run(held, wanted)
	}
	if err == nil {
		err = a.complete(held, a.redactor.result(result))
	}
	isMachinesFault := err != nil && held.Err() == nil && !errors.Is(err, errReplaced)
	if isMachinesFault || hasFailedAtOnce(a.snapshot().worker) {
		q.repo.faults.Add(1)
	} else if err == nil {
		q.repo.faults.Store(0)
	}
	if err == nil {
		a.logf("%s", describe(result))
		return
	}
	a.logf("given up: %s", model.AsError(err).Sentences())
	a.giveBack(err)
}

func describe(result batch.Result) string {
	line := fmt.Sprintf("%s (%s tokens)", result.Outcome, text.Count(result.Usage.Counted()))
	if result.Branch != "" {
		line += ", pushed to " + result.Branch
	}
	return line
}

// beat sends heartbeats. Once none has arrived for the whole timeout, Temporal has given the task to another machine.
func (a *attempt) beat(held context.Context, lose, cancel context.CancelCauseFunc) {
	silence := time.AfterFunc(a.timeout, func() { lose(errCutOff) })
	defer silence.Stop()
	for wakeup.Sleep(held, min(heartbeatInterval, a.timeout/4)) == nil {
		sentAt, now := time.Now(), a.snapshot()
		ctx, done := context.WithTimeout(held, a.timeout/2)
		err := a.conn.RecordActivityHeartbeat(ctx, a.token, batch.Heartbeat{Worker: a.report(), Activity: a.redactor.line(now.worker.Activity)})
		done()
		switch {
		case isGone(err):
			lose(errReplaced)
		case temporal.IsCanceledError(err):
			cancel(errCancelled)
			fallthrough
		case err == nil:
			silence.Reset(a.timeout - time.Since(sentAt))
		}
	}
}

func (a *attempt) complete(held context.Context, result batch.Result) error {
	// A heartbeat that crosses the result finds the activity gone, which must not pass for a loss.
	err := persist(held, func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), min(requestTimeout, a.timeout))
		defer cancel()
		return a.conn.CompleteActivity(ctx, a.token, result, nil)
	})
	if isGone(err) {
		return errReplaced
	}
	return err
}

// giveBack has the task go to another machine, and returns the rest of the allowance, whenever Temporal can be reached.
func (a *attempt) giveBack(why error) {
	failure := errors.New(a.redactor.line(a.Name + ": " + why.Error()))
	a.reports.Go(func() {
		if a.hasClaimed && !a.snapshot().mayBeSpending() {
			_ = persist(a.reporting, func(ctx context.Context) error { // or else all of the allowance counts as spent
				_, err := a.batches.Claim(ctx, a.Terms.ID, batch.Claim{Worker: a.report(), Final: true})
				return err
			})
		}
		ctx, cancel := context.WithTimeout(a.reporting, requestTimeout)
		defer cancel()
		_ = a.conn.CompleteActivity(ctx, a.token, nil, failure) // or else its heartbeat times out
	})
}

// persist repeats a request to Temporal until it succeeds, what it is about is gone, or the context ends.
func persist(ctx context.Context, request func(context.Context) error) error {
	for ctx.Err() == nil {
		try, cancel := context.WithTimeout(ctx, requestTimeout)
		err := request(try)
		cancel()
		if err == nil || isGone(err) {
			return err
		}
		_ = wakeup.Sleep(ctx, retryPause)
	}
	return context.Cause(ctx)
}

func isGone(err error) bool {
	_, gone := errors.AsType[*serviceerror.NotFound](err)
	return gone
}
