package batch

import (
	"cmp"
	"context"
	"errors"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"
	"google.golang.org/grpc/codes"

	"covey/internal/model"
)

// Temporal may hand a step of a workflow, or a query, to a machine that has just been cut off. The batch then stands still
// until that times out, so a step gets a third of the heartbeat timeout, within these bounds. The tasks inherit that.
const shortestStep, longestStep = 2 * time.Second, 10 * time.Second

// firstQueryTimeout bounds a query's first try. The SDK gives the request half of it.
const firstQueryTimeout = 3 * shortestStep

// Client speaks to batches, each by its id. Queries and claims need some worker of WorkflowQueue.
type Client struct{ Temporal client.Client }

// Submit starts a batch, and returns once Temporal has it. It may be repeated.
func (c Client) Submit(ctx context.Context, spec Spec) error {
	spec.HeartbeatTimeout = cmp.Or(spec.HeartbeatTimeout, model.Duration(HeartbeatTimeout))
	options := client.StartWorkflowOptions{
		ID: batchWorkflowID(spec.ID), TaskQueue: WorkflowQueue, WorkflowIDReusePolicy: enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE,
		WorkflowTaskTimeout: min(max(time.Duration(spec.HeartbeatTimeout)/3, shortestStep), longestStep),
	}
	_, err := c.Temporal.ExecuteWorkflow(ctx, options, batchWorkflow, state{Spec: spec, Ledger: ledger{Limits: spec.Limits}})
	return err
}

func query[T any](ctx context.Context, c Client, id, name string, args ...any) (result T, _ error) {
	first, cancel := context.WithTimeout(ctx, firstQueryTimeout)
	defer cancel()
	value, err := c.Temporal.QueryWorkflow(first, batchWorkflowID(id), "", name, args...)
	if serviceerror.ToStatus(err).Code() == codes.DeadlineExceeded { // it may have gone to a machine that is cut off
		value, err = c.Temporal.QueryWorkflow(ctx, batchWorkflowID(id), "", name, args...)
	}
	if err != nil || !value.HasValue() {
		return result, err
	}
	err = value.Get(&result)
	return result, err
}

// Spec returns a batch as it was submitted.
func (c Client) Spec(ctx context.Context, id string) (Spec, error) {
	return query[Spec](ctx, c, id, specQuery)
}

// Progress returns a batch's state, less the first tasks that have ended.
func (c Client) Progress(ctx context.Context, id string, skip int) (Progress, error) {
	return query[Progress](ctx, c, id, progressQuery, skip)
}

// Result returns that of a task which Progress lists as ended.
func (c Client) Result(ctx context.Context, id string, task int) (result Result, _ error) {
	err := c.Temporal.GetWorkflow(ctx, taskWorkflowID(id, task), "").Get(ctx, &result)
	_, isAborted := errors.AsType[*temporal.WorkflowExecutionError](err)
	switch {
	case isAborted:
		result = failure("its workflow in Temporal has closed: " + errors.Unwrap(err).Error())
	case isNotFound(err):
		isUnwanted, err := query[bool](ctx, c, id, unwantedQuery, task)
		if err != nil {
			return Result{}, err
		}
		result = failure("Temporal no longer has its result, which is older than the namespace's retention")
		if isUnwanted {
			result.Outcome = model.Outcome{Status: model.StatusCancelled}
		}
	default:
		return result, err
	}
	result.Task, result.EndedAt = task, time.Now()
	return result, nil
}

func isNotFound(err error) bool {
	_, is := errors.AsType[*serviceerror.NotFound](err)
	return is
}

// Heartbeat returns the latest of a task's live attempt, or the zero one.
func (c Client) Heartbeat(ctx context.Context, id string, task int) (beat Heartbeat, _ error) {
	described, err := c.Temporal.DescribeWorkflow(ctx, taskWorkflowID(id, task), "")
	if err != nil {
		return beat, err
	}
	for _, activity := range described.RawResponse.GetPendingActivities() {
		err = converter.GetDefaultDataConverter().FromPayloads(activity.GetHeartbeatDetails(), &beat)
	}
	return beat, err
}

// Cancel stops a batch or one of its tasks, and does not wait for that.
func (c Client) Cancel(ctx context.Context, id string, cancel Cancel) error {
	return c.Temporal.SignalWorkflow(ctx, batchWorkflowID(id), "", cancelSignal, cancel)
}

// Claim reports what an attempt has spent, and asks for more. It may be repeated.
func (c Client) Claim(ctx context.Context, id string, claim Claim) (Grant, error) {
	grant, err := c.claimOnce(ctx, id, claim)
	if _, isAborted := errors.AsType[*serviceerror.WorkflowNotReady](err); isAborted { // with a step that Temporal will repeat
		return c.claimOnce(ctx, id, claim)
	}
	return grant, err
}

func (c Client) claimOnce(ctx context.Context, id string, claim Claim) (grant Grant, _ error) {
	update, err := c.Temporal.UpdateWorkflow(ctx, client.UpdateWorkflowOptions{
		WorkflowID: batchWorkflowID(id), UpdateName: claimUpdate, Args: []any{claim}, WaitForStage: client.WorkflowUpdateStageCompleted,
	})
	if err == nil {
		err = update.Get(ctx, &grant)
	}
	if isNotFound(err) {
		return Grant{Refusal: "the batch has ended"}, nil
	}
	return grant, err
}

// PutAsk raises a worker's ask, or takes away one that is no longer open.
func (c Client) PutAsk(ctx context.Context, id string, key Key, ask model.Ask) error {
	return c.Temporal.SignalWorkflow(ctx, batchWorkflowID(id), "", askSignal, Ask{Key: key, Ask: shortened(ask)})
}

// Answer gives a person's answer to an ask. The first one stands.
func (c Client) Answer(ctx context.Context, id, askID string, answer model.Answer) error {
	if size := sizeOf(answer); size > maxAnswer {
		return model.Invalid("the answer has %d bytes, and one on the fleet holds %d", size, maxAnswer).WithFix("Shorten it.")
	}
	return c.Temporal.SignalWorkflow(ctx, batchWorkflowID(id), "", answerSignal, Ask{Ask: model.Ask{ID: askID}, Answer: &answer})
}

// AnswerTo returns the answer to an ask, or nil while there is none.
func (c Client) AnswerTo(ctx context.Context, id, askID string) (*model.Answer, error) {
	return query[*model.Answer](ctx, c, id, answerQuery, askID)
}
