package cli

import (
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"covey/internal/api/client"
	"covey/internal/model"
	"covey/internal/text"
	"covey/internal/ui/view"
)

func (a *App) asksCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "asks",
		Short: "List what waits for a person",
		Args:  argCount(0, 0),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, _ []string) error {
			runs, err := liveRuns(ctx, c, model.RunQuery{})
			if err != nil {
				return err
			}
			asks, err := c.Asks(ctx)
			if err != nil {
				return err
			}
			return a.report(asks, func() { a.printAsks(asks, runs) })
		}),
	}
}

func (a *App) printAsks(asks []model.Ask, live []model.Run) {
	if len(asks) == 0 {
		a.hint("Nothing waits for you.")
	}
	runs := map[string]model.Run{}
	for _, run := range live {
		runs[run.ID] = run
	}
	for i, ask := range asks {
		if i > 0 {
			a.out.print("")
		}
		run := runs[ask.RunID]
		a.out.print(view.Cut(view.Join(view.Alert.Line(string(ask.Kind)+" "+ask.Tool), text.Age(time.Since(ask.CreatedAt)),
			view.Project(run), model.ShortID(ask.RunID)+" "+view.Plain.Line(run.Name())), a.out.width))
		width := a.out.widthLess(2)
		for _, line := range slices.Concat(view.AskText(ask, width), view.WhyNoRule(ask, width), view.Choices(ask, width), view.LikeOffer(ask, "like", width)) {
			a.out.print("  " + line)
		}
		a.out.print("  " + view.Faint.Paint(view.AnswerHint(ask)))
	}
}
