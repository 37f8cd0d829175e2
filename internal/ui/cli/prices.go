package cli

import (
	"context"

	"github.com/spf13/cobra"

	"covey/internal/api/client"
	"covey/internal/model"
	"covey/internal/ui/view"
)

func (a *App) pricesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "prices [update]",
		Short: "List each model in use, with its rates and their source",
		Long: `List each model in use, with its rates in dollars per million tokens, and their source.
Your own "prices" come first, then a harness's own figure, a table from models.dev, and the built-in one.
A model that none of them has is estimated from the newest of its family.`,
		Args: argCount(0, 0),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, _ []string) error {
			return a.reportPrices(ctx, c, c.Prices)
		}),
	}
	cmd.AddCommand(&cobra.Command{
		Use:   "update",
		Short: "Fetch a current table from models.dev, and reprice history",
		Long:  `Fetch a current table from models.dev, or from your "prices_url", and reprice history.` + "\ncovey never does this by itself.",
		Args:  argCount(0, 0),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, _ []string) error {
			return a.reportPrices(ctx, c, func(ctx context.Context) (model.PriceList, error) { return c.UpdatePrices(ctx, a.Env) })
		}),
	})
	return cmd
}

func (a *App) reportPrices(ctx context.Context, c *client.Client, get func(context.Context) (model.PriceList, error)) error {
	if err := a.syncIndex(ctx, c); err != nil {
		return err
	}
	list, err := get(ctx)
	if err != nil {
		return err
	}
	return a.report(list, func() {
		a.printModelPrices(list)
		a.printPriceTables(list.Tables)
	})
}

func (a *App) printModelPrices(list model.PriceList) {
	if len(list.Models) == 0 {
		a.hint("No model has been called yet.")
		return
	}
	a.out.print(view.ModelPrices(list.Models, a.out.width)...)
	if list.LacksPrices() {
		a.out.print(view.Yellow.Paint(`For what has no price, run "covey prices update", or add it to "prices" in covey.json.`))
	}
}

func (a *App) printPriceTables(tables []model.PriceTable) {
	a.out.print("")
	for _, table := range tables {
		line := view.PriceTable(table)
		if table.Path != "" {
			line += ", in " + a.shortPath(table.Path)
		}
		a.out.print(view.Faint.Line(line))
		if table.Problem != "" {
			a.out.print(view.Warning("that file cannot be used: " + table.Problem))
		}
	}
}
