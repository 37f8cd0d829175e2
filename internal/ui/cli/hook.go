package cli

import (
	"github.com/spf13/cobra"

	"covey/internal/watch/hook"
)

// IsHookCall reports whether arguments are those of a harness's hook, which
// main serves by itself: no error in them may show, and each millisecond counts.
func IsHookCall(args []string) bool {
	asksForHelp := len(args) == 2 && (args[1] == "--help" || args[1] == "-h")
	return len(args) > 0 && args[0] == "hook" && !asksForHelp
}

func (a *App) hookCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "hook HARNESS",
		Short: "Pass a harness's hook event on to the daemon",
		Long: `Pass the hook event on standard input on to the daemon, or keep it until one starts.
"covey setup" makes a harness call this. It always exits 0, and prints only an answer to a permission request, or what a guard has ruled.`,
		Run: func(_ *cobra.Command, args []string) {
			hook.Call{Env: a.Env, Stdin: a.Stdin, Stdout: a.Stdout, Harnesses: a.Harnesses}.Run(args)
		},
	}
}
