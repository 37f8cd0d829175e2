package api

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/policy/runaway"
	"covey/internal/store"
)

func (s *Server) reportRoutes(api huma.API) {
	route(api, http.MethodGet, "/period", "getPeriod", "Say which times a period stands for", s.getPeriod)
	route(api, http.MethodGet, "/usage", "getUsage", "Sum tokens and cost", s.getUsage)
	route(api, http.MethodGet, "/runs/{ref}/turns", "listTurns", "List a run's turns, the dearest first", s.listTurns)
	route(api, http.MethodGet, "/pace", "getPace", "Get the tokens a minute and the live subagents of live runs", s.getPace)
	route(api, http.MethodGet, "/stats", "getStats", "Count the commonest tools and errors, in whole quarters of an hour", s.getStats)
	pagedRoute(api, "/audit", "listAudit", "Read the audit log", s.listAudit)
}

type usageInput struct {
	InPeriod
	OnHost
	By      model.Grouping `query:"by" enum:"hour,day,project,model,harness,agent,run,session,branch,host" default:"day"`
	Split   model.Grouping `query:"split" enum:"harness,model,project,host" doc:"Divide each row by a second key."`
	Project string         `query:"project" doc:"Only this project: its absolute path, or the name of its folder."`
	Limit   int            `query:"limit" minimum:"0" doc:"The most rows to return; 0 returns all. The total still counts every one."`
}

func (s *Server) getUsage(ctx context.Context, in *usageInput) (model.UsageReport, error) {
	period, zone, err := in.resolve()
	if err != nil {
		return model.UsageReport{}, err
	}
	if _, err := s.Settings(ctx, callerOf(ctx).env, ""); err != nil {
		return model.UsageReport{}, err
	}
	report, err := s.Store.Usage(ctx, store.UsageQuery{
		By: in.By, Split: in.Split, Since: period.Since, Until: period.Until, Project: in.Project, Host: in.Host, Zone: zone,
	})
	if err != nil {
		return report, err
	}
	report.Rows = firstOf(report.Rows, in.Limit)
	if in.admits("") {
		report.Unread, err = s.Index.Unread(ctx, period.Since)
	}
	report.LowerBound = len(report.Unread) > 0 || report.Total.IsLowerBound()
	return report, err
}

type turnsInput struct {
	RunRef
	Limit int `query:"limit" minimum:"0" doc:"The most turns to return; 0 returns all."`
}

func (s *Server) listTurns(ctx context.Context, in *turnsInput) ([]model.TurnCost, error) {
	id, err := s.Store.FindRun(ctx, in.Ref)
	if err != nil {
		return nil, err
	}
	turns, err := s.Store.Turns(ctx, id)
	return firstOf(turns, in.Limit), err
}

// firstOf cuts a list to a limit, unless that is zero.
func firstOf[T any](all []T, limit int) []T {
	if limit == 0 {
		return all
	}
	return all[:min(limit, len(all))]
}

// getPace leaves out the hosts that are not connected, since their runs may have stopped.
func (s *Server) getPace(ctx context.Context, _ *none) (model.PaceReport, error) {
	since := time.Now().Add(-runaway.PaceWindow)
	recent, err := s.Store.Recent(ctx, since)
	copies, copiesErr := s.Store.RecentCopies(ctx, since)
	isLost := map[string]bool{}
	for _, host := range s.Hosts.List() {
		isLost[host.Name] = host.Status != model.HostConnected
	}
	copies = slices.DeleteFunc(copies, func(run model.RecentRun) bool { return isLost[run.Host] })
	return runaway.Paces(append(recent, copies...), time.Now()), cmp.Or(err, copiesErr)
}

type statsInput struct {
	InPeriod
	OnHost
	Project string `query:"project" doc:"Only this project: its absolute path, or the name of its folder."`
}

func (s *Server) getStats(ctx context.Context, in *statsInput) (model.Stats, error) {
	period, _, err := in.resolve()
	if err != nil {
		return model.Stats{}, err
	}
	if stats, ok := s.statsOfHost(ctx, in, period); ok {
		return stats, nil
	}
	query := store.StatsQuery{Since: period.Since, Until: period.Until, Project: in.Project, Host: in.Host}
	return s.Store.Stats(ctx, query, harness.ToolKinds(s.Harnesses))
}

// statsOfHost asks the one host that a request names, since only that has its tool calls. The copy stands in for one that is lost.
func (s *Server) statsOfHost(ctx context.Context, in *statsInput, period model.Period) (stats model.Stats, ok bool) {
	if in.Host == "" {
		return stats, false
	}
	query := url.Values{"host": {model.LocalHost}, "project": {in.Project}}
	for name, bound := range map[string]time.Time{"since": period.Since, "until": period.Until} {
		if !bound.IsZero() {
			query.Set(name, bound.Format(time.RFC3339Nano))
		}
	}
	askHosts(ctx, s.hostsFor(ctx, in.Host), func(ctx context.Context, _ int, host string) {
		answer, err := callHost[model.Stats](ctx, s, host, hostRequest{method: http.MethodGet, path: "/stats", query: query})
		stats, ok = answer, err == nil
	})
	return stats, ok
}

type auditInput struct {
	Run    string       `query:"run" doc:"Only this run and its descendants."`
	Limit  int          `query:"limit" default:"100" minimum:"1" doc:"How many of the latest entries to return."`
	Offset int          `query:"offset" minimum:"0" doc:"How many of the very latest to skip."`
	Action model.Action `query:"action" enum:"start,stop,limit,warn,answer,send,cancel,remove,land,trust,settings"`
}

func (s *Server) listAudit(ctx context.Context, in *auditInput) (entries []model.AuditEntry, more bool, err error) {
	tree, err := s.findTree(ctx, in.Run)
	if err != nil {
		return nil, false, err
	}
	entries, err = s.Store.AuditLog(ctx, store.AuditQuery{Tree: tree, Action: in.Action, Limit: in.Limit + 1, Offset: in.Offset})
	return entries[max(len(entries)-in.Limit, 0):], len(entries) > in.Limit, err
}
