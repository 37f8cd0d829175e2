package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"covey/internal/client"
	"covey/internal/model"
	"covey/internal/text"
	"covey/internal/view"
)

func (a *App) pricesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "prices [update]",
		Short: "List each model in use, with its rates and their source",
		Long: `List each model in use, with its rates in dollars per million tokens, and their source.
Your own "prices" come first, then a harness's own figure, a table from models.dev, and the built-in one.
A model that none of them has is estimated from the newest of its family.`,
		Args: takes(0, 0),
		RunE: a.connected(func(ctx context.Context, c *client.Client, _ []string) error {
			return a.reportPrices(ctx, c, c.Prices)
		}),
	}
	cmd.AddCommand(&cobra.Command{
		Use:   "update",
		Short: "Fetch a current table from models.dev, and reprice history",
		Long:  `Fetch a current table from models.dev, or from your "prices_url", and reprice history.` + "\ncovey never does this by itself.",
		Args:  takes(0, 0),
		RunE: a.connected(func(ctx context.Context, c *client.Client, _ []string) error {
			return a.reportPrices(ctx, c, func(ctx context.Context) (model.PriceList, error) { return c.UpdatePrices(ctx, a.Env) })
		}),
	})
	return cmd
}

func (a *App) reportPrices(ctx context.Context, c *client.Client, get func(context.Context) (model.PriceList, error)) error {
	if err := a.sync(ctx, c); err != nil {
		return err
	}
	list, err := get(ctx)
	if err != nil {
		return err
	}
	return a.report(list, func() {
		a.printModelPrices(list.Models)
		a.printPriceTables(list.Tables)
	})
}

func (a *App) printModelPrices(models []model.ModelPrice) {
	if len(models) == 0 {
		a.hint("No model has been called yet.")
		return
	}
	var rows [][]string
	lacksPrices := false
	for _, m := range models {
		row := append([]string{view.Plain.Line(m.Model)}, rateCells(m)...)
		rows = append(rows, append(row, text.Cost(m.Usage), priceSource(m)))
		lacksPrices = lacksPrices || m.Usage.UnpricedCalls > 0
	}
	a.out.printTable([]view.Column{
		{Title: "MODEL", Least: 22},
		{Title: "INPUT", Right: true},
		{Title: "OUTPUT", Right: true},
		{Title: "CACHE R", Right: true, Spare: true},
		{Title: "CACHE W", Right: true, Spare: true},
		{Title: "FOR 1H", Right: true, Spare: true},
		{Title: "SPENT", Right: true},
		{Title: "SOURCE", Least: 28},
	}, rows)
	a.out.print(view.Faint.Paint("Rates are dollars per million tokens, at standard speed."))
	if lacksPrices {
		a.out.print(view.Yellow.Paint(`For what has no price, run "covey prices update", or add it to "prices" in covey.json.`))
	}
}

func rateCells(m model.ModelPrice) []string {
	cells := make([]string, 5)
	if r := m.Rates; r != nil {
		for i, rate := range []model.USD{r.Input, r.Output, r.CacheRead, r.CacheWrite, r.CacheWrite1h} {
			cells[i] = strconv.FormatFloat(rate.Float(), 'f', -1, 64)
			if m.Source == model.PriceEstimate {
				cells[i] = "~" + cells[i]
			}
		}
	}
	return cells
}

func priceSource(m model.ModelPrice) string {
	source, style := string(m.Source), view.Plain
	switch m.Source {
	case model.PriceHarness:
		return "the harness's own figure"
	case model.PriceUser:
		source = "your settings"
	case model.PriceEstimate:
		source, style = "estimated as "+m.EstimatedFrom, view.Yellow
	case model.PriceNone:
		style = view.Yellow
	}
	if m.ReportedCalls > 0 {
		source += "; the harness's figure for " + text.Plural(m.ReportedCalls, "call")
	}
	return style.Line(source)
}

func (a *App) printPriceTables(tables []model.PriceTable) {
	a.out.print("")
	for _, table := range tables {
		line := fmt.Sprintf("%s table: %s, of %s", table.Source, text.Plural(table.Models, "model"), table.Date.Format(time.DateOnly))
		a.out.print(view.Faint.Line(strings.TrimSuffix(line+", in "+a.shortPath(table.Path), ", in ")))
		if table.Problem != "" {
			a.out.print(view.Warning("that file cannot be used: " + table.Problem))
		}
	}
}
