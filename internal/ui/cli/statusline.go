package cli

import (
	"io"
	"time"

	"github.com/spf13/cobra"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/sys/statedir"
	"covey/internal/ui/view"
	"covey/internal/watch/hook/relay"
)

func (a *App) statusLineCommand() *cobra.Command {
	var pass bool
	cmd := &cobra.Command{
		Use:   "statusline [HARNESS]",
		Short: "Pass the quota that Claude Code gives its status line on to the daemon",
		Long: `Pass a status line's input on to the daemon, if that runs, and print the model, the context's fill and the quota.
"covey setup --statusline" makes Claude Code call this. With --pass it prints its input instead, for your own command to read from a pipe.`,
		Args: argCount(0, 1),
		RunE: func(_ *cobra.Command, names []string) error {
			source, err := a.gaugeSource(names)
			if err != nil {
				return err
			}
			if pass { // main serves the plain call by itself
				return relay.PassStatus(source.Info().Name, a.Stdin, a.Stdout, a.Env.Get)
			}
			return a.printStatusLine(source)
		},
	}
	cmd.Flags().BoolVar(&pass, "pass", false, "print the input as it is")
	return cmd
}

// gaugeSource returns the named harness, or else the first that has a status line.
func (a *App) gaugeSource(names []string) (harness.GaugeSource, error) {
	dir, err := statedir.Find(a.Env)
	if err != nil {
		return nil, err
	}
	for _, h := range a.Harnesses(dir) {
		if source, ok := h.(harness.GaugeSource); ok && (len(names) == 0 || names[0] == h.Info().Name) {
			return source, nil
		}
	}
	return nil, model.Invalid("covey reads no status line of that harness").WithFix("Leave out its name.")
}

func (a *App) printStatusLine(source harness.GaugeSource) error {
	input, err := io.ReadAll(io.LimitReader(a.Stdin, relay.MaxStatus))
	if err != nil {
		return err
	}
	now := time.Now()
	gauges, ok := source.ParseGauges(input, now)
	if !ok {
		return model.Invalid("the input is not that of a status line").WithFix(`"covey setup --statusline" has Claude Code give it.`)
	}
	relay.SendStatus(source.Info().Name, input, a.Env.Get)
	return a.report(gauges, func() { a.out.print(view.StatusLine(gauges.Model, gauges.Context, gauges.Quota, now)) })
}
