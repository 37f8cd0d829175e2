// Covey-fleet is covey's part in a fleet on Temporal. covey runs it, and people need not.
package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"covey/internal/model"
	"covey/internal/remote/fleet"
	"covey/internal/remote/fleet/program"
	"covey/internal/text"
	"covey/internal/version"
)

func main() {
	if err := rootCommand().Execute(); err != nil {
		os.Exit(report(err))
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           program.Name,
		Short:         `covey's part in a fleet on Temporal: see "covey fleet --help"`,
		Version:       version.Version,
		SilenceErrors: true,
		SilenceUsage:  true,

		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	var target fleet.Target
	root.PersistentFlags().StringVar(&target.Address, "temporal", "", "the server's host and port")
	root.PersistentFlags().StringVar(&target.Namespace, "namespace", "", "the fleet's namespace")
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		return model.Invalid("%s: %v", program.Name, err).WithFix("Install covey and %s from the same release.", program.Name)
	})
	// Each command gets &target, which is filled by the time that it runs.
	root.AddCommand(joinCommand(&target), stdioCommand(&target))
	return root
}

// report prints an error as covey does, and returns covey's exit status for it.
func report(err error) int {
	problem := model.AsError(err)
	fmt.Fprintln(os.Stderr, "covey: "+text.Safe(problem.Message))
	switch {
	case problem.Flag != "":
		fmt.Fprintf(os.Stderr, "%s (%s)\n", text.Safe(problem.Fix), problem.Flag)
	case problem.Fix != "":
		fmt.Fprintln(os.Stderr, text.Safe(problem.Fix))
	}
	if problem.Code == model.CodeInternal {
		return 1
	}
	return 2
}
