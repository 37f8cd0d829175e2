package cli

import (
	"context"
	"strings"
	"time"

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
		Short: "Give a worker or a live session a message",
		Long: `Continue a worker's conversation, also after it has ended.
Limits cover a worker's whole life, so raise the one that stopped it.

A session that you started yourself takes a message too. An idle one starts a turn,
and a busy one reads it no later than at the end of its own.`,
		Example: `  covey send 3fa2 "Now add a test for it"
  covey send --wait --max-tokens 400k 3fa2 "Go on"`,
		Args: argCount(2, -1),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, args []string) error {
			req.Message = strings.Join(args[1:], " ")
			req.Env = a.workerEnv()
			interrupts := catchInterrupts(ctx)
			defer interrupts.release()
			sentAt := time.Now()
			run, err := startWork(interrupts, func(ctx context.Context) (model.RunDetail, error) { return c.Send(ctx, args[0], req) })
			if err != nil {
				return err
			}
			switch {
			case run.IsWatched() && wait:
				return interrupts.explain(a.printReply(interrupts.first, c, run.ID, sentAt))
			case run.IsWatched():
				return a.report(run.Run, func() { a.hint(`Sent; "covey show %s" has the conversation.`, model.ShortID(run.ID)) })
			case wait:
				return a.followOrCancel(c, run.Run, interrupts)
			}
			a.warnUntraced()
			return a.report(run.Run, func() { a.hint(`Sent; "covey wait %s" prints the reply.`, model.ShortID(run.ID)) })
		}),
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().BoolVar(&wait, "wait", false, "wait for the reply, and print it")
	limitFlags(cmd.Flags(), &req.Limits)
	permissionsFlag(cmd, &req.Permissions)
	return cmd
}
