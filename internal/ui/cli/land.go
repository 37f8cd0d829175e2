package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"covey/internal/api/client"
	"covey/internal/model"
	"covey/internal/text"
	"covey/internal/ui/progress"
	"covey/internal/ui/view"
)

// How much of a landing's files and output is printed. --json has all.
const landedFilesShown, landOutputLines = 20, 20

func (a *App) landCommand() *cobra.Command {
	var req model.LandRequest
	cmd := &cobra.Command{
		Use:   "land [flags] RUN|BRANCH",
		Short: "Check a run's work on top of your branch, and commit it there",
		Long: `Bring a run's work up to date with the target branch, check the result, commit it there,
and remove the worktree. A batch lands one worker after another, each as one commit.
On a conflict or a failed check, the target is untouched and the exit status is 1.`,
		Example: `  covey land 3fa2
  covey land 3fa2 --fix
  covey land 3fa2 --into release --pr`,
		Args: argCount(1, 1),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, args []string) error {
			req.Env = a.workerEnv()
			report, err := a.land(ctx, c, args[0], req)
			if err != nil {
				return err
			}
			if err := a.report(report, func() { a.printLandings(report.Landings) }); err != nil {
				return err
			}
			a.warn(report.Warnings)
			a.hintAfterLanding(report, req)
			if report.Status.Refused() {
				return errFailed
			}
			return nil
		}),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&req.Into, "into", "", "the target `BRANCH` (default: the one that the run was started on)")
	flags.BoolVar(&req.Fix, "fix", false, "hand a conflict or a failed check back to the worker, and try again")
	flags.BoolVar(&req.PR, "pr", false, "push a branch and open a pull request with gh, and leave the target alone")
	flags.IntVar(&req.Pick, "pick", 0, "of a best-of batch, land candidate `N`")
	flags.StringVarP(&req.Message, "message", "m", "", "the commit's `MESSAGE` (default: from the task)")
	checkFlags(flags, &req.CheckRequest)
	_ = flags.MarkHidden("check-retries") // it exists
	return cmd
}

// land shows a landing's progress until it is over.
func (a *App) land(ctx context.Context, c *client.Client, ref string, req model.LandRequest) (model.LandReport, error) {
	interrupts := catchInterrupts(ctx)
	defer interrupts.release()
	var following sync.WaitGroup
	defer following.Wait()
	ctx, stop := context.WithCancel(interrupts.first)
	defer stop()
	if id := ownerID(ctx, c, ref); id != "" {
		following.Go(func() { progress.NewTree(id).Landings(ctx, c, a.errOut) })
	}

	report, err := c.Land(ctx, ref, req)
	if _, isAnswer := errors.AsType[*model.Error](err); err != nil && !isAnswer {
		err = model.AsError(interrupts.explain(err)).WithFix(`Nothing is lost: the same command finishes the job.`)
	}
	return report, err
}

// ownerID returns the run that a run's prefix, a team or a branch names, or "".
func ownerID(ctx context.Context, c *client.Client, ref string) string {
	if run, err := c.Run(ctx, ref); err == nil {
		return run.ID
	}
	if diffs, _ := c.Diffs(ctx, ref, false); len(diffs) > 0 { // the landing reports a wrong name
		return diffs[0].RunID
	}
	return ""
}

func (a *App) printLandings(landings []model.RunLanding) {
	for _, l := range landings {
		a.out.print(view.Faint.Paint(model.ShortID(l.RunID)) + " " + view.Join(view.LandOutcome(l.Landing), passedCheck(l.Landing), view.Bold.Line(l.Title)))
		for _, file := range l.Files[:min(len(l.Files), landedFilesShown)] {
			a.out.print("  " + view.Cyan.Line(file))
		}
		if more := len(l.Files) - landedFilesShown; more > 0 {
			a.out.print(view.Faint.Paint(fmt.Sprintf("  and %d more", more)))
		}
		if l.Output != "" {
			lines := strings.Split(text.Safe(l.Output), "\n")
			for _, line := range lines[max(len(lines)-landOutputLines, 0):] {
				a.out.print(view.Faint.Paint("  │ ") + line)
			}
		}
	}
}

func passedCheck(l model.Landing) string {
	if l.Status != model.LandLanded {
		return ""
	}
	return view.Check(l.Check)
}

// hintAfterLanding says what to type next.
func (a *App) hintAfterLanding(report model.LandReport, req model.LandRequest) {
	for _, l := range report.Landings {
		id := model.ShortID(l.RunID)
		again := landLine(id, req)
		switch {
		case l.PullRequest != "" && strings.HasPrefix(l.Branch, model.FleetBranches):
			a.hint(`The worktree stays, for "covey exec %s". After that, "%s" adds to the pull request.`, id, again)
		case l.PullRequest != "":
			a.hint(`The worktree stays, for "covey send %s". After that, "%s" adds to the pull request.`, id, again)
		case !l.Status.Refused():
		case l.Fixable && !req.Fix:
			a.hint(`"%s --fix" hands it back to the worker.`, again)
		case l.Status == model.LandConflict && !l.Fixable:
			a.hint(`Clear that up, and run "%s" again.`, again)
		case !l.Fixable:
			a.hint(`Mend it with "covey exec %s", and run "%s" again.`, id, again)
		default:
			a.hint(`Mend it with "covey send %s" or "covey exec %[1]s", and run "%s" again.`, id, again)
		}
	}
	if len(report.Unpicked) > 0 {
		var ids []string
		for _, id := range report.Unpicked {
			ids = append(ids, model.ShortID(id))
		}
		a.hint(`"covey worktrees remove %s" removes the other candidates.`, strings.Join(ids, " "))
	}
}

// landLine is the command that lands one run with the same target, check and message.
func landLine(id string, req model.LandRequest) string {
	words := []string{"covey", "land", id}
	if req.Into != "" {
		words = append(words, "--into", req.Into)
	}
	if req.PR {
		words = append(words, "--pr")
	}
	if req.Check != nil {
		words = append(words, "--check", *req.Check)
	}
	if req.Message != "" {
		words = append(words, "--message", req.Message)
	}
	return text.ShellLine(words...)
}
