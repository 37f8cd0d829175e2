package cli

import (
	"cmp"
	"context"
	"encoding/csv"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"covey/internal/api/client"
	"covey/internal/model"
	"covey/internal/text"
	"covey/internal/ui/view"
)

const barWidth = 16

func (a *App) usageCommand() *cobra.Command {
	query := client.UsageQuery{By: model.ByDay}
	var asCSV bool
	cmd := &cobra.Command{
		Use:   "usage",
		Short: "Sum tokens and cost",
		Long:  "Sum tokens and cost. Days are local, and a date covers its whole day.\nA session's row includes its descendants, and a run's does not.",
		Example: `  covey usage --since 7d
  covey usage --by session --since yesterday
  covey usage --by branch --project .
  covey usage --by host --since today
  covey usage --by project --since 2026-03-01 --until 2026-03-31 --csv`,
		Args: argCount(0, 0),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, _ []string) error {
			if asCSV && a.json {
				return model.Invalid("--csv and --json exclude each other").WithFix("Give one of them.")
			}
			if !query.Until.IsZero() && !query.Since.Before(query.Until) {
				return model.Invalid("--since is not before --until").WithFix("Give the earlier time to --since; of two ages, that is the larger.")
			}
			if err := a.syncIndex(ctx, c); err != nil {
				return err
			}
			query.Zone = zoneName(a.Env)
			report, err := c.Usage(ctx, query)
			switch {
			case err != nil:
				return err
			case asCSV:
				return a.printUsageCSV(query.By, report)
			}
			return a.report(report, func() { a.printUsage(query.By, a.withShortPaths(ctx, c, query, report)) })
		}),
	}
	cmd.Flags().SortFlags = false
	choiceFlag(cmd, &query.By, "by", "what to have a row for (default day)", model.Groupings...)
	cmd.Flags().Var(timeFlag(&query.Since, false), "since", "count from "+timeChoices)
	cmd.Flags().Var(timeFlag(&query.Until, true), "until", "count up to one of the same")
	cmd.Flags().Var(a.projectFlag(&query.Project), "project", "count only one project's")
	a.hostFilterFlag(cmd, &query.Host)
	cmd.Flags().BoolVar(&asCSV, "csv", false, "print CSV")
	return cmd
}

// withShortPaths shortens the projects of a report by project, unless they may be those of a host, which has its own home.
func (a *App) withShortPaths(ctx context.Context, c *client.Client, query client.UsageQuery, report model.UsageReport) model.UsageReport {
	if query.By != model.ByProject {
		return report
	}
	if hosts, _ := c.Hosts(ctx); len(hosts) > 0 && query.Host != model.LocalHost { // an older daemon has none
		return report
	}
	for i, row := range report.Rows {
		report.Rows[i].Key = a.shortPath(row.Key)
	}
	return report
}

