package batch

import (
	"context"
	"testing"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
)

// failingUpdates fails each update with the next of its errors.
type failingUpdates struct {
	client.Client
	errs []error
}

func (c *failingUpdates) UpdateWorkflow(context.Context, client.UpdateWorkflowOptions) (client.WorkflowUpdateHandle, error) {
	err := c.errs[0]
	c.errs = c.errs[1:]
	return nil, err
}

func TestAClaimThatIsAbortedWithItsStepIsMadeAgain(t *testing.T) {
	server := &failingUpdates{errs: []error{serviceerror.NewWorkflowNotReady("aborted"), serviceerror.NewNotFound("closed")}}
	if grant, err := (Client{server}).Claim(t.Context(), "id", Claim{}); err != nil || grant.Refusal != "the batch has ended" {
		t.Errorf("the claim was granted %+v, %v", grant, err)
	}
}
