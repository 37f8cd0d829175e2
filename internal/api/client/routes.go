package client

import (
	"context"
	"net/http"
	"strings"
	"time"

	"covey/internal/model"
)

// Daemon describes the daemon.
func (c *Client) Daemon(ctx context.Context) (model.DaemonInfo, error) {
	return call[model.DaemonInfo](ctx, c, get("daemon"))
}

// ServeWeb has the daemon serve the web UI.
func (c *Client) ServeWeb(ctx context.Context, req model.WebRequest) (model.Web, error) {
	return call[model.Web](ctx, c, post(req, "web"))
}

// Start starts a batch of workers.
func (c *Client) Start(ctx context.Context, req model.StartRequest) (model.Batch, error) {
	return call[model.Batch](ctx, c, post(req, "runs"))
}

// Runs lists whole trees, each run before its children.
func (c *Client) Runs(ctx context.Context, query model.RunQuery) ([]model.Run, error) {
	return call[[]model.Run](ctx, c, get("runs").with("all", query.All).with("limit", query.Limit).with("offset", query.Offset).
		with("harness", query.Harness).with("agent", query.Agent).with("project", query.Project).with("title", query.Title).
		with("status", commaList(query.Status)).with("role", commaList(query.Role)).with("origin", query.Origin).with("parent", query.Parent).
		with("since", timestamp(query.Since)).with("descendants", query.Descendants).with("brief", query.Brief))
}

func commaList[T ~string](words []T) string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = string(word)
	}
	return strings.Join(texts, ",")
}

// Run returns a run with its place in the tree.
func (c *Client) Run(ctx context.Context, ref string) (model.RunDetail, error) {
	return call[model.RunDetail](ctx, c, get("runs", ref))
}

// Steps returns a run's trace: if full, with the whole text of each step.
func (c *Client) Steps(ctx context.Context, ref string, full bool) ([]model.Step, error) {
	return call[[]model.Step](ctx, c, get("runs", ref, "steps").with("full", full))
}

// LatestSteps returns the end of a run's trace.
func (c *Client) LatestSteps(ctx context.Context, ref string, count int) ([]model.Step, error) {
	return call[[]model.Step](ctx, c, get("runs", ref, "steps").with("last", count))
}

// Stats counts the commonest tools and errors since a time.
func (c *Client) Stats(ctx context.Context, since time.Time) (model.Stats, error) {
	return call[model.Stats](ctx, c, get("stats").with("since", timestamp(since)))
}

// StepText returns the whole text of one step.
func (c *Client) StepText(ctx context.Context, ref, stepID string) (model.StepText, error) {
	return call[model.StepText](ctx, c, get("runs", ref, "text").with("step", stepID))
}

// Sync waits until the store covers all that is on disk.
func (c *Client) Sync(ctx context.Context) error {
	_, err := call[model.IndexProgress](ctx, c, post(nil, "index", "sync"))
	return err
}

// Look waits until the store covers what is alive now.
func (c *Client) Look(ctx context.Context) error {
	_, err := call[struct{}](ctx, c, post(nil, "live", "look"))
	return err
}

// IndexProgress says how far the reading of history has come.
func (c *Client) IndexProgress(ctx context.Context) (model.IndexProgress, error) {
	return call[model.IndexProgress](ctx, c, get("index"))
}

// Histories describes what has been read of each harness.
func (c *Client) Histories(ctx context.Context) ([]model.History, error) {
	return call[[]model.History](ctx, c, get("histories"))
}

// Prune removes old history.
func (c *Client) Prune(ctx context.Context, req model.PruneRequest) (model.PruneReport, error) {
	return call[model.PruneReport](ctx, c, post(req, "prune"))
}

// Send gives a worker a message.
func (c *Client) Send(ctx context.Context, ref string, req model.SendRequest) (model.RunDetail, error) {
	return call[model.RunDetail](ctx, c, post(req, "runs", ref, "messages"))
}

// Cancel stops a run's workers, and returns when they are gone. The reason may be empty.
func (c *Client) Cancel(ctx context.Context, ref, reason string) (model.RunDetail, error) {
	return call[model.RunDetail](ctx, c, post(nil, "runs", ref, "cancel").with("reason", reason))
}

// Show puts a run in view in its own harness, and reports whether that could be done.
func (c *Client) Show(ctx context.Context, ref string) (bool, error) {
	result, err := call[model.Shown](ctx, c, post(nil, "runs", ref, "show"))
	return result.Shown, err
}

// CallTool carries out a call of one of covey's tools. A refusal is a result, for the model to read.
func (c *Client) CallTool(ctx context.Context, name string, toolCall model.ToolCall) (model.ToolResult, error) {
	return call[model.ToolResult](ctx, c, post(toolCall, "tools", name))
}

// Asks lists what waits for a person, the oldest first.
func (c *Client) Asks(ctx context.Context) ([]model.Ask, error) {
	return call[[]model.Ask](ctx, c, get("asks"))
}

// Ask returns an ask, named by its id or by its run.
func (c *Client) Ask(ctx context.Context, ref string) (model.Ask, error) {
	return call[model.Ask](ctx, c, get("asks", ref))
}

// Answer settles an ask.
func (c *Client) Answer(ctx context.Context, ref string, answer model.Answer) (model.Ask, error) {
	return call[model.Ask](ctx, c, post(answer, "asks", ref, "answer"))
}

// UsageQuery selects and groups calls. A zero time sets no bound.
type UsageQuery struct {
	By           model.Grouping
	Since, Until time.Time
	// Zone names the time zone of days. Empty is the machine's.
	Zone string
}

// Usage sums tokens and cost.
func (c *Client) Usage(ctx context.Context, query UsageQuery) (model.UsageReport, error) {
	return call[model.UsageReport](ctx, c, get("usage").with("by", query.By).with("zone", query.Zone).
		with("since", timestamp(query.Since)).with("until", timestamp(query.Until)))
}

func timestamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339Nano)
}

// Audit returns the latest entries of the audit log, for one tree or, with an empty ref, for all.
func (c *Client) Audit(ctx context.Context, ref string, limit int) ([]model.AuditEntry, error) {
	return call[[]model.AuditEntry](ctx, c, get("audit").with("run", ref).with("limit", limit))
}

// Agents lists the agents that can be used in the client's directory.
func (c *Client) Agents(ctx context.Context) (model.AgentList, error) {
	return call[model.AgentList](ctx, c, get("agents"))
}

// ProjectFiles lists the settings and agent files of the client's project.
func (c *Client) ProjectFiles(ctx context.Context) ([]model.ProjectFile, error) {
	return call[[]model.ProjectFile](ctx, c, get("trust"))
}

// Trust trusts the project's files as they are now.
func (c *Client) Trust(ctx context.Context) ([]model.ProjectFile, error) {
	return call[[]model.ProjectFile](ctx, c, post(nil, "trust"))
}

// Distrust stops trusting the project's files.
func (c *Client) Distrust(ctx context.Context) ([]model.ProjectFile, error) {
	return call[[]model.ProjectFile](ctx, c, request{method: http.MethodDelete, path: []string{"trust"}})
}
