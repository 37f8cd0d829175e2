package telemetry

import (
	"cmp"
	"context"
	"strings"

	tracepb "go.opentelemetry.io/proto/slim/otlp/trace/v1"

	"covey/internal/harness"
	"covey/internal/model"
)

// The operations of the GenAI conventions.
const (
	opWorkflow = "invoke_workflow"
	opAgent    = "invoke_agent"
	opChat     = "chat"
	opTool     = "execute_tool"
)

// errorTypes sorts the failures of covey's own runs by how their reasons start.
var errorTypes = map[string]string{
	"token limit":          "token_limit",
	"time limit":           "time_limit",
	"tree token limit":     "tree_token_limit",
	"tree cost limit":      "tree_cost_limit",
	model.ReasonDaemonDied: "interrupted",
}

// narrator makes the spans of one run.
type narrator struct {
	model.Traced
	traceContext
	// vendor serves the harness's models, unless their names say who does.
	vendor  string
	content bool
	texts   map[string]model.StepText
}

// narrate returns what makes spans of some of a run's parts.
func (e *Exporter) narrate(ctx context.Context, t model.Traced, parts []part, content bool) narrator {
	n := narrator{Traced: t, traceContext: contextOf(t.Lineage[0].ID, t.Traceparent), content: content}
	if h, ok := harness.Find[harness.Harness](e.Harnesses, t.Run().Harness); ok {
		n.vendor = h.Info().Provider
	}
	if !content || len(parts) == 0 {
		return n
	}
	wanted := map[string]bool{}
	for _, p := range parts {
		for _, steps := range [][]*model.Step{{p.step}, p.prompts, p.replies} {
			for _, step := range steps {
				if step != nil {
					wanted[step.ID] = true
				}
			}
		}
	}
	n.texts, _ = e.Index.Texts(ctx, t.Run().ID, func(id string) bool { return wanted[id] }) // the previews stand in
	return n
}

func (n narrator) span(p part) *tracepb.Span {
	run := n.Run()
	span := &tracepb.Span{
		TraceId: n.trace[:], SpanId: p.id[:], Kind: tracepb.Span_SPAN_KIND_INTERNAL,
		Flags:             uint32(n.flags) | uint32(tracepb.SpanFlags_SPAN_FLAGS_CONTEXT_HAS_IS_REMOTE_MASK),
		StartTimeUnixNano: uint64(max(p.start.UnixMilli(), 0)) * 1e6, EndTimeUnixNano: uint64(max(p.end.UnixMilli(), 0)) * 1e6,
	}
	var (
		a                  attributes
		operation, subject string
		failure, why       string
		parent             = runSpanID(run.ID)
	)
	switch {
	case p.step == nil:
		if parent = runSpanID(run.ParentID); run.ParentID == "" {
			if parent = n.parent; parent != (spanID{}) {
				span.Flags |= uint32(tracepb.SpanFlags_SPAN_FLAGS_CONTEXT_IS_REMOTE_MASK)
			}
		}
		operation, subject = n.describeRun(&a, p)
		failure, why = errorType(run), run.Reason
	case p.step.Kind == model.StepCall:
		operation, subject, span.Kind = opChat, p.step.Label, tracepb.Span_SPAN_KIND_CLIENT
		n.describeCall(&a, p)
	default:
		operation, subject = opTool, p.step.Tool
		if n.describeTool(&a, p.step); p.step.Failed {
			failure, why = "tool_error", p.step.Output
		}
	}
	if parent != (spanID{}) {
		span.ParentSpanId = parent[:]
	}
	if failure != "" {
		a.text(keyErrorType, failure)
		if span.Status = (&tracepb.Status{Code: tracepb.Status_STATUS_CODE_ERROR}); n.content {
			span.Status.Message = valid(why)
		}
	}
	a.text(keyOperation, operation)
	a.text(keyRun, run.ID)
	a.text(keyRole, string(run.Role))
	a.text(keyTeam, n.Team)
	a.text(keyMember, n.Member)
	if !run.IsGroup() {
		a.text(keyHarness, run.Harness)
		a.text(keyAgent, agentName(run))
		a.text(keyConversation, run.SessionID)
	}
	span.Name, span.Attributes = valid(strings.TrimSpace(operation+" "+subject)), a
	return span
}

