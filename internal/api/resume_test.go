package api_test

import (
	"testing"

	"covey/internal/daemon/daemontest"
	"covey/internal/model"
)

func TestResumeRefusesWhatCannotGoOn(t *testing.T) {
	t.Parallel()
	m := daemontest.Start(t)
	resume := func(ref string, terms model.WorkflowTerms) error {
		return errorOf(m.Client.Resume(m.Context(), ref, model.ResumeRequest{Env: m.Env, WorkflowTerms: terms}))
	}
	done, live := m.StartWorker("a task", model.StatusCompleted), m.StartWorker(daemontest.TaskHang, model.StatusRunning)
	m.AwaitStatus(done.ParentID, model.StatusCompleted)
	m.AwaitStatus(live.ParentID, model.StatusRunning)

	expectCode(t, resume("nothing", model.WorkflowTerms{}), model.CodeNotFound, "no run is named")
	expectCode(t, resume(done.ID, model.WorkflowTerms{}), model.CodeInvalid, "not a batch, a team or a workflow")
	expectCode(t, resume(done.ParentID, model.WorkflowTerms{}), model.CodeConflict, "has completed")
	expectCode(t, resume(live.ParentID, model.WorkflowTerms{}), model.CodeConflict, "is still running")
	must(t, errorOf(m.Client.Cancel(m.Context(), live.ParentID, "")))
	expectCode(t, resume(live.ParentID, model.WorkflowTerms{Model: "other"}), model.CodeInvalid, "only a workflow")
}
