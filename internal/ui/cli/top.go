package cli

import (
	"context"
	"os/exec"
	"strings"

	"github.com/spf13/cobra"

	"covey/internal/api/client"
	"covey/internal/model"
	"covey/internal/ui/tui"
)

func (a *App) topCommand() *cobra.Command {
	return &cobra.Command{Use: "top", Short: "Open the dashboard, as covey alone does", Args: argCount(0, 0), RunE: a.withDaemon(a.top)}
}

// top shows the dashboard or, without a terminal, lists the live runs.
func (a *App) top(ctx context.Context, c *client.Client, _ []string) error {
	if a.json || !a.out.terminal || !inForeground(a.Stdin) {
		return a.ps(ctx, c, model.RunQuery{})
	}
	dir, _ := workingDir() // without one, only starting a task fails, and says why
	return tui.Run(ctx, tui.Options{
		Client: c, In: a.Stdin, Out: a.Stdout, Dir: dir, Env: a.workerEnv(), Zone: zoneName(a.Env),
		Launch: func(ctx context.Context) error {
			_, _, err := c.Launch(ctx, a.daemonEnv())
			return err
		},
		Open: func(ctx context.Context, runID string) (string, *exec.Cmd, error) {
			o, err := a.openByID(ctx, c, runID)
			return o.line(), a.sshOf(o), err
		},
		Resume: func(ctx context.Context, runID string) (string, *exec.Cmd, error) {
			return a.resumeFromDashboard(ctx, c, runID)
		},
	})
}

func (o openResult) line() string { return strings.TrimSpace(o.Note + " " + o.Command) }

// sshOf returns the ssh that a result needs this terminal for, or nil.
func (a *App) sshOf(o openResult) *exec.Cmd {
	if o.Host == "" || o.program == nil {
		return nil
	}
	ssh := exec.Command(o.program[0], o.program[1:]...) //nolint:noctx // it is the user's to end
	ssh.Env = a.Env
	return ssh
}

// resumeFromDashboard is like reopen, but returns a program that needs this terminal, so that the dashboard outlives it.
func (a *App) resumeFromDashboard(ctx context.Context, c *client.Client, runID string) (string, *exec.Cmd, error) {
	detail, err := c.Run(ctx, runID)
	if err != nil {
		return "", nil, err
	}
	o, r, err := a.reopenElsewhere(ctx, c, detail, false)
	if r == nil {
		return o.line(), a.sshOf(o), err
	}
	markRead(ctx, c, r.RunID)
	program := exec.Command(r.Args[0], r.Args[1:]...) //nolint:noctx // it is the user's to end
	program.Dir, program.Env = r.Dir, r.Apply(a.Env)
	return "", program, nil
}
