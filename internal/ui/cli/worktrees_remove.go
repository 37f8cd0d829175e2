package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"covey/internal/api/client"
	"covey/internal/model"
	"covey/internal/text"
)

// worktreeRemover removes worktrees, and says what has become of each.
type worktreeRemover struct {
	app               *App
	landedOnly, force bool
}

func (a *App) removeWorktreesCommand() *cobra.Command {
	r := worktreeRemover{app: a}
	cmd := &cobra.Command{
		Use:   "remove [--landed] [RUN|BRANCH...]",
		Short: "Remove worktrees, and keep their work on their branches",
		Long: `Remove worktrees. A batch, a team or a workflow stands for all the worktrees under it.
What is left in one is committed first, and its branch stays unless its work has landed. Files that git ignores are deleted.`,
		Example: `  covey worktrees remove 3fa2
  covey worktrees remove --landed`,
		Args: func(cmd *cobra.Command, args []string) error {
			if r.landedOnly {
				return argCount(0, -1)(cmd, args)
			}
			return argCount(1, -1)(cmd, args)
		},
		RunE: a.withDaemon(r.run),
	}
	cmd.Flags().BoolVar(&r.landedOnly, "landed", false, "remove only those whose work has landed")
	cmd.Flags().BoolVar(&r.force, "force", false, "also delete work that cannot be committed, such as a nested repository")
	return cmd
}

// run goes on past a worktree that must stay, and fails at the end.
func (r *worktreeRemover) run(ctx context.Context, c *client.Client, refs []string) error {
	ids, err := r.selectRuns(ctx, c, refs)
	if err != nil {
		return err
	}
	if len(ids) == 0 {
		r.app.hint("There is no such worktree to remove.")
	}
	removed := []model.RemovedWorktree{}
	var refusal error
	for _, id := range ids {
		w, err := c.RemoveWorktree(ctx, id, r.force)
		if err == nil {
			removed = append(removed, w)
			r.describe(w)
			continue
		}
		if refusal != nil {
			r.app.printError(model.AsError(refusal))
		}
		refusal = err
	}
	if refusal != nil && len(removed) == 0 {
		return refusal
	}
	return cmp.Or(r.app.report(removed, func() {}), refusal)
}

// selectRuns returns the runs whose worktrees are to go.
func (r *worktreeRemover) selectRuns(ctx context.Context, c *client.Client, refs []string) (ids []string, err error) {
	if len(refs) == 0 {
		refs = []string{""}
	}
	for _, ref := range refs {
		found, err := c.FindWorktrees(ctx, model.WorktreeQuery{Under: ref})
		if err != nil {
			return nil, err
		}
		for _, w := range found {
			if (w.LandedOn != "" || !r.landedOnly) && !slices.Contains(ids, w.RunID) {
				ids = append(ids, w.RunID)
			}
		}
		if len(found) > 0 || r.landedOnly {
			continue
		}
		// A worktree that has gone may have left a branch that can go now.
		gone, err := c.OwnDiffs(ctx, ref)
		if err != nil {
			return nil, err
		}
		for _, w := range gone {
			ids = append(ids, w.RunID)
		}
	}
	return ids, nil
}

func (r *worktreeRemover) describe(w model.RemovedWorktree) {
	const mostNames = 10
	sentences := []string{"Removed the worktree of " + w.Branch + "."}
	if w.Committed {
		sentences = append(sentences, "What was left in it is committed.")
	}
	if w.Commits > 0 {
		sentences = append(sentences, fmt.Sprintf(`The branch keeps its %s; "git branch -D" deletes it.`, text.Plural(w.Commits, "commit")))
	}
	r.app.hint("%s", strings.Join(sentences, " "))
	if names := w.Deleted; len(names) > 0 {
		if len(names) > mostNames {
			names = append(names[:mostNames:mostNames], fmt.Sprintf("and %d more", len(names)-mostNames))
		}
		r.app.hint("  Deleted with it, as git ignores them: %s", text.Line(strings.Join(names, ", "), 600))
	}
	r.app.warn(w.Warnings)
}
