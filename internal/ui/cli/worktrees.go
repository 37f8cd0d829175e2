package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"covey/internal/api/client"
	"covey/internal/model"
	"covey/internal/ui/view"
)

func (a *App) worktreesCommand() *cobra.Command {
	var query model.WorktreeQuery
	cmd := &cobra.Command{
		Use: "worktrees [remove]", Short: "List the runs' worktrees and what has landed, or remove some", Args: argCount(0, 0),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, _ []string) error {
			all, err := c.FindWorktrees(ctx, query)
			if err != nil {
				return err
			}
			return a.report(all, func() { a.printWorktrees(all, query) })
		}),
	}
	cmd.Flags().BoolVarP(&query.All, "all", "a", false, "add the removed ones that had work, such as those that covey has landed")
	cmd.AddCommand(a.removeWorktreesCommand())
	return cmd
}

func (a *App) printWorktrees(all []model.RunWorktree, query model.WorktreeQuery) {
	switch {
	case len(all) > 0:
	case query.All:
		a.hint(`There are no worktrees. "covey run --worktree TASK" gives a worker one.`)
		return
	default:
		a.hint(`There are no worktrees. "covey run --worktree TASK" gives a worker one, and --all adds those that have gone.`)
		return
	}
	projectName := view.ProjectNames(all, func(w model.RunWorktree) string { return w.Project })
	var rows [][]string
	for _, w := range all {
		rows = append(rows, []string{
			view.Faint.Paint(model.ShortID(w.RunID)), view.Status(w.Status), projectName(w),
			view.Cyan.Line(w.Branch), worktreeChanges(w), view.WorktreeCheck(w), view.WorktreeLanding(w), view.Faint.Line(worktreePath(w)),
		})
	}
	a.out.printTable([]view.Column{
		{Title: "RUN"},
		{Title: "STATUS"},
		{Title: "PROJECT", Optional: true},
		{Title: "BRANCH", MinWidth: 16},
		{Title: "WORK", MinWidth: 14},
		{Title: "CHECK", MinWidth: 6},
		{Title: "LANDED", MinWidth: 12},
		{Title: "PATH", Optional: true},
	}, rows)
	if slices.ContainsFunc(all, func(w model.RunWorktree) bool { return w.LandedOn != "" && !w.Removed }) {
		a.hint(`"covey worktrees remove --landed" removes those that have landed.`)
	}
}

func worktreePath(w model.RunWorktree) string {
	if w.Removed {
		return ""
	}
	return w.Path
}

func worktreeChanges(w model.RunWorktree) string {
	if w.Problem != "" {
		return view.Red.Line("unreadable: " + w.Problem)
	}
	return view.WorktreeChanges(w.Worktree)
}

// printBranches names the worktrees of a tree that its results have not, and says how to see the work.
func (a *App) printBranches(rootID string, all, printed []model.Run) {
	hasWork, land := false, "covey land "+model.ShortID(rootID)
	for _, run := range all {
		if run.ID == rootID && run.BestOf > 0 {
			land += " --pick N"
		}
		if run.Worktree == nil || run.LeftNoBranch() {
			continue
		}
		hasWork = hasWork || run.Worktree.Files > 0 && !run.Worktree.HasLanded()
		if !a.json && !slices.ContainsFunc(printed, func(other model.Run) bool { return other.ID == run.ID }) {
			a.out.print(view.Join(view.Bold.Line(run.Handle), view.Worktree(run)))
		}
	}
	if hasWork {
		a.hint(`"covey diff %s" shows the changes, and "%s" puts them on your branch.`, model.ShortID(rootID), land)
	}
}
