package daemon_test

import (
	"testing"

	"covey/internal/daemon/daemontest"
	"covey/internal/model"
)

func TestAPausedWorkflowLetsTheDaemonStopAndIsResumedAtItsPause(t *testing.T) {
	t.Parallel()
	m := daemontest.New(t)
	m.WriteSettings(`{"workflows": {"w": {"steps": [{"id": "a", "prompt": "a", "pause": "always"}, {"id": "b", "prompt": "b"}]}}}`)
	d := m.StartDaemon()
	run, err := m.Client.StartWorkflow(m.Context(), model.WorkflowRequest{Name: "w", Task: "t", Dir: m.Project, Env: m.Env})
	must(t, err)
	m.AwaitStatus(run.ID, model.StatusBlocked)

	info, err := m.Client.Stop(m.Context(), false)
	must(t, err)
	must(t, d.Wait())
	if info.Workers != 0 {
		t.Errorf("%d workers would keep a newer binary from replacing the daemon", info.Workers)
	}

	m.StartDaemon()
	_, err = m.Client.Resume(m.Context(), run.ID, model.ResumeRequest{Env: m.Env})
	must(t, err)
	paused := m.AwaitStatus(run.ID, model.StatusBlocked)
	run, err = m.Client.Run(m.Context(), run.ID)
	must(t, err)
	if len(run.Children) != 1 || run.Children[0].Attempts != 1 {
		t.Errorf("it waits (%s) with the workers %+v", paused.Reason, run.Children)
	}
}
