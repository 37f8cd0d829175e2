package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"covey/internal/api/client"
)

func (a *App) waitCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "wait RUN...",
		Short: "Follow runs to their end, and print their results",
		Long:  "Follow runs to their end, and print their results. Ctrl-C leaves them running.",
		Args:  argCount(1, -1),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, refs []string) error {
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
