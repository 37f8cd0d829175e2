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

// periods are the ranges of the statistics, each with its start as "covey usage --since" takes it.
var periods = []struct{ name, since string }{{"Today", "today"}, {"Last 7 days", "7d"}, {"Last 30 days", "30d"}}

// stats is the sheet of statistics.
type stats struct {
	period int
	since  time.Time
	// report is nil until it has come.
	report *statsReport
}

type statsReport struct {
	usage model.UsageReport
	// overTime has each hour of a day, or each day of more.
	overTime                   []model.UsageRow
	sessions, branches, agents []model.UsageRow
	// hosts is empty while there is only this machine.
	hosts []model.UsageRow
	model.Stats
}

func (d *dashboard) openStats() tea.Cmd {
	s := &stats{period: 1}
	d.sheet = &sheet{content: s}
	return s.load(d)
}

func (*stats) keyHints() []string { return []string{"r", "change the range"} }

func (s *stats) handleKey(d *dashboard, key string) tea.Cmd {
	if key != "r" {
		return nil
	}
	*s = stats{period: (s.period + 1) % len(periods)}
	return s.load(d)
}

func (s *stats) load(d *dashboard) tea.Cmd {
	period := s.period
	now := d.now()
	s.since, _ = text.ParseTime(periods[period].since, now, false) // each is valid
	query := client.UsageQuery{By: model.ByDay, Since: s.since, Zone: d.options.Zone}
	var keys []string
	for day := model.StartOfDay(s.since); !day.After(now); day = day.AddDate(0, 0, 1) {
		keys = append(keys, day.Format(time.DateOnly))
	}
	if len(keys) == 1 {
		query.By = model.ByHour
		keys = nil
		for hour := query.Since; hour.Day() == query.Since.Day(); hour = hour.Add(time.Hour) {
			keys = append(keys, hour.Format(model.HourLayout))
		}
	}
	hasHosts := d.state.hostFilters() != nil
	return load(d, func(ctx context.Context) (statsReport, error) {
		overTime, timeErr := d.options.Client.Usage(ctx, query)
		counts, countErr := d.options.Client.Stats(ctx, query.Since)
		report := statsReport{usage: overTime, Stats: counts}
		errs := []error{timeErr, countErr}
		rowsBy := func(by model.Grouping) []model.UsageRow {
			grouped, err := d.options.Client.Usage(ctx, client.UsageQuery{By: by, Since: query.Since})
			errs = append(errs, err)
			return grouped.Rows
		}
		report.sessions, report.branches, report.agents = rowsBy(model.BySession), rowsBy(model.ByBranch), rowsBy(model.ByAgent)
		if hasHosts {
			report.hosts = rowsBy(model.ByHost)
		}
		for _, key := range slices.Compact(keys) {
			row := model.UsageRow{Key: key}
			if i := slices.IndexFunc(overTime.Rows, func(r model.UsageRow) bool { return r.Key == key }); i >= 0 {
				row = overTime.Rows[i]
			}
			report.overTime = append(report.overTime, row)
		}
		return report, errors.Join(errs...)
	}, func(report statsReport) {
		if s.period == period {
			s.report = &report
		}
	})
}

func (s *stats) lines(width int) []string {
	const chartHeight = 5
	title := view.Bold.Paint(periods[s.period].name) + view.Faint.Paint(s.since.Format(" since 01-02 15:04"))
	if s.report == nil {
		return []string{title}
	}
	usage := s.report.usage
	lines := []string{view.Join(title, text.TotalCost(usage), text.Tokens(usage.Total)+" tokens", view.Calls(usage.Total))}
	lines = append(lines, view.Footnotes(usage, width)...)
	if usage.Total.Calls == 0 {
		return append(lines, view.Faint.Paint("No model calls in this range."))
	}
	lines = append(lines, chart(s.report.overTime, width, chartHeight)...)
	if width < twoColumnWidth {
		return slices.Concat(lines, s.report.costTables(width), s.report.countTables(width))
	}
	leftWidth := min(width*3/5, 90)
	left, right := s.report.costTables(leftWidth-2), s.report.countTables(width-leftWidth)
	height := max(len(left), len(right))
	right = fitHeight(right, height)
	for i, line := range fitHeight(left, height) {
		lines = append(lines, view.Pad(line, leftWidth)+right[i])
	}
	return lines
}

