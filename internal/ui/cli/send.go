package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"covey/internal/api/client"
	"covey/internal/model"
)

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
		Args: argCount(2, -1),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, args []string) error {
			req.Message = strings.Join(args[1:], " ")
			req.Env = a.workerEnv()
			interrupts := catchInterrupts(ctx)
			defer interrupts.release()
			worker, err := c.Send(interrupts.first, args[0], req)
			if err != nil {
				return interrupts.explain(err)
			}
			if wait {
				return a.followOrCancel(c, worker.ID, interrupts)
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
