package cli

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"covey/internal/api/client"
	"covey/internal/model"
	"covey/internal/sys/proc"
	"covey/internal/sys/tmux"
	"covey/internal/text"
	"covey/internal/ui/view"
)

// noteTime is how long tmux shows what "covey next" has to say.
const noteTime = 3 * time.Second

// nextResult is what "covey next" reports.
type nextResult struct {
	model.NextWaiting
	openResult
}

func (a *App) nextCommand() *cobra.Command {
	var readAll bool
	var host string
	cmd := &cobra.Command{
		Use:   "next",
		Short: "Jump to the oldest thing that waits for you",
		Long: `Jump to the oldest thing that waits for you: the asks first, and then the unread runs. Each call moves on.
What has no pane is printed or, from a tmux key, shown in a window of its own.`,
		Example: `  tmux bind-key g run-shell 'covey next'`,
		Args:    argCount(0, 0),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case readAll:
				return a.withDaemon(a.markAllRead)(cmd, args)
			case a.json || !a.isTmuxJob():
				return a.withDaemon(func(ctx context.Context, c *client.Client, _ []string) error { return a.printNext(ctx, c, host) })(cmd, args)
			}
			// tmux would cover the pane with any output, and with any failure.
			a.Env = a.Env.Without("TMUX_PANE") // if there is one, it is that in which the server was started
			note, err := a.nextByKey(cmd.Context(), host)
			if err != nil {
				note = "covey: " + model.AsError(err).Sentences()
			}
			return a.tmux().Say(cmd.Context(), note, noteTime)
		},
	}
	cmd.Flags().BoolVar(&readAll, "read-all", false, "go nowhere, and mark all unread runs as read")
	a.hostFilterFlag(cmd, &host)
	cmd.MarkFlagsMutuallyExclusive("read-all", "host")
	return cmd
}

// isTmuxJob reports whether tmux has started this process outside any pane, as for a key.
func (a *App) isTmuxJob() bool {
	self, _ := proc.Lookup(os.Getpid())
	return a.Env.Get("TMUX") != "" && self.Terminal == 0
}

func (a *App) tmux() tmux.Server { return tmux.Server{Socket: tmux.Socket(a.Env), Env: a.Env} }

func (a *App) markAllRead(ctx context.Context, c *client.Client, _ []string) error {
	marked, err := c.MarkAllRead(ctx)
	if err != nil {
		return err
	}
	return a.report(marked, func() { a.hint("Marked %s as read.", text.Plural(marked.Count, "run")) })
}

// goToNext moves on, and jumps to the pane of what it comes to, if that has one within reach.
func (a *App) goToNext(ctx context.Context, c *client.Client, host string) (result nextResult, err error) {
	if err := c.Look(ctx); err != nil {
		return result, err
	}
	result.NextWaiting, err = c.Next(ctx, host)
	if err != nil || result.Next == nil || result.Next.Run.Pane.ID == "" {
		return result, err
	}
	if hostsOfWaiting(ctx, c, *result.Next).IsStale(result.Next.Run.Host) {
		return result, nil
	}
	result.openResult, err = a.openByID(ctx, c, result.Next.Run.ID)
	return result, err
}

func (a *App) printNext(ctx context.Context, c *client.Client, host string) error {
	result, err := a.goToNext(ctx, c, host)
	if err != nil {
		return err
	}
	attaches := a.attachesTerminal(result.openResult, false)
	err = a.report(result, func() {
		if result.Next == nil {
			a.hint(nothingWaits)
			return
		}
		hosts := hostsOfWaiting(ctx, c, *result.Next)
		a.printWaiting(*result.Next, hosts)
		a.warnOfStale(hosts)
		if !attaches {
			a.printOpened(result.openResult)
		}
		if result.Others > 0 {
			a.hint("%s.", moreWaiting(result.Others))
		}
	})
	if err != nil || !attaches {
		return err
	}
	return a.become(result.program)
}

// nextByKey moves on, and returns what there is to say of that.
func (a *App) nextByKey(ctx context.Context, host string) (note string, err error) {
	c, err := a.connect(ctx)
	if err != nil {
		return "", err
	}
	result, err := a.goToNext(ctx, c, host)
	if err != nil || result.Next == nil {
		return nothingWaits, err
	}
	if isThere := result.Pane.ID != "" && result.Command == ""; !isThere {
		err = a.showInWindow(ctx, *result.Next)
	}
	heading := view.WaitingHeading(*result.Next, hostsOfWaiting(ctx, c, *result.Next), time.Now())
	return ansi.Strip(view.Join(moreWaiting(result.Others), heading)), err
}

func moreWaiting(others int) string {
	if others == 0 {
		return ""
	}
	return fmt.Sprintf("%d more waiting", others)
}

// showInWindow prints something that waits in a tmux window, and leaves a shell there to answer from.
func (a *App) showInWindow(ctx context.Context, w model.Waiting) error {
	covey, err := os.Executable()
	if err != nil {
		return err
	}
	command, id := "show", w.Run.ID
	if w.Ask != nil {
		command, id = "asks", w.Ask.ID
	}
	dir := w.Run.Cwd
	if w.Run.IsRemote() {
		dir = a.Env.Get("HOME")
	}
	_, err = a.tmux().NewWindow(ctx, tmux.Window{
		Name: "covey " + model.ShortID(id), Reuse: w.Ask != nil, Dir: dir,
		Args: []string{"sh", "-c", `"$@"; exec "${SHELL:-sh}"`, "sh", covey, command, id},
	})
	return err
}
