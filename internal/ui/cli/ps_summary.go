package cli

import (
	"cmp"
	"context"
	"time"

	"covey/internal/api/client"
	"covey/internal/model"
	"covey/internal/text"
	"covey/internal/ui/view"
)

// summary is what "covey ps --summary" reports.
type summary struct {
	Trees      model.Tally   `json:"trees"`
	Today      model.Usage   `json:"today"`
	LowerBound bool          `json:"lower_bound"`
	Alerts     int           `json:"alerts"`
	Quota      []model.Quota `json:"quota"`
	model.Pace
}

// summary counts the live trees by status, and adds today's cost, their alerts, their pace and the quota.
func (a *App) summary(ctx context.Context, c *client.Client, query model.RunQuery) error {
	runs, err := liveRuns(ctx, c, query)
	if err != nil {
		return err
	}
	today, err := c.Usage(ctx, client.UsageQuery{Since: model.StartOfDay(time.Now()), Host: query.Host})
	if err != nil {
		return err
	}
	pace, err := c.Pace(ctx)
	if err != nil {
		return err
	}
	quota, err := c.Quota(ctx)
	if err != nil && !model.IsNotFound(err) { // an older daemon has none
		return err
	}
	quota = quotaOfHost(quota, query.Host)
	hosts := hostsOfRuns(ctx, c, runs...)
	s := summary{
		Trees: model.Tally{model.StatusBlocked: 0, model.StatusRunning: 0, model.StatusIdle: 0},
		Today: today.Total, LowerBound: today.LowerBound, Quota: quota,
	}
	for _, run := range runs {
		if run.ParentID != "" {
			continue
		}
		s.Trees[run.Status]++
		s.Pace = s.Add(pace.Runs[run.ID])
		if run.Alert.IsSet() {
			s.Alerts++
		}
	}
	return a.report(s, func() {
		a.out.print(view.Join(cmp.Or(view.Tally(s.Trees), "no agents"), text.TotalCost(today)+" today", view.AlertCount(s.Alerts), view.Pace(s.Pace),
			view.QuotaSummary(s.Quota, time.Now()), hosts.Summary(time.Now())))
	})
}
