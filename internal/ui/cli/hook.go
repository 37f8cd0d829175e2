package cli

import (
	"io"

	"github.com/spf13/cobra"

	"covey/internal/watch/hook"
	"covey/internal/watch/hook/relay"
)

// hookCommand is run only after a flag: main serves a hook's plain call by itself.
func (a *App) hookCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "hook HARNESS",
		Short: "Pass a harness's hook event on to the daemon",
		Long: `Pass the hook event on standard input on to the daemon, or keep it until one starts.
"covey setup" makes a harness call this. It always exits 0, and prints only an answer to a permission request, or what a guard has ruled.`,
		Run: func(_ *cobra.Command, args []string) {
			if input, err := io.ReadAll(io.LimitReader(a.Stdin, relay.MaxInput)); err == nil {
				hook.Call{Env: a.Env, Stdout: a.Stdout, Harnesses: a.Harnesses}.Finish(relay.Forward(args, input, a.Env.Get))
			}
		},
	}
}
