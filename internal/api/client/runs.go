package client

import (
	"context"
	"strings"

	"covey/internal/model"
)

// Start starts a batch of workers.
func (c *Client) Start(ctx context.Context, req model.StartRequest) (model.Batch, error) {
	return call[model.Batch](ctx, c, post(req, "runs"))
}

// Runs lists whole trees, each run before its children.
func (c *Client) Runs(ctx context.Context, query model.RunQuery) ([]model.Run, error) {
	return call[[]model.Run](ctx, c, get("runs").with("all", query.All).with("limit", query.Limit).with("offset", query.Offset).
		with("host", query.Host).with("harness", query.Harness).with("agent", query.Agent).with("project", query.Project).with("title", query.Title).
		with("status", commaList(query.Status)).with("role", commaList(query.Role)).with("origin", query.Origin).with("parent", query.Parent).
		with("q", query.Text).with("sort", query.Sort).with("since", timestamp(query.Since)).with("until", timestamp(query.Until)).
		with("worktrees", query.Worktrees).with("descendants", query.Descendants).with("brief", query.Brief))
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

// StepText returns the whole text of one step.
func (c *Client) StepText(ctx context.Context, ref, stepID string) (model.StepText, error) {
	return call[model.StepText](ctx, c, get("runs", ref, "text").with("step", stepID))
}

// Send gives a worker or a watched run a message.
func (c *Client) Send(ctx context.Context, ref string, req model.SendRequest) (model.RunDetail, error) {
	return call[model.RunDetail](ctx, c, post(req, "runs", ref, "messages"))
}

// Cancel stops a run's workers and ends a watched run's turn. It returns when the workers are gone. The reason may be empty.
func (c *Client) Cancel(ctx context.Context, ref, reason string) (model.Cancelled, error) {
	return call[model.Cancelled](ctx, c, post(nil, "runs", ref, "cancel").with("reason", reason))
}

// CancelBriefly is Cancel for a caller that follows the run, and so need not be told of it.
func (c *Client) CancelBriefly(ctx context.Context, ref, reason string) error {
	_, err := call[model.Cancelled](ctx, c, post(nil, "runs", ref, "cancel").with("reason", reason).with("brief", true))
	return err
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

func commaList[T ~string](words []T) string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = string(word)
	}
	return strings.Join(texts, ",")
}

// Resume goes on with a batch, a team or a workflow that has failed or was cancelled. Of a team, it returns the lead.
func (c *Client) Resume(ctx context.Context, ref string, req model.ResumeRequest) (model.RunDetail, error) {
	return call[model.RunDetail](ctx, c, post(req, "runs", ref, "resume"))
}

// RenewLease keeps a batch that has a lease going, perhaps with other limits.
func (c *Client) RenewLease(ctx context.Context, ref string, req model.LeaseRequest) error {
	_, err := call[model.Run](ctx, c, post(req, "runs", ref, "lease"))
	return err
}
