package pool

import (
	"context"
	"testing"

	"covey/internal/model"
	"covey/internal/run/plan"
	"covey/internal/store"
)

func TestAKilledDaemonLeavesWhatHadEndedAsItWas(t *testing.T) {
	inPool(t, func(f *fixture) {
		batch, leads := f.start(model.StartRequest{}, "lead")
		workers := f.delegate(leads[0], model.Limits{}, "a")
		f.started(2)["a"].end(nil)
		f.started(2)["lead"].end(nil)
		f.expect(leads[0], model.StatusCompleted, "")
		f.check(f.send(workers[0], "more", model.Limits{}))
		f.expect(leads[0], model.StatusRunning, model.ReasonSubagent)

		f.crash()

		f.expect(workers[0], model.StatusFailed, model.ReasonDaemonDied)
		f.expect(leads[0], model.StatusCompleted, "")
		f.expect(batch, model.StatusCompleted, "")
	})
}

func TestAKilledDaemonKeepsTheOutcomeOfALeadThatLeftAMessageUnread(t *testing.T) {
	inPool(t, func(f *fixture) {
		_, leads := f.start(model.StartRequest{}, "lead")
		workers := f.delegate(leads[0], model.Limits{}, "a")
		f.check(f.send(leads[0], "unread", model.Limits{}))
		f.check(f.pool.Cancel(f.Context(), leads[0], "unwanted"))
		f.check(f.send(workers[0], "more", model.Limits{}))

		f.crash()

		f.expect(leads[0], model.StatusCancelled, "unwanted")
	})
}

func TestAKilledDaemonFailsALeadThatHasWorkOfItsOwnAgain(t *testing.T) {
	inPool(t, func(f *fixture) {
		batch, leads := f.start(model.StartRequest{}, "lead")
		workers := f.delegate(leads[0], model.Limits{}, "a")
		f.check(f.pool.Cancel(f.Context(), batch, "unwanted"))
		f.check(f.send(workers[0], "more", model.Limits{}))
		f.check(f.send(leads[0], "you too", model.Limits{}))

		f.crash()

		f.expect(leads[0], model.StatusFailed, model.ReasonDaemonDied)
		f.expect(batch, model.StatusFailed, model.ReasonDaemonDied)
	})
}

func TestAKilledDaemonFailsAResumedWorkflowButNotItsEndedLead(t *testing.T) {
	inPool(t, func(f *fixture) {
		batch, leads := f.start(model.StartRequest{}, "lead")
		workflow := model.Run{ID: model.NewID(), ParentID: leads[0], Role: model.RoleWorkflow, Status: model.StatusPending, Limits: model.DefaultLimits}
		f.startPaused(workflow)
		steps := f.startUnder(plan.Parent{Run: workflow}, f.request(model.StartRequest{}, "step"))
		f.check(f.pool.Cancel(f.Context(), batch, "unwanted"))
		f.check(f.send(steps[0], "more", model.Limits{}))
		f.check(f.pool.Cancel(f.Context(), steps[0], "enough"))
		f.startPaused(f.expect(workflow.ID, model.StatusCancelled, "").Run)

		f.crash()

		f.expect(workflow.ID, model.StatusFailed, model.ReasonDaemonDied)
		f.expect(leads[0], model.StatusCancelled, "unwanted")
		f.expect(batch, model.StatusCancelled, "1 of 1 cancelled")
	})
}

// startPaused starts or resumes a workflow that waits until it is stopped.
func (f *fixture) startPaused(run model.Run) {
	f.Helper()
	f.check(f.pool.StartWorkflow(f.Context(), WorkflowSpec{
		Run: run, AlsoStore: func(*store.Tx) {},
		RunSteps: func(ctx context.Context, _ *Workflow) (model.Outcome, string) {
			<-ctx.Done()
			return model.Outcome{}, ""
		},
	}))
}
