package daemon_test

import (
	"testing"
	"time"

	"covey/internal/daemon/daemontest"
	"covey/internal/model"
)

func TestALeaseRaisesLimitsAndEndsItsBatch(t *testing.T) {
	t.Parallel()
	m := daemontest.Start(t)
	c, ctx, long := m.Client, m.Context(), model.Duration(time.Hour)
	req := m.Request(daemontest.TaskWork)
	req.Lease, req.Limits.MaxTotalTokens = long, 5000
	batch, err := c.Start(ctx, req)
	must(t, err)

	must(t, c.RenewLease(ctx, batch.ID, model.LeaseRequest{Lease: long, Limits: model.Limits{MaxTotalTokens: 9000}}))
	if raised := m.AwaitStatus(batch.ID, model.StatusRunning); raised.Limits.MaxTotalTokens != 9000 {
		t.Errorf("the limits are %+v", raised.Limits)
	}
	must(t, c.RenewLease(ctx, batch.ID, model.LeaseRequest{Lease: 1}))
	if worker := m.AwaitStatus(batch.Workers[0].ID, model.StatusCancelled); worker.Reason != model.ReasonLeaseExpired {
		t.Errorf("the worker has ended for %q", worker.Reason)
	}

	unleased := m.StartWorker(daemontest.TaskHang, model.StatusRunning)
	for _, id := range []string{batch.ID, unleased.ParentID, unleased.ID} {
		if err := c.RenewLease(ctx, id, model.LeaseRequest{Lease: long}); err == nil || model.AsError(err).Code != model.CodeConflict {
			t.Errorf("a run without a lease is renewed with %v", err)
		}
	}
}
