package tui

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"covey/internal/api/client"
	"covey/internal/model"
	"covey/internal/text"
	"covey/internal/ui/view"
)

// periods are the ranges of the statistics, in days that end with today.
var periods = []struct {
	name string
	days int
}{{"Today", 1}, {"Last 7 days", 7}, {"Last 30 days", 30}}

// stats is the panel while nothing is selected.
type stats struct {
	period int
	// requested gives them room even where the list needs all of it.
	requested bool
	statsReport
}

type statsReport struct {
	usage model.UsageReport
	// overTime has each hour of a day, or each day of more.
	overTime []model.UsageRow
	agents   []model.UsageRow
	model.Stats
}

func (d *dashboard) loadStats() tea.Cmd {
	period := d.stats.period
	days := periods[period].days
	query := client.UsageQuery{By: model.ByDay, Since: model.StartOfDay(d.now()).AddDate(0, 0, 1-days), Zone: d.options.Zone}
	keys := make([]string, days)
	for i := range keys {
		keys[i] = query.Since.AddDate(0, 0, i).Format(time.DateOnly)
	}
	if days == 1 {
		query.By = model.ByHour
		keys = nil
		for hour := query.Since; hour.Day() == query.Since.Day(); hour = hour.Add(time.Hour) {
			keys = append(keys, hour.Format(model.HourLayout))
		}
	}
	return load(d, func(ctx context.Context) (statsReport, error) {
		overTime, timeErr := d.options.Client.Usage(ctx, query)
		byAgent, agentErr := d.options.Client.Usage(ctx, client.UsageQuery{By: model.ByAgent, Since: query.Since})
		counts, countErr := d.options.Client.Stats(ctx, query.Since)
		report := statsReport{usage: overTime, agents: byAgent.Rows, Stats: counts}
		for _, key := range slices.Compact(keys) {
			row := model.UsageRow{Key: key}
			if i := slices.IndexFunc(overTime.Rows, func(r model.UsageRow) bool { return r.Key == key }); i >= 0 {
				row = overTime.Rows[i]
			}
			report.overTime = append(report.overTime, row)
		}
		return report, errors.Join(timeErr, agentErr, countErr)
	}, func(report statsReport) {
		if d.stats.period == period {
			d.stats.statsReport = report
		}
	})
}

func (s stats) lines(width, height int) []string {
	total := s.usage.Total
	title := view.Bold.Paint(periods[s.period].name)
	lines := []string{view.Join(title, text.TotalCost(s.usage), text.Compact(total.Counted())+" tokens", text.Plural(total.Calls, "call"))}
	lines = append(lines, view.Footnotes(s.usage, width)...)
	if total.Calls == 0 {
		return append(lines, view.Faint.Paint("No model calls in this range."))
	}
	lines = append(lines, chart(s.overTime, width, min(max(height/6, 2), 8))...)

	rowsPerTable := min(max((height-len(lines))/3-2, 1), 8)
	table := func(heading string, rows [][]string) {
		if len(rows) == 0 {
			return
		}
		columns := []view.Column{{AlignRight: true}, {MinWidth: 8}, {}}
		lines = section(lines, view.Bold.Paint(heading), height)
		lines = append(lines, view.Table(columns, rows[:min(len(rows), rowsPerTable)], width)...)
	}
	var agents, tools, failures [][]string
	for _, row := range s.agents {
		name := view.Plain.Line(cmp.Or(row.Key, "sessions"))
		agents = append(agents, []string{text.Cost(row.Usage), name, view.Faint.Paint(text.Compact(row.Counted()) + " tokens")})
	}
	for _, tool := range s.Kinds {
		failed := ""
		if tool.Failed > 0 {
			failed = view.Red.Paint(text.Count(int64(tool.Failed)) + " failed")
		}
		tools = append(tools, []string{text.Count(int64(tool.Count)), view.Plain.Line(tool.Name), failed})
	}
	for _, failure := range s.Errors {
		failures = append(failures, []string{text.Count(int64(failure.Count)), view.Plain.Line(failure.Name), ""})
	}
	table("Top agents", agents)
	table("Top tools", tools)
	table("Top errors", failures)
	return lines
}

// chart draws cost as columns, over the names of the first and the last and the highest figure.
func chart(rows []model.UsageRow, width, height int) []string {
	if len(rows) == 0 {
		return nil
	}
	peak := slices.MaxFunc(rows, func(a, b model.UsageRow) int { return cmp.Compare(a.Spent(), b.Spent()) })
	step := min(max(width/len(rows), 1), 8)
	blocks := []rune(" ▁▂▃▄▅▆▇█")
	lines := make([]string, height)
	for _, row := range rows {
		eighths := int((int64(row.Spent())*int64(height*8) + int64(peak.Spent()) - 1) / max(int64(peak.Spent()), 1))
		for i := range lines {
			block := string(blocks[min(max(eighths-(height-1-i)*8, 0), 8)])
			lines[i] += view.Pad(strings.Repeat(block, max(step-1, 1)), step)
		}
	}
	for i, line := range lines {
		lines[i] = view.Cyan.Paint(line)
	}
	label := func(row model.UsageRow) string { return row.Key[len(row.Key)-len("00:00"):] }
	left := label(rows[0]) + "  peak " + text.Spent(peak.Usage)
	axis := justify(left, label(rows[len(rows)-1]), max(step*len(rows)-1, 24))
	return append(lines, view.Faint.Paint(axis))
}
