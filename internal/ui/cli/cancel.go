package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"covey/internal/api/client"
	"covey/internal/model"
	"covey/internal/ui/view"
)

func (a *App) cancelCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "cancel RUN...",
		Short: "Stop a worker, a batch or a workflow, or end a session's turn",
		Long: `Stop a worker, or all workers of a batch or a workflow.

For a session that you started yourself, end its turn, its subagents and its workers. The program
goes on running, and the conversation is kept. A subagent or a teammate can be stopped alone.`,
		Args: argCount(1, -1),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, refs []string) error {
			runs, err := a.findRuns(ctx, c, refs)
			for _, run := range runs {
				err = errors.Join(err, a.cancel(ctx, c, run))
			}
			return err
		}),
	}
}

func (a *App) cancel(ctx context.Context, c *client.Client, run model.Run) error {
	after, err := c.Cancel(ctx, run.ID, "")
	if err != nil {
		return err
	}
	if after.Note != "" {
		a.hint("%s", after.Note)
	}
	return a.report(after.Run, func() {
		line := view.Join(model.ShortID(run.ID)+" "+view.Status(after.Status), view.Plain.Line(run.Title))
		if run.Status.Ended() {
			line = view.Join(line, "it had ended already")
		}
		a.out.print(line)
	})
}
