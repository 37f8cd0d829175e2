package batch

import (
	"cmp"
	"context"
	"strings"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"covey/internal/model"
)

// Client speaks to batches, each by its id. Queries and claims need some worker of WorkflowQueue.
type Client struct{ Temporal client.Client }

// Submit starts a batch, and returns once Temporal has it.
func (c Client) Submit(ctx context.Context, spec Spec) error {
	spec.HeartbeatTimeout = cmp.Or(spec.HeartbeatTimeout, model.Duration(HeartbeatTimeout))
	options := client.StartWorkflowOptions{ID: batchWorkflowID(spec.ID), TaskQueue: WorkflowQueue}
	_, err := c.Temporal.ExecuteWorkflow(ctx, options, batchWorkflow, state{Spec: spec, Ledger: ledger{Limits: spec.Limits}})
	return err
}

// Running lists the batches that have not ended. One that was just submitted may be missing.
func (c Client) Running(ctx context.Context) (ids []string, err error) {
	request := &workflowservice.ListWorkflowExecutionsRequest{Query: "WorkflowType = '" + batchWorkflow + "' AND ExecutionStatus = 'Running'"}
	for {
		page, err := c.Temporal.ListWorkflow(ctx, request)
		if err != nil {
			return nil, err
		}
		for _, execution := range page.GetExecutions() {
			ids = append(ids, strings.TrimPrefix(execution.GetExecution().GetWorkflowId(), batchWorkflowID("")))
		}
		if request.NextPageToken = page.GetNextPageToken(); len(request.NextPageToken) == 0 {
			return ids, nil
		}
	}
}

func query[T any](ctx context.Context, c Client, id, name string, args ...any) (result T, _ error) {
	value, err := c.Temporal.QueryWorkflow(ctx, batchWorkflowID(id), "", name, args...)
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
	return result, err
}

// Heartbeat returns the latest of a task's live attempt, or the zero one.
func (c Client) Heartbeat(ctx context.Context, id string, task int) (beat Heartbeat, _ error) {
	described, err := c.Temporal.DescribeWorkflowExecution(ctx, taskWorkflowID(id, task), "")
	for _, activity := range described.GetPendingActivities() {
		err = converter.GetDefaultDataConverter().FromPayloads(activity.GetHeartbeatDetails(), &beat)
	}
	return beat, err
}

// Cancel stops a batch or one of its tasks, and does not wait for that.
func (c Client) Cancel(ctx context.Context, id string, cancel Cancel) error {
	return c.Temporal.SignalWorkflow(ctx, batchWorkflowID(id), "", cancelSignal, cancel)
}

// Claim reports what an attempt has spent, and asks for more. It may be repeated.
func (c Client) Claim(ctx context.Context, id string, claim Claim) (grant Grant, _ error) {
	update, err := c.Temporal.UpdateWorkflow(ctx, client.UpdateWorkflowOptions{
		WorkflowID: batchWorkflowID(id), UpdateName: claimUpdate, Args: []any{claim}, WaitForStage: client.WorkflowUpdateStageCompleted,
	})
	if err == nil {
		err = update.Get(ctx, &grant)
	}
	return grant, err
}

// PutAsk raises a worker's ask, or takes away one that is no longer open.
func (c Client) PutAsk(ctx context.Context, id string, key Key, ask model.Ask) error {
	return c.Temporal.SignalWorkflow(ctx, batchWorkflowID(id), "", askSignal, Ask{Key: key, Ask: ask})
}

// Answer gives a person's answer to an ask. The first one stands.
func (c Client) Answer(ctx context.Context, id, askID string, answer model.Answer) error {
	return c.Temporal.SignalWorkflow(ctx, batchWorkflowID(id), "", answerSignal, Ask{Ask: model.Ask{ID: askID}, Answer: &answer})
}

// AnswerTo returns the answer to an ask, or nil while there is none.
func (c Client) AnswerTo(ctx context.Context, id, askID string) (*model.Answer, error) {
	return query[*model.Answer](ctx, c, id, answerQuery, askID)
}
