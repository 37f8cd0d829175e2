package cli

import (
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"covey/internal/api/client"
	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/sys/statedir"
	"covey/internal/ui/view"
)

func (a *App) quotaCommand() *cobra.Command {
	var host string
	cmd := &cobra.Command{
		Use:   "quota",
		Short: "Show how much of each subscription is used, and when it will run out",
		Long: `Show each window of each subscription: its use, its reset, the age of the reading, and when it will run out at this rate.
The readings are those that the harnesses get with their model calls. covey reads no credential, and asks no vendor.`,
		Args: argCount(0, 0),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, _ []string) error {
			if err := a.syncIndex(ctx, c); err != nil {
				return err
			}
			quotas, err := c.Quota(ctx)
			if err != nil {
				return err
			}
			quotas = quotaOfHost(quotas, host)
			return a.report(quotas, func() {
				a.printQuota(quotas, hostsOf(ctx, c, quotas, func(q model.Quota) string { return q.Host }))
			})
		}),
	}
	a.hostFilterFlag(cmd, &host)
	return cmd
}

func quotaOfHost(quotas []model.Quota, filter string) []model.Quota {
	return slices.DeleteFunc(quotas, func(q model.Quota) bool { return !model.PassesHostFilter(filter, q.Host) })
}

func (a *App) printQuota(quotas []model.Quota, hosts view.Hosts) {
	if len(quotas) == 0 {
		a.hint("There is no reading.")
		return
	}
	a.out.print(view.QuotaTable(quotas, hosts, time.Now(), a.out.width)...)
	if dir, err := statedir.Find(a.Env); err == nil && lacksStatusLine(quotas, a.Harnesses(dir)) {
		a.hint(`A reading comes with each model call on a subscription: from your own Claude Code sessions, after "covey setup --statusline".`)
	}
}

// lacksStatusLine reports whether a harness whose status line could give readings has none that holds.
func lacksStatusLine(quotas []model.Quota, harnesses []harness.Harness) bool {
	return slices.ContainsFunc(quotas, func(q model.Quota) bool {
		_, hasStatusLine := harness.Find[harness.GaugeSource](harnesses, q.Harness)
		return hasStatusLine && q.Host == "" && q.UsedPercent == nil
	})
}
