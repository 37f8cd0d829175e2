package client

import (
	"context"
	"time"

	"covey/internal/model"
)

// UsageQuery selects and groups calls. A zero time sets no bound.
type UsageQuery struct {
	By           model.Grouping
	Since, Until time.Time
	// Project, unless empty, is the absolute path or the name of the only one to count.
	Project string
	// Host, unless empty, is the only one to count, or model.LocalHost.
	Host string
	// Zone names the time zone of days. Empty is the machine's.
	Zone string
}

// Usage sums tokens and cost.
func (c *Client) Usage(ctx context.Context, query UsageQuery) (model.UsageReport, error) {
	report, err := call[model.UsageReport](ctx, c, get("usage").with("by", query.By).with("project", query.Project).with("zone", query.Zone).
		with("host", query.Host).with("since", timestamp(query.Since)).with("until", timestamp(query.Until)))
	if err == nil && (report.Project != query.Project || report.Host != query.Host) {
		return model.UsageReport{}, model.Conflict("the daemon is too old to count one project or host").WithFix(`"covey daemon restart" replaces it without losing work.`)
	}
	return report, err
}

// DearestTurns returns at most so many of a run's turns. An older daemon reports none.
func (c *Client) DearestTurns(ctx context.Context, ref string, limit int) ([]model.TurnCost, error) {
	return orNone(call[[]model.TurnCost](ctx, c, get("runs", ref, "turns").with("limit", limit)))
}

// orNone takes a missing route for an empty report.
func orNone[T any](report T, err error) (T, error) {
	if model.IsNotFound(err) {
		return report, nil
	}
	return report, err
}

// Pace returns the tokens a minute and the live subagents of live runs.
// An older daemon, which stays for as long as it has workers, reports none.
func (c *Client) Pace(ctx context.Context) (model.PaceReport, error) {
	return orNone(call[model.PaceReport](ctx, c, get("pace")))
}

// Stats counts the commonest tools and errors since a time.
func (c *Client) Stats(ctx context.Context, since time.Time) (model.Stats, error) {
	return call[model.Stats](ctx, c, get("stats").with("since", timestamp(since)))
}

// Audit returns the latest entries of the audit log, for one tree or, with an empty ref, for all.
func (c *Client) Audit(ctx context.Context, ref string, limit int) ([]model.AuditEntry, error) {
	return call[[]model.AuditEntry](ctx, c, get("audit").with("run", ref).with("limit", limit))
}

func timestamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339Nano)
}
