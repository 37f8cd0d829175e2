package cli

import (
	"context"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"covey/internal/api/client"
	"covey/internal/model"
	"covey/internal/ui/view"
)

func (a *App) diffCommand() *cobra.Command {
	var stat bool
	cmd := &cobra.Command{
		Use:   "diff [--stat] RUN|BRANCH",
		Short: "Show the work in a run's worktree, or in those of its workers",
		Long: `Show the work in a run's worktree, or in those of its workers: commits, edits and untracked files together.
To a pipe or a file it writes an exact patch, with binary files. "covey land" puts the work on your branch.`,
		Example: `  covey diff --stat 3fa2
  covey diff 9c1e > change.patch`,
		Args: argCount(1, 1),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, args []string) error {
			// Even a dumb terminal obeys escapes.
			exact := !stat && !a.json && !term.IsTerminal(int(a.Stdout.Fd()))
			diffs, err := c.Diffs(ctx, args[0], !stat && !exact)
			if err != nil {
				return err
			}
			if exact {
				err = a.writePatches(ctx, c, diffs)
			} else {
				err = a.report(diffs, func() { a.printDiffs(diffs, stat) })
			}
			for _, diff := range diffs {
				if diff.Problem != "" && err == nil {
					return &model.Error{Code: model.CodeInternal, Message: "cannot read the worktree " + diff.Path + ": " + diff.Problem}
				}
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&stat, "stat", false, "list the files, without their changes")
	return cmd
}

// writePatches sets several patches apart with comments, which git skips.
func (a *App) writePatches(ctx context.Context, c *client.Client, diffs []model.Diff) error {
	for _, diff := range diffs {
		if len(diffs) > 1 {
			a.out.print("# " + diffHeading(diff))
		}
		if len(diff.Changes) > 0 {
			if err := c.Patch(ctx, diff.RunID, a.Stdout); err != nil {
				return err
			}
		} else if len(diffs) == 1 {
			a.errOut.print(diffHeading(diff))
		}
	}
	return nil
}

func diffHeading(diff model.Diff) string {
	return view.Join(view.Bold.Line(diff.Name+" "+diff.Title), view.Cyan.Line(diff.Branch), worktreeChanges(diff.RunWorktree))
}

func (a *App) printDiffs(diffs []model.Diff, stat bool) {
	for i, diff := range diffs {
		if i > 0 {
			a.out.print("")
		}
		a.out.print(diffHeading(diff))
		if stat {
			a.printChanges(diff.Changes)
			continue
		}
		a.out.print(view.FileChanges(diff)...)
	}
}

func (a *App) printChanges(changes []model.FileChange) {
	var rows [][]string
	for _, change := range changes {
		rows = append(rows, []string{view.Faint.Paint("  " + change.Change), view.ChangeName(change), view.ChangeSize(change)})
	}
	a.out.printTable([]view.Column{{}, {MinWidth: 20}, {}}, rows)
}
