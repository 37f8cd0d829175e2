package store

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"covey/internal/model"
)

// UsageQuery selects the calls from Since up to Until. A zero time sets no bound.
type UsageQuery struct {
	By model.Grouping
	// Split, unless empty, divides each row by a second key.
	Split        model.Grouping
	Since, Until time.Time
	// Project, unless empty, is the path or the name of the only one to count.
	Project string
	// Host, unless empty, is the only one to count, or model.LocalHost.
	Host string
	// Zone says when a day starts.
	Zone *time.Location
}

func (query UsageQuery) groupsBy(groupings ...model.Grouping) bool {
	return slices.Contains(groupings, query.By) || slices.Contains(groupings, query.Split)
}

// Usage sums the ledger. Days come in order; other rows, the costliest first.
func (s *Store) Usage(ctx context.Context, query UsageQuery) (model.UsageReport, error) {
	report := model.UsageReport{Project: query.Project, Host: query.Host}
	rows := map[[3]string]*model.UsageRow{}
	err := s.view(ctx, func(q querier) error {
		runs, err := readSpenders(ctx, q, query)
		if err != nil {
			return err
		}
		return s.eachSpend(ctx, q, query, func(key spendKey, spent model.Usage) {
			run := runs.get(key.runID)
			if spent == (model.Usage{}) || query.Project != "" && !run.isInProject || query.Host != "" && query.Host != run.hostName() {
				return
			}
			row := query.rowFor(query.By, key, run, runs)
			if query.Split != "" {
				row.Split = query.rowFor(query.Split, key, run, runs).Key
			}
			cell := [3]string{row.Key, row.Project, row.Split}
			sum := rows[cell]
			if sum == nil {
				sum = new(row)
				rows[cell] = sum
			}
			sum.Usage = sum.Add(spent)
			report.Total = report.Total.Add(spent)
			if run.parentID != "" {
				report.Subagents = report.Subagents.Add(spent)
			}
		})
	})
	report.Rows = make([]model.UsageRow, 0, len(rows))
	for _, row := range slices.SortedFunc(maps.Values(rows), query.compareRows) {
		report.Rows = append(report.Rows, *row)
	}
	return report, err
}

// compareRows compares keys only in a tie: a report by session has thousands of rows.
func (query UsageQuery) compareRows(a, b *model.UsageRow) int {
	if query.By != model.ByDay && query.By != model.ByHour {
		if order := cmp.Or(cmp.Compare(b.Spent(), a.Spent()), cmp.Compare(b.Total(), a.Total())); order != 0 {
			return order
		}
	}
	return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Project, b.Project), cmp.Compare(a.Split, b.Split))
}

// UsageSince returns what all runs of this machine have used since some time.
func (s *Store) UsageSince(ctx context.Context, since time.Time) (total model.Usage, err error) {
	err = s.view(ctx, func(q querier) error {
		hosts, err := hostsOfSpenders(ctx, q, since)
		if err != nil {
			return err
		}
		return s.eachSpend(ctx, q, UsageQuery{Since: since}, func(key spendKey, spent model.Usage) {
			if hosts[key.runID] == "" {
				total = total.Add(spent)
			}
		})
	})
	return total, err
}

func (query UsageQuery) rowFor(by model.Grouping, key spendKey, run *spender, runs spenders) model.UsageRow {
	switch by {
	case model.ByHour:
		return model.UsageRow{Key: time.UnixMilli(key.quarter).In(query.Zone).Format(model.HourLayout)}
	case model.ByProject:
		return model.UsageRow{Key: run.project}
	case model.ByModel:
		return model.UsageRow{Key: key.model}
	case model.ByHarness:
		return model.UsageRow{Key: run.harness}
	case model.ByAgent:
		return model.UsageRow{Key: run.agent}
	case model.ByHost:
		return model.UsageRow{Key: run.hostName()}
	case model.ByRun:
		return model.UsageRow{Key: key.runID, Title: run.title}
	case model.BySession:
		root := runs.rootOf(run)
		return model.UsageRow{Key: root.id, Title: root.title, Project: root.project}
	case model.ByBranch:
		return model.UsageRow{Key: runs.branchAt(run, key.quarter+quarter.Milliseconds()), Project: run.project}
	default:
		return model.UsageRow{Key: time.UnixMilli(key.quarter).In(query.Zone).Format(time.DateOnly)}
	}
}

// eachSpend visits the spend of a period: whole quarters from the spend table,
// and what is left at either end from the ledger itself.
func (s *Store) eachSpend(ctx context.Context, q querier, query UsageQuery, visit func(spendKey, model.Usage)) error {
	// The period is from since to until, and its whole quarters are from first to last.
	var since, first int64 = noQuarter + 1, noQuarter + 1
	var last, until int64 = math.MaxInt64, math.MaxInt64
	if !query.Since.IsZero() {
		since = query.Since.UnixMilli()
		first = query.Since.Add(quarter - time.Millisecond).Truncate(quarter).UnixMilli()
	}
	if !query.Until.IsZero() {
		until = query.Until.UnixMilli()
		last = query.Until.Truncate(quarter).UnixMilli()
	}
	var (
		key   spendKey
		spent model.Usage
		e     entry
	)
	err := each(ctx, q, spendFields(&key, &spent), func() { visit(key, spent) },
		`SELECT run_id, model, quarter, `+spendFigures+` FROM spend WHERE quarter >= ? AND quarter < ?`, first, last)
	if err != nil || since == first && until == last {
		return err
	}
	prices := s.Prices()
	return each(ctx, q, callFields(&e), func() { visit(e.spendKey(), prices.Usage(e.Call)) },
		`SELECT `+callColumns+` FROM `+allCalls+` WHERE time >= ? AND time < ? AND (time < ? OR time >= ?)`, since, until, first, last)
}
