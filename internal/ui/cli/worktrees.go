package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"covey/internal/api/client"
	"covey/internal/model"
	"covey/internal/text"
	"covey/internal/ui/view"
)

func (a *App) worktreesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "worktrees [remove]", Short: "List the runs' worktrees, or remove one", Args: argCount(0, 0),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, _ []string) error {
			all, err := c.Worktrees(ctx)
			if err != nil {
				return err
			}
			return a.report(all, func() { a.printWorktrees(all) })
		}),
	}
	cmd.AddCommand(&cobra.Command{
		Use:   "remove RUN|BRANCH...",
		Short: "Remove worktrees, with what is not committed",
		Long:  "Remove worktrees, with what is not committed.\nA branch goes too, unless it has commits that none of your own branches has.",
		Args:  argCount(1, -1),
		RunE:  a.withDaemon(a.removeWorktrees),
	})
	return cmd
}

func (a *App) printWorktrees(all []model.RunWorktree) {
	if len(all) == 0 {
		a.hint(`There are no worktrees. "covey run --worktree TASK" gives a worker one.`)
		return
	}
	var rows [][]string
	for _, w := range all {
		rows = append(rows, []string{
			view.Faint.Paint(model.ShortID(w.RunID)), view.Status(w.Status), view.Project(model.Run{Project: w.Project}),
			view.Cyan.Line(w.Branch), worktreeChanges(w), view.Faint.Line(w.Path),
		})
	}
	a.out.printTable([]view.Column{
		{Title: "RUN"},
		{Title: "STATUS"},
		{Title: "PROJECT", Optional: true},
		{Title: "BRANCH", MinWidth: 24},
		{Title: "WORK", MinWidth: 18},
		{Title: "PATH", Optional: true},
	}, rows)
}

func worktreeChanges(w model.RunWorktree) string {
	if w.Problem != "" {
		return view.Red.Line("unreadable: " + w.Problem)
	}
	return view.WorktreeChanges(w.Worktree)
}

func (a *App) removeWorktrees(ctx context.Context, c *client.Client, refs []string) error {
	var removed []model.RunWorktree
	for _, ref := range refs {
		w, err := c.RemoveWorktree(ctx, ref)
		if err != nil {
			return err
		}
		removed = append(removed, w)
		if w.Commits == 0 {
			a.hint("Removed the worktree of %s.", w.Branch)
		} else {
			a.hint(`Removed the worktree of %s. The branch keeps its %s; "git branch -D" deletes it.`, w.Branch, text.Plural(w.Commits, "commit"))
		}
	}
	return a.report(removed, func() {})
}

// printBranches names the worktrees of a tree that its results have not, and says how to see the work.
func (a *App) printBranches(rootID string, all, printed []model.Run) {
	hasWork := false
	for _, run := range all {
		if run.Worktree == nil {
			continue
		}
		hasWork = hasWork || run.Worktree.Files > 0
		if !a.json && !slices.ContainsFunc(printed, func(other model.Run) bool { return other.ID == run.ID }) {
			a.out.print(view.Join(view.Bold.Line(run.Handle), view.Worktree(run)))
		}
	}
	if hasWork {
		a.hint(`"covey diff %s" shows the changes, and "covey worktrees" where they are.`, model.ShortID(rootID))
	}
}