// topRows is the length of each table.
const topRows = 6

// topTable lays out rows of a figure, a name and a remark.
func topTable(heading string, rows [][]string, width int) []string {
	if len(rows) == 0 {
		return nil
	}
	columns := []view.Column{{AlignRight: true}, {MinWidth: 12}, {Optional: true}}
	return append([]string{"", view.Bold.Paint(heading)}, view.Table(columns, rows[:min(len(rows), topRows)], width)...)
}

func (r *statsReport) costTables(width int) []string {
	projectName := view.ProjectNames(slices.Concat(r.sessions, r.branches), func(row model.UsageRow) string { return row.Project })
	table := func(heading string, usage []model.UsageRow, name func(model.UsageRow) string) []string {
		var rows [][]string
		for _, row := range usage[:min(len(usage), topRows)] {
			label := view.Join(projectName(row), view.Plain.Line(name(row)))
			rows = append(rows, []string{text.Cost(row.Usage), label, view.Faint.Paint(text.Tokens(row.Usage) + " tokens")})
		}
		return topTable(heading, rows, width)
	}
	return slices.Concat(
		table("Top hosts", r.hosts, func(row model.UsageRow) string { return row.Key }),
		table("Top sessions", r.sessions, func(row model.UsageRow) string { return model.Run{Title: row.Title}.Name() }),
		table("Top branches", r.branches, func(row model.UsageRow) string { return cmp.Or(row.Key, "(no branch)") }),
		table("Top agents", r.agents, func(row model.UsageRow) string { return cmp.Or(row.Key, "sessions") }))
}

func (r *statsReport) countTables(width int) []string {
	table := func(heading string, counts []model.Count) []string {
		var rows [][]string
		for _, count := range counts {
			failed := ""
			if count.Failed > 0 {
				failed = view.Red.Paint(text.Count(int64(count.Failed)) + " failed")
			}
			rows = append(rows, []string{text.Count(int64(count.Count)), view.Plain.Line(count.Name), failed})
		}
		return topTable(heading, rows, width)
	}
	return slices.Concat(table("Top tools", r.Kinds), table("Top errors", r.Errors))
}

// chart draws cost as columns, over the names of the first and the last and the highest figure. Question marks stand for unpriced calls.
func chart(rows []model.UsageRow, width, height int) []string {
	if len(rows) == 0 {
		return nil
	}
	peak := slices.MaxFunc(rows, func(a, b model.UsageRow) int {
		return cmp.Or(cmp.Compare(a.Spent(), b.Spent()), cmp.Compare(a.Calls, b.Calls))
	})
	step := min(max(width/len(rows), 1), 8)
	blocks := []rune(" ▁▂▃▄▅▆▇█")
	lines := make([]string, height)
	for _, row := range rows {
		eighths := int((int64(row.Spent())*int64(height*8) + int64(peak.Spent()) - 1) / max(int64(peak.Spent()), 1))
		for i := range lines {
			block := string(blocks[min(max(eighths-(height-1-i)*8, 0), 8)])
			if eighths == 0 && row.UncostedCalls() > 0 && i == height-1 {
				block = "?"
			}
			lines[i] += view.Pad(strings.Repeat(block, max(step-1, 1)), step)
		}
	}
	for i, line := range lines {
		lines[i] = view.Cyan.Paint(line)
	}
	label := func(row model.UsageRow) string { return row.Key[len(row.Key)-len("00:00"):] }
	left := label(rows[0]) + "  peak " + text.Cost(peak.Usage)
	axis := justify(left, label(rows[len(rows)-1]), max(step*len(rows)-1, 24))
	return append(lines, view.Faint.Paint(axis))
}
