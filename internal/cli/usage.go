package cli

import (
	"cmp"
	"context"
	"encoding/csv"
	"errors"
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

const barWidth = 16

func (a *App) usageCommand() *cobra.Command {
	query := client.UsageQuery{By: model.ByDay}
	var asCSV bool
	cmd := &cobra.Command{
		Use:   "usage",
		Short: "Sum tokens and cost",
		Long:  "Sum tokens and cost. Days are local, and a date covers its whole day.",
		Example: `  covey usage --since 7d
  covey usage --by project --since 2026-03-01 --until 2026-03-31 --csv`,
		Args: takes(0, 0),
		RunE: a.connected(func(ctx context.Context, c *client.Client, _ []string) error {
			if asCSV && a.json {
				return model.Invalid("--csv and --json exclude each other").WithFix("Give one of them.")
			}
			if !query.Until.IsZero() && !query.Since.Before(query.Until) {
				return model.Invalid("--since is not before --until").WithFix("Give the earlier time to --since; of two ages, that is the larger.")
			}
			if err := a.sync(ctx, c); err != nil {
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
			return a.report(report, func() { a.printUsage(query.By, report) })
		}),
	}
	choiceFlag(cmd, &query.By, "by", "what to have a row for (default day)", model.Groupings...)
	cmd.Flags().Var(parsed[time.Time]{&query.Since, "T", func(arg string) (time.Time, error) { return parseMoment(arg, time.Now(), false) }},
		"since", "count from a date, a time, today, yesterday or an age such as 7d")
	cmd.Flags().Var(parsed[time.Time]{&query.Until, "T", func(arg string) (time.Time, error) { return parseMoment(arg, time.Now(), true) }},
		"until", "count up to one of the same")
	cmd.Flags().BoolVar(&asCSV, "csv", false, "print CSV")
	return cmd
}

// zoneName names the zone that TZ gives this process, or returns "" for the machine's.
func zoneName(env model.Env) string {
	if env.Get("TZ") == "" || strings.HasPrefix(time.Local.String(), "/") || time.Local.String() == "Local" {
		return ""
	}
	return time.Local.String()
}

// parseMoment reads a point in time. A day stands for its start, or else for its end.
func parseMoment(arg string, now time.Time, endOfDay bool) (time.Time, error) {
	if daysAgo, ok := map[string]int{"today": 0, "yesterday": 1}[arg]; ok {
		arg = now.AddDate(0, 0, -daysAgo).Format(time.DateOnly)
	}
	if day, err := time.ParseInLocation(time.DateOnly, arg, now.Location()); err == nil {
		if endOfDay {
			day = day.AddDate(0, 0, 1)
		}
		return day, nil
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, "2006-01-02 15:04", "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if t, err := time.ParseInLocation(layout, arg, now.Location()); err == nil {
			return t, nil
		}
	}
	if age, ok := parseAge(arg); ok {
		return now.Add(-age), nil
	}
	return time.Time{}, errors.New("give a date such as 2026-03-01, a time such as 2026-03-01T14:00, today, yesterday, or an age such as 12h, 7d or 2w")
}

// parseAge reads a duration, which may also be in days or weeks.
func parseAge(arg string) (time.Duration, bool) {
	const day, mostUnits = 24 * time.Hour, 10_000
	for suffix, unit := range map[string]time.Duration{"d": day, "w": 7 * day} {
		if count, ok := strings.CutSuffix(arg, suffix); ok {
			n, err := strconv.Atoi(count)
			return time.Duration(n) * unit, err == nil && n >= 0 && n <= mostUnits
		}
	}
	age, err := time.ParseDuration(arg)
	return age, err == nil && age >= 0 && arg != "0"
}

func (a *App) printUsage(by model.Grouping, report model.UsageReport) {
	if len(report.Rows) == 0 {
		a.hint("There are no model calls to count.")
		return
	}
	// Bars and shares go by cost, unless nothing has a price.
	size, measure := func(u model.Usage) float64 { return u.CostUSD.Float() }, "cost"
	if report.Total.CostUSD == 0 {
		size, measure = func(u model.Usage) float64 { return float64(u.Total()) }, "tokens"
	}
	var largest float64
	for _, row := range report.Rows {
		largest = max(largest, size(row.Usage))
	}
	cells := func(style view.Style, name string, u model.Usage, bar string) []string {
		row := []string{name}
		for _, figure := range []string{
			text.Count(u.Calls), text.Compact(u.Input), text.Compact(u.Output), text.Compact(u.CacheWrite), text.Compact(u.CacheRead), text.Cost(u),
		} {
			row = append(row, style.Paint(figure))
		}
		return append(row, view.Cyan.Paint(bar))
	}
	var rows [][]string
	for _, row := range report.Rows {
		rows = append(rows, cells(view.Plain, a.rowName(by, row), row.Usage, view.Bar(size(row.Usage)/largest, barWidth)))
	}
	a.out.printTable([]view.Column{
		{Title: strings.ToUpper(string(by)), Least: 22},
		{Title: "CALLS", Right: true, Spare: true},
		{Title: "INPUT", Right: true},
		{Title: "OUTPUT", Right: true},
		{Title: "CACHE W", Right: true},
		{Title: "CACHE R", Right: true},
		{Title: "COST", Right: true},
		{Spare: true},
	}, append(rows, cells(view.Bold, view.Bold.Paint("total"), report.Total, "")))
	if share := size(report.Subagents) / size(report.Total); share > 0 {
		a.out.print(view.Faint.Paint(fmt.Sprintf("Subagents and workers account for %.0f%% of the %s.", 100*share, measure)))
	}
	if doubts := view.Doubts(report.Total); doubts != "" {
		for _, line := range view.Wrap("The total leaves something out ("+doubts+").", a.out.width) {
			a.out.print(view.Yellow.Paint(line))
		}
	}
}

func (a *App) rowName(by model.Grouping, row model.UsageRow) string {
	switch by {
	case model.ByRun:
		return model.ShortID(row.Key) + " " + view.Title(model.Run{Title: row.Title})
	case model.ByProject:
		row.Key = a.shortPath(row.Key)
	}
	return cmp.Or(view.Plain.Line(row.Key), view.Faint.Paint("(none)"))
}

// shortPath writes the home folder as a tilde.
func (a *App) shortPath(path string) string {
	if rest, ok := strings.CutPrefix(path, a.Env.Get("HOME")+"/"); ok && a.Env.Get("HOME") != "" {
		return "~/" + rest
	}
	return path
}

func (a *App) printUsageCSV(by model.Grouping, report model.UsageReport) error {
	records := [][]string{{string(by), "input", "output", "cache_read", "cache_write", "calls", "cost_usd", "unpriced_calls", "partial_calls", "title"}}
	for _, row := range report.Rows {
		record := []string{spreadsheetText(row.Key)}
		for _, n := range []int64{row.Input, row.Output, row.CacheRead, row.CacheWrite, row.Calls} {
			record = append(record, strconv.FormatInt(n, 10))
		}
		records = append(records, append(record, strconv.FormatFloat(row.CostUSD.Float(), 'f', -1, 64),
			strconv.FormatInt(row.UnpricedCalls, 10), strconv.FormatInt(row.PartialCalls, 10), spreadsheetText(row.Title)))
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
