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

// errorTypes classifies the failures of covey's own runs by how their reasons start.
var errorTypes = map[string]string{
	"token limit":          "token_limit",
	"time limit":           "time_limit",
	"tree token limit":     "tree_token_limit",
	"tree cost limit":      "tree_cost_limit",
	model.ReasonDaemonDied: "interrupted",
}

// spanBuilder makes the spans of one run.
type spanBuilder struct {
	traced  model.Traced
	context traceContext
	// vendor serves the harness's models, unless their names say who does.
	vendor  string
	content bool
	texts   map[string]model.StepText
}

// newSpanBuilder returns a builder for some of a run's sources, with their texts if content is on.
func (e *Exporter) newSpanBuilder(ctx context.Context, t model.Traced, sources []spanSource, content bool) spanBuilder {
	b := spanBuilder{traced: t, context: contextOf(t.Lineage[0].ID, t.Traceparent), content: content}
	if h, ok := harness.Find[harness.Harness](e.harnesses, t.Run().Harness); ok {
		b.vendor = h.Info().Provider
	}
	if !content || len(sources) == 0 {
		return b
	}
	wanted := map[string]bool{}
	for _, source := range sources {
		for _, steps := range [][]*model.Step{{source.step}, source.prompts, source.replies} {
			for _, step := range steps {
				if step != nil {
					wanted[step.ID] = true
				}
			}
		}
	}
	b.texts, _ = e.index.Texts(ctx, t.Run().ID, func(id string) bool { return wanted[id] }) // on failure, the previews are sent
	return b
}

func (b spanBuilder) span(source spanSource) *tracepb.Span {
	run := b.traced.Run()
	span := &tracepb.Span{
		TraceId: b.context.trace[:], SpanId: source.id[:], Kind: tracepb.Span_SPAN_KIND_INTERNAL,
		Flags:             uint32(b.context.flags) | uint32(tracepb.SpanFlags_SPAN_FLAGS_CONTEXT_HAS_IS_REMOTE_MASK),
		StartTimeUnixNano: uint64(max(source.start.UnixMilli(), 0)) * 1e6,
		EndTimeUnixNano:   uint64(max(source.end.UnixMilli(), 0)) * 1e6,
	}
	var (
		a                  attributes
		operation, subject string
		failure, message   string
		parent             = runSpanID(run.ID)
	)
	switch {
	case source.step == nil:
		parent = runSpanID(run.ParentID)
		if run.ParentID == "" {
			parent = b.context.parent
			if parent != (spanID{}) {
				span.Flags |= uint32(tracepb.SpanFlags_SPAN_FLAGS_CONTEXT_IS_REMOTE_MASK)
			}
		}
		operation, subject = b.describeRun(&a, source)
		failure = errorType(run)
		message = run.Reason
	case source.step.Kind == model.StepCall:
		operation = opChat
		subject = source.step.Label
		span.Kind = tracepb.Span_SPAN_KIND_CLIENT
		b.describeCall(&a, source)
	default:
		operation = opTool
		subject = source.step.Tool
		b.describeTool(&a, source.step)
		if source.step.Failed {
			failure = "tool_error"
			message = source.step.Output
		}
	}
	if parent != (spanID{}) {
		span.ParentSpanId = parent[:]
	}
	if failure != "" {
		a.text(keyErrorType, failure)
		span.Status = &tracepb.Status{Code: tracepb.Status_STATUS_CODE_ERROR}
		if b.content {
			span.Status.Message = validUTF8(message)
		}
	}
	a.text(keyOperation, operation)
	a.text(keyRun, run.ID)
	a.text(keyRole, string(run.Role))
	a.text(keyTeam, b.traced.Team)
	a.text(keyMember, b.traced.Member)
	if !run.IsGroup() {
		a.text(keyHarness, run.Harness)
		a.text(keyAgent, agentName(run))
		a.text(keyConversation, run.SessionID)
	}
	span.Name = validUTF8(strings.TrimSpace(operation + " " + subject))
	span.Attributes = a
	return span
}

func agentName(run model.Run) string { return cmp.Or(run.Agent, run.Harness) }

// describeRun keeps a run's sums out of gen_ai.usage, or backends would add them to those of its calls.
func (b spanBuilder) describeRun(a *attributes, source spanSource) (operation, subject string) {
	run := b.traced.Run()
	used := run.TreeUsage
	a.text(keyStatus, string(run.Status))
	a.integer(keyTreeInput, used.Total()-used.Output)
	a.integer(keyTreeOutput, used.Output)
	if used.UnpricedCalls == 0 || used.UnpricedCalls < used.Calls {
		a.float(keyTreeCost, used.CostUSD.Float())
	}
	if used.EstimatedCalls > 0 {
		a.float(keyTreeEstimate, used.EstimatedCostUSD.Float())
	}
	if used.UnpricedCalls > 0 {
		a.integer(keyTreeUnpriced, used.UnpricedCalls)
	}
	a.flag(keyPartial, used.PartialCalls > 0)
	if b.content {
		a.text(keyTitle, run.Title)
		a.text(keyReason, run.Reason)
		a.message(keyPrompts, "user", b.stepTexts(source.prompts)...)
		a.message(keyReplies, "assistant", run.Result)
	}
	if run.IsGroup() {
		a.text(keyWorkflow, run.Handle)
		return opWorkflow, ""
	}
	if run.IsWorker() {
		a.text(keyKind, string(run.Kind))
		a.integer(keyAttempts, int64(run.Attempts))
	}
	a.text(keyProvider, b.provider(run.Model))
	a.text(keyModel, run.Model)
	return opAgent, agentName(run)
}

func (b spanBuilder) describeCall(a *attributes, source spanSource) {
	used := source.step.Usage
	a.text(keyProvider, b.provider(source.step.Label))
	a.text(keyModel, source.step.Label)
	a.integer(keyInput, used.Total()-used.Output)
	a.integer(keyOutput, used.Output)
	a.integer(keyCacheRead, used.CacheRead)
	a.integer(keyCacheWrite, used.CacheWrite)
	a.integer(keyCacheCreation, used.CacheWrite)
	if used.UnpricedCalls == 0 {
		a.float(keyCost, used.CostUSD.Float())
	}
	if used.EstimatedCalls > 0 {
		a.float(keyEstimate, used.EstimatedCostUSD.Float())
	}
	a.flag(keyUnpriced, used.UnpricedCalls > 0)
	a.flag(keyPartial, used.PartialCalls > 0)
	if b.content {
		a.message(keyPrompts, "user", b.stepTexts(source.prompts)...)
		a.message(keyReplies, "assistant", b.stepTexts(source.replies)...)
	}
}

func (b spanBuilder) describeTool(a *attributes, step *model.Step) {
	a.text(keyTool, step.Tool)
	a.text(keyToolCall, step.ID)
	if b.content {
		a.text(keyArguments, cmp.Or(b.texts[step.ID].Input, step.Label))
		a.text(keyToolResult, cmp.Or(b.texts[step.ID].Output, step.Output))
	}
}

func (b spanBuilder) stepTexts(steps []*model.Step) (texts []string) {
	for _, step := range steps {
		texts = append(texts, cmp.Or(b.texts[step.ID].Input, step.Label))
	}
	return texts
}

func (b spanBuilder) provider(modelName string) string {
	named, _, isNamed := strings.Cut(modelName, "/")
	if !isNamed {
		named = ""
	}
	return cmp.Or(b.vendor, named, b.traced.Run().Harness)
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
