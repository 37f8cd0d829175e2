package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"covey/internal/api/client"
	"covey/internal/model"
	"covey/internal/text"
	"covey/internal/ui/view"
)

// auditTitleLength leaves room for the detail.
const auditTitleLength = 32

func (a *App) auditCommand() *cobra.Command {
	limit := 100
	cmd := &cobra.Command{
		Use:   "audit [RUN]",
		Short: "Show the log of starts, stops, limit hits and answers",
		Long:  "Show the log of starts, stops, limit hits and answers.\nWith a RUN, show only its entries and those of its descendants.",
		Args:  argCount(0, 1),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, args []string) error {
			var run string
			if len(args) > 0 {
				run = args[0]
			}
			entries, err := c.Audit(ctx, run, limit)
			if err != nil {
				return err
			}
			return a.report(entries, func() {
				rows := make([][]string, len(entries))
				for i, e := range entries {
					rows[i] = []string{
						e.Time.Local().Format(time.DateTime), string(e.Action), model.ShortID(e.RunID),
						view.Plain.Line(text.Line(e.Title, auditTitleLength)), view.Plain.Line(e.Detail),
					}
				}
				a.out.printTable([]view.Column{{Title: "TIME"}, {Title: "ACTION"}, {Title: "RUN"}, {Title: "TITLE", MinWidth: 14}, {Title: "DETAIL", MinWidth: 20}}, rows)
			})
		}),
	}
	cmd.Flags().VarP(parsedFlag[int]{&limit, "N", text.ParseCount[int]}, "limit", "n", "show the latest N entries (default 100)")
	return cmd
}