func agentName(run model.Run) string { return cmp.Or(run.Agent, run.Harness) }

// describeRun keeps a run's sums out of gen_ai.usage, or backends would add them to those of its calls.
func (n narrator) describeRun(a *attributes, p part) (operation, subject string) {
	run := n.Run()
	used := run.TreeUsage
	a.text(keyStatus, string(run.Status))
	a.count(keyTreeInput, used.Total()-used.Output)
	a.count(keyTreeOutput, used.Output)
	if used.UnpricedCalls == 0 || used.UnpricedCalls < used.Calls {
		a.amount(keyTreeCost, used.CostUSD.Float())
	}
	if used.EstimatedCalls > 0 {
		a.amount(keyTreeEstimate, used.EstimatedCostUSD.Float())
	}
	if used.UnpricedCalls > 0 {
		a.count(keyTreeUnpriced, used.UnpricedCalls)
	}
	a.flag(keyPartial, used.PartialCalls > 0)
	if n.content {
		a.text(keyTitle, run.Title)
		a.text(keyReason, run.Reason)
		a.message(keyPrompts, "user", n.said(p.prompts)...)
		a.message(keyReplies, "assistant", run.Result)
	}
	if run.IsGroup() {
		a.text(keyWorkflow, run.Handle)
		return opWorkflow, ""
	}
	if run.IsWorker() {
		a.text(keyKind, string(run.Kind))
		a.count(keyAttempts, int64(run.Attempts))
	}
	a.text(keyProvider, n.provider(run.Model))
	a.text(keyModel, run.Model)
	return opAgent, agentName(run)
}

func (n narrator) describeCall(a *attributes, p part) {
	used := p.step.Usage
	a.text(keyProvider, n.provider(p.step.Label))
	a.text(keyModel, p.step.Label)
	a.count(keyInput, used.Total()-used.Output)
	a.count(keyOutput, used.Output)
	a.count(keyCacheRead, used.CacheRead)
	a.count(keyCacheWrite, used.CacheWrite)
	if used.UnpricedCalls == 0 {
		a.amount(keyCost, used.CostUSD.Float())
	}
	if used.EstimatedCalls > 0 {
		a.amount(keyEstimate, used.EstimatedCostUSD.Float())
	}
	a.flag(keyUnpriced, used.UnpricedCalls > 0)
	a.flag(keyPartial, used.PartialCalls > 0)
	if n.content {
		a.message(keyPrompts, "user", n.said(p.prompts)...)
		a.message(keyReplies, "assistant", n.said(p.replies)...)
	}
}

func (n narrator) describeTool(a *attributes, step *model.Step) {
	a.text(keyTool, step.Tool)
	a.text(keyToolCall, step.ID)
	if n.content {
		a.text(keyArguments, cmp.Or(n.texts[step.ID].Input, step.Label))
		a.text(keyToolResult, cmp.Or(n.texts[step.ID].Output, step.Output))
	}
}

func (n narrator) said(steps []*model.Step) (texts []string) {
	for _, step := range steps {
		texts = append(texts, cmp.Or(n.texts[step.ID].Input, step.Label))
	}
	return texts
}

func (n narrator) provider(modelName string) string {
	named, _, isNamed := strings.Cut(modelName, "/")
	if !isNamed {
		named = ""
	}
	return cmp.Or(n.vendor, named, n.Run().Harness)
}

// errorType says in one of a few words why a run failed, or returns "".
func errorType(run model.Run) string {
	if run.Status != model.StatusFailed {
		return ""
	}
	for start, name := range errorTypes {
		if !run.IsWatched() && strings.HasPrefix(run.Reason, start) {
			return name
		}
	}
	if run.IsGroup() {
		return "worker_failed"
	}
	return "agent_error"
}
