package batch

import (
	"context"
	"fmt"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflowservice/v1"
)

// RunningSince lists the batches that have not ended, and those that have completed after a time, unless that is zero.
// One that was just submitted may be missing.
func (c Client) RunningSince(ctx context.Context, since time.Time) (ids []string, err error) {
	filter := "ExecutionStatus = 'Running'"
	if !since.IsZero() {
		filter += fmt.Sprintf(" OR (ExecutionStatus = 'Completed' AND CloseTime > '%s')", since.UTC().Format(time.RFC3339Nano))
	}
	request := &workflowservice.ListWorkflowExecutionsRequest{Query: fmt.Sprintf("WorkflowType = '%s' AND (%s)", batchWorkflow, filter)}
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

// WasAborted reports whether a batch's workflow has closed short of its end, as when somebody terminates it in Temporal.
// Its Progress then stands still.
func (c Client) WasAborted(ctx context.Context, id string) (bool, error) {
	described, err := c.Temporal.DescribeWorkflow(ctx, batchWorkflowID(id), "")
	if err != nil {
		return false, err
	}
	switch described.Status {
	case enums.WORKFLOW_EXECUTION_STATUS_TERMINATED, enums.WORKFLOW_EXECUTION_STATUS_FAILED,
		enums.WORKFLOW_EXECUTION_STATUS_CANCELED, enums.WORKFLOW_EXECUTION_STATUS_TIMED_OUT:
		return true, nil
	}
	return false, nil
}
