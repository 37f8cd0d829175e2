package machine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"covey/internal/model"
	"covey/internal/remote/fleet"
	"covey/internal/remote/fleet/batch"
)

// recordingTemporal notes the claims and failures that an attempt sends.
type recordingTemporal struct {
	client.Client
	sent []string
}

func (r *recordingTemporal) UpdateWorkflow(_ context.Context, options client.UpdateWorkflowOptions) (client.WorkflowUpdateHandle, error) {
	claim := options.Args[0].(batch.Claim)
	r.sent = append(r.sent, fmt.Sprintf("claim after %d tokens, final: %v", claim.Usage.Total(), claim.Final))
	return nil, serviceerror.NewNotFound("no such batch")
}

func (r *recordingTemporal) CompleteActivity(_ context.Context, _ []byte, _ any, failure error) error {
	r.sent = append(r.sent, failure.Error())
	return nil
}

func TestAnAllowanceIsNotFreedWhileItsWorkerMayBeSpending(t *testing.T) {
	for status, want := range map[model.Status][]string{
		model.StatusRunning:   {"box: the machine has lost its daemon"},
		model.StatusCancelled: {"claim after 7 tokens, final: true", "box: the machine has lost its daemon"},
	} {
		temporal := new(recordingTemporal)
		m := &machine{
			Config: Config{Name: "box"}, conn: &fleet.Conn{Client: temporal}, batches: batch.Client{Temporal: temporal},
			redactor: newRedactor(nil, nil), reporting: t.Context(),
		}
		// The work ends at once, since the attempt has no number.
		a := &attempt{machine: m, repo: new(repository), hasClaimed: true}
		a.state.tree = model.Run{ID: "tree", Status: status, TreeUsage: model.Usage{Tokens: model.Tokens{Input: 7}}}
		if _, err := a.run(t.Context(), t.Context()); errors.Is(err, errUnstopped) == status.Ended() {
			t.Errorf("with a %s worker, the attempt ends with %v", status, err)
		}
		a.giveBack(errUnstopped)
		m.reports.Wait()
		if !slices.Equal(temporal.sent, want) {
			t.Errorf("with a %s worker, Temporal gets %q", status, temporal.sent)
		}
	}
}
