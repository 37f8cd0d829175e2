package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"covey/internal/api/client"
	"covey/internal/model"
	"covey/internal/text"
	"covey/internal/ui/view"
)

func (a *App) pruneCommand() *cobra.Command {
	var (
		req model.PruneRequest
		yes bool
	)
	cmd := &cobra.Command{
		Use:   "prune --older-than AGE",
		Short: "Remove old history from covey's store, for good",
		Long: `Remove the trees that ended before a time, with their steps, usage, teams and audit entries, and their text in the search index.
The harnesses' own files stay, and covey never again reads anything older from them.
A tree that is live, or still has a worktree, is kept.`,
		Example: `  covey prune --older-than 90d --dry-run
  covey prune --older-than 2026-01-01`,
		Args: argCount(0, 0),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, _ []string) error {
			if err := req.Validate(); err != nil {
				return err
			}
			if err := a.syncIndex(ctx, c); err != nil {
				return err
			}
			if !req.DryRun && !yes && term.IsTerminal(int(a.Stdin.Fd())) {
				if err := a.confirmPrune(ctx, c, req.Before); err != nil {
					return err
				}
			}
			report, err := c.Prune(ctx, req)
			if err != nil {
				return err
			}
			return a.report(report, func() { a.out.print(describePrune(req, report)...) })
		}),
	}
	cmd.Flags().Var(timeFlag(&req.Before, false), "older-than", "an age such as 90d, or a date")
	cmd.Flags().BoolVar(&req.DryRun, "dry-run", false, "only say what would be removed")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask, on a terminal")
	return cmd
}

func (a *App) confirmPrune(ctx context.Context, c *client.Client, before time.Time) error {
	dryRun := model.PruneRequest{Before: before, DryRun: true}
	report, err := c.Prune(ctx, dryRun)
	if err != nil {
		return err
	}
	a.errOut.print(describePrune(dryRun, report)...)
	return a.confirm("Remove them for good?")
}

func describePrune(req model.PruneRequest, report model.PruneReport) []string {
	verb := "Removed"
	if req.DryRun {
		verb = "Would remove"
	}
	lines := []string{view.Join(fmt.Sprintf("%s %s that ended before %s", verb, text.Plural(report.Trees, "tree"), req.Before.Format(time.DateTime)),
		text.Plural(report.Runs, "run"), view.UsageSummary(report.Usage))}
	if report.Kept > 0 {
		lines = append(lines, fmt.Sprintf(`Kept %s with work in a worktree; "covey worktrees" lists them.`, text.Plural(report.Kept, "tree")))
	}
	return lines
}
