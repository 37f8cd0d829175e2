package cli

import (
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"covey/internal/api/client"
	"covey/internal/model"
	"covey/internal/ui/view"
)

const nothingWaits = "Nothing waits for you."

func (a *App) asksCommand() *cobra.Command {
	var host string
	cmd := &cobra.Command{
		Use:   "asks [ASK|RUN]",
		Short: "List what waits for you: asks, then unread runs",
		Long:  "List what waits for you: the asks, and then the unread runs with their last lines. An argument names one ask.\nThe JSON has only the asks.",
		Args:  argCount(0, 1),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, args []string) error {
			if err := c.Look(ctx); err != nil {
				return err
			}
			waiting, err := listWaiting(ctx, c)
			if err != nil {
				return err
			}
			waiting = slices.DeleteFunc(waiting, func(w model.Waiting) bool { return !model.PassesHostFilter(host, w.Run.Host) })
			if len(args) > 0 {
				named, err := c.Ask(ctx, args[0])
				if err != nil {
					return err
				}
				waiting = slices.DeleteFunc(waiting, func(w model.Waiting) bool { return w.Ask == nil || w.Ask.ID != named.ID })
			}
			asks := []model.Ask{}
			for _, w := range waiting {
				if w.Ask != nil {
					asks = append(asks, *w.Ask)
				}
			}
			return a.report(asks, func() {
				if len(waiting) == 0 {
					a.hint(nothingWaits)
				}
				hosts := hostsOfWaiting(ctx, c, waiting...)
				for i, w := range waiting {
					if i > 0 {
						a.out.print("")
					}
					a.printWaiting(w, hosts)
				}
				a.warnOfStale(hosts)
			})
		}),
	}
	a.hostFilterFlag(cmd, &host)
	return cmd
}

// listWaiting also serves with an older daemon, which stays for as long as it has workers and knows only of asks.
func listWaiting(ctx context.Context, c *client.Client) ([]model.Waiting, error) {
	waiting, err := c.Waiting(ctx)
	if !model.IsNotFound(err) {
		return waiting, err
	}
	asks, err := c.Asks(ctx)
	for _, ask := range asks {
		detail, _ := c.Run(ctx, ask.RunID) // an ask can be shown without it
		waiting = append(waiting, model.Waiting{Ask: &ask, Run: detail.Run, Since: ask.CreatedAt})
	}
	return waiting, err
}

// printWaiting prints all of an ask, or the last lines of an unread run.
func (a *App) printWaiting(w model.Waiting, hosts view.Hosts) {
	a.out.print(view.Cut(view.WaitingHeading(w, hosts, time.Now()), a.out.width))
	width := a.out.widthLess(2)
	lines := view.LastLines(w, width)
	if w.Ask != nil {
		ask := *w.Ask
		lines = slices.Concat(view.AskText(ask, width), view.WhyNoRule(ask, width), view.Choices(ask, width), view.LikeOffer(ask, "like", width))
		lines = append(lines, view.Faint.Paint(view.AnswerHint(ask)))
	}
	for _, line := range lines {
		a.out.print("  " + line)
	}
}

// markRead notes that the user has looked at a run. That is refused to an agent, which may look all the same.
func markRead(ctx context.Context, c *client.Client, id string) { _ = c.MarkRead(ctx, id) }
