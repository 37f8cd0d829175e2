package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"covey/internal/api/client"
	"covey/internal/export/telemetry"
	"covey/internal/model"
	"covey/internal/text"
	"covey/internal/ui/view"
)

func (a *App) exportCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "export RUN",
		Short: "Send a run's tree to an OpenTelemetry collector, as one trace",
		Long: `Send the whole tree that a run is in to an OpenTelemetry collector, as one trace.

The standard OTEL_* variables name the collector, or else "telemetry" in your
covey.json does. A tree has the same ids each time that it is sent.`,
		Example: `  OTEL_EXPORTER_OTLP_ENDPOINT=http://localhost:4318 covey export 3fa2`,
		Args:    argCount(1, 1),
		RunE:    a.withDaemon(a.export),
	}
}

func (a *App) export(ctx context.Context, c *client.Client, args []string) error {
	if err := a.syncIndex(ctx, c); err != nil {
		return err
	}
	sent, err := c.Export(ctx, args[0], model.ExportRequest{Env: a.callerEnv()})
	if err != nil {
		return err
	}
	if sent.LiveRuns > 0 {
		a.warn([]string{"the tree is still live, and was sent as it stands"})
	}
	return a.report(sent, func() {
		a.out.print(view.Plain.Line(fmt.Sprintf("Sent %s of %s to %s, as trace %s.",
			text.Plural(sent.Spans, "span"), text.Plural(sent.Runs, "run"), sent.Endpoint, sent.TraceID)))
	})
}

// warnUntraced says what is wrong with this caller's variables, for a command that does not follow its run.
func (a *App) warnUntraced() {
	if settings, err := a.settingsIn(""); err == nil {
		a.warn(telemetry.Warnings(a.callerEnv(), settings.Telemetry))
	}
}

func (a *App) checkTelemetry(ctx context.Context, c *client.Client) []model.Diagnosis {
	settings, err := a.settingsIn("")
	if err != nil {
		return nil // the settings' own check says so
	}
	status, _ := c.Telemetry(ctx) // a daemon without the route has sent nothing
	return telemetry.Check(a.callerEnv(), settings.Telemetry, status)
}
