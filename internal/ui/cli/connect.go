package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"covey/internal/api/client"
	"covey/internal/model"
	"covey/internal/sys/statedir"
	"covey/internal/ui/view"
)

// client returns a client, whether or not a daemon is running.
func (a *App) client() (*client.Client, error) {
	dir, err := statedir.Find(a.Env)
	if err != nil {
		return nil, err
	}
	locations := a.Env.Only(append(a.locationVariables(), model.RunVariable)...)
	if cwd, err := os.Getwd(); err == nil {
		locations = locations.With("PWD", cwd)
	}
	return client.New(dir, locations), nil
}

// connect returns a client, and starts the daemon if it must.
func (a *App) connect(ctx context.Context) (*client.Client, error) {
	c, err := a.client()
	if err != nil {
		return nil, err
	}
	info, started, err := c.Launch(ctx, a.daemonEnv())
	if started {
		a.errOut.print(view.Faint.Paint(`Started covey's daemon; "covey daemon stop" stops it.`))
	}
	if err == nil && client.IsOlder(info) && c.IsNews(info) {
		a.errOut.print(view.Warning(`An older daemon is running (version ` + info.Build.Version + `). "covey daemon restart" replaces it without losing work.`))
	}
	for _, path := range info.Damaged {
		a.errOut.print(view.Warning("covey's store was damaged, and is set aside as " + a.shortPath(path) +
			". A new one holds what the harnesses' files do, but not earlier results, teams or trust." +
			" Move or delete the old one to end this warning."))
	}
	return c, err
}

// withDaemon wraps the body of a command that needs the daemon.
func (a *App) withDaemon(run func(ctx context.Context, c *client.Client, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		c, err := a.connect(cmd.Context())
		if err != nil {
			return err
		}
		return run(cmd.Context(), c, args)
	}
}
