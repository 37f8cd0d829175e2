package cli

import (
	"context"
	"errors"
	"fmt"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"covey/internal/api/client"
	"covey/internal/model"
	"covey/internal/text"
	"covey/internal/ui/progress"
	"covey/internal/ui/view"
)

// printDetached reports a run that this command started and does not follow.
func (a *App) printDetached(started model.Batch, what string) error {
	a.warn(started.Warnings)
	a.hint(`Started %s; "covey wait %s" follows the work.`, what, model.ShortID(started.ID))
	return a.report(started, func() { a.out.print(started.ID) })
}

// followOrCancel follows a run that this command started, and cancels it if the command is interrupted.
func (a *App) followOrCancel(c *client.Client, run model.Run, interrupts *interrupts) error {
	defer a.cancelOnInterrupt(c, run, interrupts)()
	return a.follow(interrupts.second, c, run.ID, interrupts)
}

// cancelOnInterrupt holds until the function that it returns is called. Another machine's work outlasts this one's shutdown, so only Ctrl-C cancels that.
func (a *App) cancelOnInterrupt(c *client.Client, run model.Run, interrupts *interrupts) (stop func()) {
	id := run.ID
	interrupts.sparesWork.Store(run.IsRemote())
	signal.Notify(interrupts.signals, syscall.SIGPIPE) // nobody reads the progress any more
	cancelled := make(chan struct{})
	var undelivered error
	unregister := context.AfterFunc(interrupts.first, func() {
		defer close(cancelled)
		if interrupts.isLeaving.Load() {
			return
		}
		// Its outcome shows in the tree. Not even a second interrupt may keep it from being sent.
		if err := c.CancelBriefly(context.Background(), id, "interrupted"); err != nil && isLiveElsewhere(c, id) {
			undelivered = err
			interrupts.raise() // or the wait would go on to the run's end
		}
	})
	return func() {
		if !unregister() {
			<-cancelled
		}
		if undelivered != nil {
			a.warn([]string{fmt.Sprintf(`the work may go on, since %v; "covey cancel %s" tries again`, undelivered, model.ShortID(id))})
		}
	}
}

func isLiveElsewhere(c *client.Client, id string) bool {
	run, err := c.Run(context.Background(), id)
	return err == nil && run.IsRemote() && !run.Status.Ended()
}

// follow shows a run's progress until it ends, and then its results.
func (a *App) follow(ctx context.Context, c *client.Client, id string, interrupts *interrupts) error {
	tree, err := a.showProgress(ctx, c, id, interrupts)
	if err != nil {
		return err
	}
	return a.printOutcome(tree, model.Batch{Run: tree.Root(), Workers: tree.Children()})
}

// showProgress shows a run's progress until it ends.
func (a *App) showProgress(ctx context.Context, c *client.Client, id string, interrupts *interrupts) (_ *progress.Tree, err error) {
	tree := progress.NewTree(id)
	if a.errOut.terminal && inForeground(a.Stderr) {
		terminal := progress.Terminal{Screen: a.Stderr, Out: a.errOut, Interrupt: interrupts.raise}
		if inForeground(a.Stdin) {
			terminal.In = a.Stdin
		}
		err = tree.Live(ctx, c, terminal)
	} else {
		err = tree.Lines(ctx, c, a.errOut)
	}
	switch {
	case errors.Is(err, client.ErrLost) && tree.Root().IsRemote():
		return nil, model.AsError(err).WithFix(`The work goes on. "covey wait %s" follows it again.`, model.ShortID(id))
	case errors.Is(err, client.ErrLost):
		return nil, model.AsError(err).WithFix(`Its workers end with it. "covey wait %s" prints what they did.`, model.ShortID(id))
	case err != nil:
		return nil, interrupts.explain(err)
	}
	_ = c.MarkTaken(ctx, id) // the results matter more, and a worker may not
	return tree, nil
}

// printOutcome prints an ended tree's results, or a report of it as JSON, and then its totals.
func (a *App) printOutcome(tree *progress.Tree, report any) error {
	root, workers := tree.Root(), tree.Workers()
	if err := a.report(report, func() { a.printResults(workers) }); err != nil {
		return err
	}
	if !a.json {
		a.printBestOf(root, workers)
	}
	a.printBranches(root.ID, tree.All(), workers)
	a.errOut.print(view.Join(view.Tally(tree.Tally()), view.Elapsed(root, time.Now()), view.UsageSummary(root.TreeUsage)))
	if root.Status == model.StatusFailed || root.Status == model.StatusCancelled {
		if hint := view.ResumeHint(root); hint != "" {
			a.hint("%s", hint)
		}
		return errFailed
	}
	return nil
}

// printCheck says how a run's check has come out. Standard output keeps to the results, for scripts.
func (a *App) printCheck(run model.Run) {
	const outputLines = 20
	if run.Check != nil {
		a.errOut.print(view.Join(view.Check(run.Check), view.Faint.Line(run.Check.Command)))
		a.errOut.print(view.CheckOutput(run.Check, outputLines, a.errOut.width)...)
	}
}

// printBestOf compares the workers of a best-of batch. For any other run it prints nothing.
func (a *App) printBestOf(batch model.Run, workers []model.Run) {
	if batch.BestOf > 0 {
		a.out.print(view.BestOf(workers, time.Now(), a.out.width)...)
	}
}

// printResults prints a lone success bare, for scripts, and any other result under a heading.
func (a *App) printResults(workers []model.Run) {
	var lines []string // a write for each would slow a large batch
	for i, run := range workers {
		if i > 0 || a.out.terminal {
			lines = append(lines, "")
		}
		if len(workers) > 1 || run.Status != model.StatusCompleted {
			heading := view.Bold.Line(fmt.Sprintf("[%d] %s", max(run.Position, 1), run.Title))
			lines = append(lines, view.Join(heading, view.Status(run.Status), view.Hosts{}.On(run), view.Activity(run)))
		}
		if run.Result != "" {
			lines = append(lines, strings.TrimRight(text.Safe(run.Result), "\n"))
		}
		if run.Worktree != nil {
			lines = append(lines, view.Worktree(run))
		}
		if run.Check != nil { // it goes to standard error, in its place
			a.out.print(lines...)
			lines = nil
			a.printCheck(run)
		}
	}
	a.out.print(lines...)
	if a.out.terminal {
		a.out.print("")
	}
}
