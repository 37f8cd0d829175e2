package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"covey/internal/api/client"
	"covey/internal/model"
	"covey/internal/ui/view"
)

func (a *App) waitCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "wait RUN...",
		Short: "Follow runs to their end, and print their results",
		Long:  "Follow runs to their end, and print their results. Ctrl-C leaves them running.",
		Args:  takes(1, -1),
		RunE: a.connected(func(ctx context.Context, c *client.Client, refs []string) error {
			runs, err := a.findRuns(ctx, c, refs)
			if err != nil {
				return err
			}
			interrupts := catchInterrupts(ctx)
			defer interrupts.release()
			var outcome error
			for _, run := range runs {
				if err := a.follow(interrupts.first, c, run.ID, interrupts); errors.Is(err, errFailed) {
					outcome = err
				} else if err != nil {
					return err
				}
			}
			return outcome
		}),
	}
}

func (a *App) sendCommand() *cobra.Command {
	var (
		req  model.SendRequest
		wait bool
	)
	cmd := &cobra.Command{
		Use:   "send [flags] RUN MESSAGE...",
		Short: "Continue a worker's conversation, also after it has ended",
		Long: `Continue a worker's conversation, also after it has ended.
Limits cover a worker's whole life, so raise the one that stopped it.`,
		Example: `  covey send 3fa2 "Now add a test for it"
  covey send --wait --max-tokens 400k 3fa2 "Go on"`,
		Args: takes(2, -1),
		RunE: a.connected(func(ctx context.Context, c *client.Client, args []string) error {
			req.Message, req.Env = strings.Join(args[1:], " "), a.workerEnv()
			interrupts := catchInterrupts(ctx)
			defer interrupts.release()
			worker, err := c.Send(interrupts.first, args[0], req)
			if err != nil {
				return interrupts.explain(err)
			}
			if wait {
				return a.own(c, worker.ID, interrupts)
			}
			a.warnUntraced()
			return a.report(worker.Run, func() { a.hint(`Sent; "covey wait %s" prints the reply.`, model.ShortID(worker.ID)) })
		}),
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().BoolVar(&wait, "wait", false, "follow the worker, and print its reply")
	limitFlags(cmd.Flags(), &req.Limits)
	permissionsFlag(cmd, &req.Permissions)
	return cmd
}

func (a *App) cancelCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "cancel RUN...",
		Short: "Stop a worker, or all workers of a batch or a workflow",
		Args:  takes(1, -1),
		RunE: a.connected(func(ctx context.Context, c *client.Client, refs []string) error {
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
	return a.report(after.Run, func() {
		line := view.Join(model.ShortID(run.ID)+" "+view.Status(after.Status), view.Plain.Line(run.Title))
		if run.Status.Ended() {
			line = view.Join(line, "it had ended already")
		}
		a.out.print(line)
	})
}
