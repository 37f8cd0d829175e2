package cli

import (
	"context"
	"os/exec"
	"runtime"
	"syscall"

	"github.com/spf13/cobra"

	"covey/internal/api/client"
	"covey/internal/model"
)

func (a *App) webCommand() *cobra.Command {
	var port uint16
	var noOpen bool
	cmd := &cobra.Command{
		Use:   "web",
		Short: "Open the web UI",
		Long: `Open the web UI, which the daemon serves to this machine only until it stops.
The address signs a browser in, so keep it to yourself.
Runs started there get this shell's environment and, by default, its directory.`,
		Args: argCount(0, 0),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, _ []string) error {
			dir, err := workingDir()
			if err != nil {
				return err
			}
			web, err := c.ServeWeb(ctx, model.WebRequest{Port: int(port), Dir: dir, Env: a.workerEnv()})
			if err != nil {
				return err
			}
			err = a.report(web, func() { a.out.print(web.URL) })
			if !noOpen && a.openBrowser(web.URL) != nil {
				a.hint("No browser could be started. Open that address in one.")
			}
			return err
		}),
	}
	cmd.Flags().Uint16Var(&port, "port", 0, "listen on port `N`, and not on the last one or any that is free")
	cmd.Flags().BoolVar(&noOpen, "no-open", false, "only print the address")
	return cmd
}

// openBrowser does not wait, since an opener may last as long as the browser.
func (a *App) openBrowser(url string) error {
	program := "xdg-open"
	if runtime.GOOS == "darwin" {
		program = "open"
	}
	opener := exec.Command(program, url)
	opener.Env = a.Env
	opener.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := opener.Start(); err != nil {
		return err
	}
	return opener.Process.Release()
}
