package cli

import (
	"context"
	"os"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"covey/internal/api/client"
	"covey/internal/model"
)

func (a *App) execCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "exec RUN|BRANCH -- COMMAND [ARGUMENT...]",
		Short: "Run a command in a run's worktree",
		Long: `Run a command in a run's worktree, in the directory that the run worked in.
The command has your terminal, and its output and exit status are covey's. What it changes there is part of the work.
For a host's run, it runs on the host, over SSH.`,
		Example: `  covey exec 9c1e -- make test
  covey exec 9c1e -- "$SHELL"`,
		DisableFlagsInUseLine: true,
		Args:                  a.checkExecArgs,
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, args []string) error {
			w, err := findOneWorktree(ctx, c, args[0])
			if err != nil {
				return err
			}
			if w.Host != "" {
				inTerminal := a.out.terminal && inForeground(a.Stdin)
				program, err := a.overSSH(ctx, c, w.Host, inTerminal, append([]string{"exec", w.RunID, "--"}, args[1:]...)...)
				if err != nil {
					return err
				}
				return a.become(program)
			}
			if err := os.Chdir(w.Dir); err != nil {
				return model.Conflict("cannot run in the worktree: %v", err).WithFix(`"covey show %s" says what has become of it.`, model.ShortID(w.RunID))
			}
			// The command replaces covey, so signals are its own. The shell finds it, and gives the usual status if it cannot.
			return syscall.Exec("/bin/sh", append([]string{"sh", "-c", `exec "$@"`, "covey"}, args[1:]...), a.Env.WithoutGitLocation().With("PWD", w.Dir))
		}),
	}
}

func (a *App) checkExecArgs(cmd *cobra.Command, args []string) error {
	var problem string
	switch dash := cmd.ArgsLenAtDash(); {
	case a.json:
		return model.Invalid("covey exec has no JSON: it prints what the command does").WithFix(`Leave out --json, or put it after "--" if it is the command's.`)
	case len(args) == 0 || args[0] == "" || dash == 0:
		problem = "the run is missing"
	case dash != 1:
		problem = `"--" must come between the run and the command`
	case len(args) == 1 || args[1] == "":
		problem = "the command is missing"
	default:
		return nil
	}
	return model.Invalid("%s", problem).WithFix("Usage: %s", cmd.UseLine())
}

// findOneWorktree returns a run's own worktree, or else the only one under it or the one that it shares. Its folder is there.
func findOneWorktree(ctx context.Context, c *client.Client, ref string) (w model.RunWorktree, err error) {
	diffs, err := c.OwnDiffs(ctx, ref)
	if err == nil && len(diffs) == 0 {
		diffs, err = c.Diffs(ctx, ref, false)
	}
	if err != nil {
		return w, err
	}
	if len(diffs) == 0 { // a host may say anything
		return w, model.NotFound("%s has no worktree", ref)
	}
	if len(diffs) > 1 {
		var lines []string
		for _, diff := range diffs {
			lines = append(lines, "  "+model.ShortID(diff.RunID)+"  "+diff.Branch)
		}
		return w, model.Invalid("%s has %d worktrees", ref, len(diffs)).WithFix("Name one of them:\n%s", strings.Join(lines, "\n"))
	}
	w = diffs[0].RunWorktree
	gone := model.Conflict("the worktree of %s has been removed", w.Branch)
	switch {
	case !w.Removed:
		return w, nil
	case w.LandedOn != "":
		return w, gone.WithFix("Its work has landed on %s: run the command there.", w.LandedOn)
	case w.Commits > 0:
		return w, gone.WithFix(`Its work is on that branch, which "git switch" checks out.`)
	}
	return w, gone.WithFix("It had no work. Run the command in %s.", w.Checkout)
}
