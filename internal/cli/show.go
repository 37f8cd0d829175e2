package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"covey/internal/client"
	"covey/internal/model"
	"covey/internal/text"
	"covey/internal/view"
)

// trace is what "covey show" reports.
type trace struct {
	model.RunDetail
	Steps []model.Step `json:"steps"`
}

func (a *App) showCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "show RUN",
		Short: "Show a run's trace, sub-tasks, usage and result",
		Long:  "Show a run's trace, sub-tasks, usage and result.\nA run is named by any unique prefix of its id, or by its harness's session id.",
		Args:  takes(1, 1),
		RunE: a.connected(func(ctx context.Context, c *client.Client, args []string) (err error) {
			var t trace
			if t.RunDetail, err = c.Run(ctx, args[0]); err != nil {
				return err
			}
			if t.Steps, err = c.Steps(ctx, t.ID); err != nil {
				return err
			}
			return a.report(t, func() { a.printTrace(t) })
		}),
	}
}

func (a *App) printTrace(t trace) {
	a.out.print(view.Breadcrumb(t.RunDetail))
	a.printFacts(t.RunDetail)
	for _, warning := range t.Warnings {
		a.out.print(view.Warning(warning))
	}
	if len(t.Steps) > 0 {
		a.out.print("", view.Bold.Paint("Steps"))
		for _, step := range t.Steps {
			a.out.print(view.Cut(view.Step(step), a.out.width))
		}
	}
	if len(t.Children) > 0 {
		a.out.print("", view.Bold.Paint("Sub-tasks"))
		a.printRuns(t.Children)
	}
	if t.Result != "" {
		a.out.print("", view.Bold.Paint("Result"), strings.TrimRight(text.Safe(t.Result), "\n"))
	}
}

func (a *App) printFacts(run model.RunDetail) {
	fact := func(name, value string) {
		if value != "" {
			a.out.print(view.Faint.Paint(view.Pad(name, len("directory  "))) + value)
		}
	}
	fact("status", view.Join(view.Status(run.Status), view.Doing(run.Run)))
	fact("agent", view.Join(view.Plain.Line(run.Agent), view.Plain.Line(run.Harness), view.Plain.Line(run.Model)))
	fact("directory", view.Plain.Line(run.Cwd))
	fact("session", view.Plain.Line(run.SessionID))
	if run.StartedAt != nil {
		fact("started", view.Join(run.StartedAt.Local().Format(time.DateTime), view.Elapsed(run.Run, time.Now())))
	}
	fact("limits", view.Limits(run.Limits))
	if run.Role != model.RoleBatch {
		fact("usage", view.Spend(run.Usage))
	}
	if len(run.Children) > 0 {
		fact("tree", view.Spend(run.TreeUsage))
	}
}