func (a *App) printUsage(by model.Grouping, report model.UsageReport) {
	if len(report.Rows) == 0 {
		a.hint("There are no model calls to count.")
		a.out.print(view.Footnotes(report, a.out.width)...)
		return
	}
	// Bars and shares go by cost, unless nothing has a price.
	size := func(u model.Usage) float64 { return u.Spent().Float() }
	measure := "cost"
	if report.Total.Spent() == 0 {
		size = func(u model.Usage) float64 { return float64(u.Total()) }
		measure = "tokens"
	}
	var largest float64
	for _, row := range report.Rows {
		largest = max(largest, size(row.Usage))
	}
	projectName := view.ProjectNames(report.Rows, func(row model.UsageRow) string { return row.Project })
	cells := func(style view.Style, name, project string, u model.Usage, cost, bar string) []string {
		row := []string{name, project}
		for _, figure := range []string{
			text.Count(u.Calls), text.Compact(u.Input), text.Compact(u.Output), text.Compact(u.CacheWrite), text.Compact(u.CacheRead), cost,
		} {
			if figure == "0" && u.IsUnknown() {
				figure = "?"
			}
			row = append(row, style.Paint(figure))
		}
		return append(row, view.Cyan.Paint(bar))
	}
	var rows [][]string
	for _, row := range report.Rows {
		rows = append(rows, cells(view.Plain, rowName(by, row), projectName(row), row.Usage, text.Cost(row.Usage), view.Bar(size(row.Usage)/largest, barWidth)))
	}
	projectColumn := view.Column{MinWidth: 10, Optional: by == model.BySession} // without a title or a cell, it takes no room
	if hasProjects(by) {
		projectColumn.Title = "PROJECT"
	}
	a.out.printTable([]view.Column{
		{Title: strings.ToUpper(string(by)), MinWidth: 22},
		projectColumn,
		{Title: "CALLS", AlignRight: true, Optional: true},
		{Title: "INPUT", AlignRight: true},
		{Title: "OUTPUT", AlignRight: true},
		{Title: "CACHE W", AlignRight: true},
		{Title: "CACHE R", AlignRight: true},
		{Title: "COST", AlignRight: true},
		{Optional: true},
	}, append(rows, cells(view.Bold, view.Bold.Paint("total"), "", report.Total, text.TotalCost(report), "")))
	if share := size(report.Subagents) / size(report.Total); share > 0 {
		a.out.print(view.Faint.Paint(fmt.Sprintf("Subagents and workers account for %.0f%% of the %s.", 100*share, measure)))
	}
	if by == model.ByRun && report.Subagents.Calls > 0 {
		a.out.print(view.Faint.Paint(`A row leaves out the run's descendants; "--by session" adds them up.`))
	}
	a.out.print(view.Footnotes(report, a.out.width)...)
}

// hasProjects reports whether each row of a report names its project beside its key.
func hasProjects(by model.Grouping) bool { return by == model.BySession || by == model.ByBranch }

func rowName(by model.Grouping, row model.UsageRow) string {
	if by == model.ByRun || by == model.BySession {
		return model.ShortID(row.Key) + " " + view.Title(model.Run{Title: row.Title})
	}
	return cmp.Or(view.Plain.Line(row.Key), view.Faint.Paint("(none)"))
}

func (a *App) printUsageCSV(by model.Grouping, report model.UsageReport) error {
	records := [][]string{{
		string(by), "input", "output", "cache_read", "cache_write", "calls", "cost_usd", "unpriced_calls", "partial_calls", "title",
		"estimated_cost_usd", "estimated_calls", "lower_bound",
	}}
	if hasProjects(by) {
		records[0] = append(records[0], "project")
	}
	count := func(n int64) string { return strconv.FormatInt(n, 10) }
	amount := func(u model.USD) string { return strconv.FormatFloat(u.Float(), 'f', -1, 64) }
	for _, row := range report.Rows {
		mayLackHistory := slices.ContainsFunc(report.Unread, func(u model.Unread) bool { return by != model.ByHarness || u.Harness == row.Key })
		record := []string{
			spreadsheetText(row.Key), count(row.Input), count(row.Output), count(row.CacheRead), count(row.CacheWrite), count(row.Calls),
			amount(row.CostUSD), count(row.UnpricedCalls), count(row.PartialCalls), spreadsheetText(row.Title),
			amount(row.EstimatedCostUSD), count(row.EstimatedCalls), strconv.FormatBool(mayLackHistory || row.IsLowerBound()),
		}
		if hasProjects(by) {
			record = append(record, spreadsheetText(row.Project))
		}
		records = append(records, record)
	}
	if len(report.Unread) > 0 { // there may be no row to carry the mark
		a.warn([]string{view.UnreadNote(report.Unread)})
	}
	return csv.NewWriter(a.Stdout).WriteAll(records)
}

// spreadsheetText keeps a spreadsheet from taking text for a formula.
func spreadsheetText(s string) string {
	s = text.Safe(s)
	if strings.IndexAny(strings.TrimSpace(s), "=+-@") == 0 {
		return "'" + s
	}
	return s
}
