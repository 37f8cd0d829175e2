package api_test

import (
	"io"
	"testing"
	"time"

	"covey/internal/api/client"
	"covey/internal/daemon/daemontest"
	"covey/internal/model"
)

func errorOf[T any](_ T, err error) error { return err }

// The client and the server each spell out the paths, so only a call shows that they agree.
func TestEachReportOfTheClientReachesItsRoute(t *testing.T) {
	t.Parallel()
	m := daemontest.Start(t)
	c, ctx := m.Client, m.Context()
	worker := m.StartWorker("a task", model.StatusCompleted)

	for name, err := range map[string]error{
		"Agents":        errorOf(c.Agents(ctx)),
		"Audit":         errorOf(c.Audit(ctx, worker.ID, 10)),
		"Histories":     errorOf(c.Histories(ctx)),
		"IndexProgress": errorOf(c.IndexProgress(ctx)),
		"LatestSteps":   errorOf(c.LatestSteps(ctx, worker.ID, 1)),
		"Look":          c.Look(ctx),
		"Prices":        errorOf(c.Prices(ctx)),
		"ProjectFiles":  errorOf(c.ProjectFiles(ctx)),
		"Stats":         errorOf(c.Stats(ctx, time.Now())),
		"Steps":         errorOf(c.Steps(ctx, worker.ID, false)),
		"Sync":          c.Sync(ctx),
		"Teams":         errorOf(c.Teams(ctx, true)),
		"Telemetry":     errorOf(c.Telemetry(ctx)),
		"Usage":         errorOf(c.Usage(ctx, client.UsageQuery{})),
		"Workflows":     errorOf(c.Workflows(ctx)),
		"Worktrees":     errorOf(c.Worktrees(ctx)),
	} {
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAnUnknownReferenceIsNotFoundAndNamed(t *testing.T) {
	t.Parallel()
	m := daemontest.Start(t)
	c, ctx := m.Client, m.Context()
	const ref = "nobody"

	for name, err := range map[string]error{
		"Ask":            errorOf(c.Ask(ctx, ref)),
		"Audit":          errorOf(c.Audit(ctx, ref, 10)),
		"Cancel":         errorOf(c.Cancel(ctx, ref, "")),
		"Diffs":          errorOf(c.Diffs(ctx, ref, false)),
		"Patch":          c.Patch(ctx, ref, io.Discard),
		"RemoveWorktree": errorOf(c.RemoveWorktree(ctx, ref, false)),
		"Run":            errorOf(c.Run(ctx, ref)),
		"Show":           errorOf(c.Show(ctx, ref)),
		"StepText":       errorOf(c.StepText(ctx, ref, "1")),
		"Steps":          errorOf(c.Steps(ctx, ref, false)),
		"StopTeam":       errorOf(c.StopTeam(ctx, ref)),
		"Team":           errorOf(c.Team(ctx, ref)),
	} {
		// The quotes tell this error from that of a missing route.
		t.Run(name, func(t *testing.T) { expectCode(t, err, model.CodeNotFound, `"`+ref+`"`) })
	}
}
