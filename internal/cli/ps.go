package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"covey/internal/model"
	"covey/internal/text"
	"covey/internal/view"
)

func (a *App) psCommand() *cobra.Command {
	var query model.RunQuery
	cmd := &cobra.Command{
		Use:   "ps",
		Short: "List live runs as trees",
		Args:  takes(0, 0),
		RunE:  func(cmd *cobra.Command, _ []string) error { return a.ps(cmd.Context(), query) },
	}
	cmd.Flags().BoolVarP(&query.All, "all", "a", false, "include the runs that have ended")
	cmd.Flags().VarP(parsed[int]{&query.Limit, "N", parseCount[int]}, "limit", "n", "list only the newest N trees")
	return cmd
}

func (a *App) ps(ctx context.Context, query model.RunQuery) error {
	c, err := a.connect(ctx)
	if err != nil {
		return err
	}
	runs, err := c.Runs(ctx, query)
	if err != nil {
		return err
	}
	return a.report(runs, func() {
		switch {
		case len(runs) > 0:
			a.printRuns(runs)
		case query.All:
			a.hint(`There are no runs yet; "covey run TASK" starts one.`)
		default:
			a.hint(`Nothing is live; "covey ps --all" lists what has ended.`)
		}
	})
}

// printRuns prints runs that follow their parents. A run's figures include its descendants'.
func (a *App) printRuns(runs []model.Run) {
	now, branches := time.Now(), view.Branches(runs)
	rows := make([][]string, len(runs))
	for i, run := range runs {
		rows[i] = []string{
			model.ShortID(run.ID), view.Status(run.Status), text.Age(now.Sub(run.CreatedAt)), view.Plain.Line(run.Harness), view.Project(run),
			view.Tokens(run.TreeUsage, 0), text.Cost(run.TreeUsage), branches[i] + view.Join(view.Plain.Line(run.Title), view.Doing(run)),
		}
	}
	a.out.printTable([]view.Column{
		{Title: "ID"},
		{Title: "STATUS"},
		{Title: "AGE", Right: true},
		{Title: "HARNESS", Spare: true},
		{Title: "PROJECT", Least: 12, Spare: true},
		{Title: "TOKENS", Right: true},
		{Title: "COST", Right: true},
		{Title: "TITLE", Least: 28},
	}, rows)
}
