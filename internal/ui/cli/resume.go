package cli

import (
	"context"

	"github.com/spf13/cobra"

	"covey/internal/api/client"
	"covey/internal/model"
)

func (a *App) resumeCommand() *cobra.Command {
	return a.resuming(&cobra.Command{
		Short: "Go on with a batch, a team or a workflow that failed or was cancelled",
		Long: `Go on with a batch, a team or a workflow after a crash, a cancel or a limit, with this environment.
Nothing that was finished is repeated, and a worker that was interrupted continues its conversation.
Limits cover all that has been used so far, so raise the one that stopped it.
On the fleet, the unfinished tasks start over in a new batch.
Only a workflow takes another harness, model, check or pause.`,
		Example: `  covey resume 3fa2
  covey resume --max-cost 10 3fa2`,
	})
}

// resuming makes a command that has only its help one that resumes a run.
func (a *App) resuming(cmd *cobra.Command) *cobra.Command {
	var req model.ResumeRequest
	detach := workflowFlags(cmd, &req.WorkflowTerms)
	cmd.Use, cmd.Args = "resume [flags] RUN", argCount(1, 1)
	cmd.RunE = a.withDaemon(func(ctx context.Context, c *client.Client, args []string) error {
		req.Env = a.workerEnv()
		interrupts := catchInterrupts(ctx)
		defer interrupts.release()
		run, err := startWork(interrupts, func(ctx context.Context) (model.RunDetail, error) { return c.Resume(ctx, args[0], req) })
		switch {
		case err != nil:
			return err
		case run.Role == model.RoleWorkflow:
			return a.seeToWorkflow(c, run, *detach, interrupts)
		case run.Role == model.RoleBatch:
			return a.seeToBatch(c, model.Batch{Run: run.Run, Workers: run.Children}, *detach, interrupts)
		}
		team, err := c.Team(ctx, run.ID)
		if err != nil {
			return err
		}
		return a.seeToTeam(ctx, c, team, *detach, interrupts)
	})
	return cmd
}
