package cli

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func (a *App) fleetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fleet join|status|forget",
		Short: "Share queued tasks among machines, through Temporal",
		Long: `Share queued tasks among machines, through Temporal.
The server's address, the namespace, TLS and API keys come from the TEMPORAL_* variables and Temporal's profiles.`,
		Args: argCount(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(a.fleetJoinCommand(), a.fleetStatusCommand(), a.fleetForgetCommand())
	return cmd
}

// temporalFlags say where a fleet is, over Temporal's own variables and profile.
type temporalFlags struct{ address, namespace string }

func (f *temporalFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.address, "temporal", "", "the `HOST:PORT` of the fleet's Temporal server (default: TEMPORAL_ADDRESS, or Temporal's profile)")
	flags.StringVar(&f.namespace, "namespace", "", "the fleet's `NAMESPACE` there (default: TEMPORAL_NAMESPACE, Temporal's profile, or default)")
}

// args passes them on to covey-fleet.
func (f *temporalFlags) args() []string {
	return []string{"--temporal=" + f.address, "--namespace=" + f.namespace}
}
