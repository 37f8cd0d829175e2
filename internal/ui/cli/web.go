package cli

import (
	"context"
	"os/exec"
	"runtime"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"covey/internal/api/client"
	"covey/internal/model"
)

func (a *App) webCommand() *cobra.Command {
	var port uint16
	var origin string
	var noOpen, noOrigin bool
	cmd := &cobra.Command{
		Use:   "web",
		Short: "Open the web UI",
		Long: `Open the web UI, which the daemon serves to this machine only until it stops.
The address signs a browser in, so keep it to yourself.
Runs started there get this shell's environment and, by default, its directory.
With --origin it prints a second address, which signs in through a tunnel of yours. That origin lasts until --no-origin.`,
		Args: argCount(0, 0),
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("origin") && (origin == "" || noOrigin) {
				return model.Invalid("--origin needs a URL, and does not go with --no-origin").WithFix("Give --origin URL to admit one, or --no-origin to withdraw it.")
			}
			return nil
		},
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, _ []string) error {
			dir, err := workingDir()
			if err != nil {
				return err
			}
			req := model.WebRequest{Port: int(port), Dir: dir, Env: a.workerEnv()}
			if origin != "" || noOrigin {
				req.Origin = &origin
			}
			web, err := c.ServeWeb(ctx, req)
			if err != nil {
				return err
			}
			err = a.report(web, func() { a.printAddresses(web) })
			if !noOpen && a.openBrowser(web.URL) != nil {
				a.hint("No browser could be started. Open that address in one.")
			}
			return err
		}),
	}
	cmd.Flags().Uint16Var(&port, "port", 0, "listen on port `N`, and not on the last one or any that is free")
	cmd.Flags().StringVar(&origin, "origin", "", "also admit the origin `URL`, at which a tunnel shows the UI")
	cmd.Flags().BoolVar(&noOrigin, "no-origin", false, "withdraw that origin, and sign its browsers out")
	cmd.Flags().BoolVar(&noOpen, "no-open", false, "only print the address")
	return cmd
}

func (a *App) printAddresses(web model.Web) {
	a.out.print(web.URL)
	if web.OriginURL == "" {
		return
	}
	a.out.print(web.OriginURL)
	local, _, _ := strings.Cut(web.URL, "/?")
	a.hint("The second address signs in through your tunnel, which must lead to %s.", local)
	if strings.HasPrefix(web.OriginURL, "http:") {
		a.hint("It is plain HTTP, so the tunnel must encrypt it, as SSH does.")
	}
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
