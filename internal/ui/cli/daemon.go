package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"covey/internal/api/client"
	"covey/internal/model"
	"covey/internal/remote/link"
	"covey/internal/sys/statedir"
	"covey/internal/text"
	"covey/internal/ui/view"
)

func (a *App) daemonCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "daemon run|status|restart|stop|stdio",
		Short: "Manage the daemon, which other commands start when they need it",
		Args:  argCount(0, 0),
		RunE:  a.daemonStatus,
	}
	var force bool
	stop := &cobra.Command{
		Use: "stop", Short: "Stop the daemon, unless it has workers", Args: argCount(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error { return a.daemonStop(cmd, force) },
	}
	stop.Flags().BoolVar(&force, "force", false, "cancel the workers")
	var grace time.Duration
	restart := &cobra.Command{
		Use: "restart", Short: "Replace the daemon with this program, and carry all work over", Args: argCount(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.daemonRestart(cmd.Context(), model.Duration(grace))
		},
	}
	restart.Flags().DurationVar(&grace, "grace", time.Duration(model.DefaultGrace), "how long a worker's model call and tools may take, before they are interrupted")
	cmd.AddCommand(
		&cobra.Command{Use: "run", Short: "Run the daemon in the foreground", Args: argCount(0, 0), RunE: a.daemonRun},
		&cobra.Command{Use: "status", Short: "Describe the daemon; exit 1 if there is none", Args: argCount(0, 0), RunE: a.daemonStatus},
		restart, stop,
		&cobra.Command{Use: "stdio", Short: "Serve the API on standard input and output, as a host does over SSH", Args: argCount(0, 0), RunE: a.daemonStdio},
	)
	return cmd
}

func (a *App) daemonRun(cmd *cobra.Command, _ []string) error {
	dir, err := statedir.Find(a.Env)
	if err != nil {
		return err
	}
	interrupts := catchInterrupts(cmd.Context())
	defer interrupts.release()
	slog.SetDefault(slog.New(slog.NewTextHandler(a.Stderr, nil)))
	return a.Serve(interrupts.first, dir, slog.Default())
}

// daemonStdio prints no notices: the other machine would take them for the reason of a later loss.
func (a *App) daemonStdio(cmd *cobra.Command, _ []string) error {
	if a.out.terminal {
		return model.Invalid("this command is for another machine's daemon, not for a terminal").WithFix(`Run "covey hosts add NAME DESTINATION" on that machine.`)
	}
	c, err := a.client()
	if err != nil {
		return err
	}
	if _, _, err := c.Launch(cmd.Context(), a.daemonEnv()); err != nil {
		return err
	}
	return link.Serve(cmd.Context(), a.Stdin, a.Stdout, c.Relay(a.workerEnv()))
}

func (a *App) daemonStatus(cmd *cobra.Command, _ []string) error {
	c, err := a.client()
	if err != nil {
		return err
	}
	info, err := c.Daemon(cmd.Context())
	if errors.Is(err, client.ErrNoDaemon) {
		a.errOut.print("No daemon is running.")
		return errFailed
	} else if err != nil {
		return err
	}
	return a.report(info, func() {
		a.out.print(view.Join(fmt.Sprintf("running as pid %d", info.PID), "up "+text.Duration(time.Since(info.StartedAt)),
			text.Plural(info.Workers, "worker"), "version "+info.Build.Version, view.Plain.Line(a.shortPath(info.Home))))
	})
}

func (a *App) daemonRestart(ctx context.Context, grace model.Duration) error {
	c, err := a.client()
	if err != nil {
		return err
	}
	info, err := c.Daemon(ctx)
	if err == nil {
		if info.Workers > 0 {
			a.errOut.print(view.Faint.Paint(fmt.Sprintf("Bringing %s to rest, for up to %s.", text.Plural(info.Workers, "worker"), grace)))
		}
		info, err = c.Restart(ctx, a.daemonEnv(), &grace)
	}
	if model.IsNotFound(err) {
		err = stopWithoutHandover(ctx, c)
	}
	if errors.Is(err, client.ErrNoDaemon) {
		info, _, err = c.Launch(ctx, a.daemonEnv())
	}
	if err != nil {
		return err
	}
	return a.report(info, func() {
		a.out.print(view.Join(fmt.Sprintf("Restarted the daemon as pid %d", info.PID), text.Plural(info.Workers, "worker"), "version "+info.Build.Version))
	})
}

// stopWithoutHandover stops a daemon of a release that cannot restart, and then returns client.ErrNoDaemon.
func stopWithoutHandover(ctx context.Context, c *client.Client) error {
	_, err := c.Stop(ctx, false)
	if err != nil && model.AsError(err).Code == model.CodeConflict {
		return model.Conflict("%s, and is too old to hand its work over", model.AsError(err).Message).
			WithFix(`Wait for the work to end. Or run "covey daemon stop --force", and then "covey resume RUN".`)
	}
	return cmp.Or(err, client.ErrNoDaemon)
}

func (a *App) daemonStop(cmd *cobra.Command, force bool) error {
	c, err := a.client()
	if err != nil {
		return err
	}
	info, err := c.Stop(cmd.Context(), force)
	if errors.Is(err, client.ErrNoDaemon) {
		a.errOut.print("No daemon is running.")
		return nil
	} else if err != nil {
		return err
	}
	return a.report(info, func() { a.out.print("Stopped the daemon.") })
}
