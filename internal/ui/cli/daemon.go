package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"covey/internal/api/client"
	"covey/internal/sys/statedir"
	"covey/internal/text"
	"covey/internal/ui/view"
)

func (a *App) daemonCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "daemon run|status|stop",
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
	cmd.AddCommand(
		&cobra.Command{Use: "run", Short: "Run the daemon in the foreground", Args: argCount(0, 0), RunE: a.daemonRun},
		&cobra.Command{Use: "status", Short: "Describe the daemon; exit 1 if there is none", Args: argCount(0, 0), RunE: a.daemonStatus},
		stop,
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
