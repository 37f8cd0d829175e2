package batch

import (
	"errors"
	"fmt"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"covey/internal/model"
	"covey/internal/text"
)

const (
	// maxAttempts keeps a task that brings machines down from visiting them all.
	maxAttempts = 5
	// longestAttempt is only there because Temporal wants one. The daemon enforces the time limit, and an ask has none.
	longestAttempt = 30 * 24 * time.Hour
)

// runTask gives a task to one machine after another, until one returns a result, and tells the batch.
func runTask(ctx workflow.Context, attempt Attempt) (Result, error) {
	result := tryMachines(ctx, attempt)
	result.Task, result.EndedAt = attempt.Task, workflow.Now(ctx)
	tellBatch(ctx, attempt, endedSignal, result.Worker)
	return result, nil
}

func tryMachines(ctx workflow.Context, attempt Attempt) (result Result) {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue:           AttemptQueue(attempt.Terms.Repo, attempt.Terms.Harness),
		StartToCloseTimeout: longestAttempt,
		HeartbeatTimeout:    time.Duration(attempt.Terms.HeartbeatTimeout),
		WaitForCancellation: true,
		// The batch must hear of each loss, which Temporal's own retries would hide.
		RetryPolicy: &temporal.RetryPolicy{MaximumAttempts: 1},
	})
	for attempt.Attempt = 1; ; attempt.Attempt++ {
		err := workflow.ExecuteActivity(ctx, AttemptActivity, attempt).Get(ctx, &result)
		switch {
		case err == nil:
			result.Key = attempt.Key
			return result
		case ctx.Err() != nil:
			return Result{Outcome: model.Outcome{Status: model.StatusCancelled}}
		case isFinal(err):
			return failure(cause(err))
		case attempt.Attempt == maxAttempts:
			return failure(fmt.Sprintf("none of %d attempts finished: %s", maxAttempts, cause(err)))
		}
		tellBatch(ctx, attempt, lostSignal, attempt.Key)
	}
}

func failure(reason string) Result {
	return Result{Outcome: model.Outcome{Status: model.StatusFailed, Reason: text.Head(reason, maxReason)}}
}

// isFinal reports whether a machine has said that no other would do better.
func isFinal(err error) bool {
	said, ok := errors.AsType[*temporal.ApplicationError](err)
	return ok && said.NonRetryable()
}

// cause says why an attempt has failed, without Temporal's event numbers.
func cause(err error) string {
	if said, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		return said.Message()
	}
	if temporal.IsTimeoutError(err) {
		return "its machine fell silent"
	}
	return err.Error()
}

// tellBatch signals the batch's current run, also after a cancel.
func tellBatch(ctx workflow.Context, attempt Attempt, signal string, value any) {
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	_ = workflow.SignalExternalWorkflow(ctx, batchWorkflowID(attempt.Terms.ID), "", signal, value).Get(ctx, nil) // fails only if it was terminated
}
