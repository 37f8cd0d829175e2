package telemetry

import (
	"encoding/json"
	"strings"

	commonpb "go.opentelemetry.io/proto/slim/otlp/common/v1"

	"covey/internal/text"
)

// The keys of OpenTelemetry's conventions.
const (
	keyService      = "service.name"
	keyErrorType    = "error.type"
	keyOperation    = "gen_ai.operation.name"
	keyProvider     = "gen_ai.provider.name"
	keyAgent        = "gen_ai.agent.name"
	keyWorkflow     = "gen_ai.workflow.name"
	keyConversation = "gen_ai.conversation.id"
	keyModel        = "gen_ai.request.model"
	keyTool         = "gen_ai.tool.name"
	keyToolCall     = "gen_ai.tool.call.id"
	keyInput        = "gen_ai.usage.input_tokens"
	keyOutput       = "gen_ai.usage.output_tokens"
	keyCacheRead    = "gen_ai.usage.cache_read.input_tokens"
	keyCacheWrite   = "gen_ai.usage.cache_write.input_tokens"
	// keyCacheCreation is the earlier name of keyCacheWrite, which existing queries use.
	keyCacheCreation = "gen_ai.usage.cache_creation.input_tokens"
)

// covey's own keys.
const (
	keyRun          = "covey.run.id"
	keyHarness      = "covey.harness"
	keyRole         = "covey.role"
	keyKind         = "covey.kind"
	keyStatus       = "covey.status"
	keyAttempts     = "covey.attempts"
	keyTeam         = "covey.team"
	keyMember       = "covey.team.member"
	keyCost         = "covey.cost_usd"
	keyEstimate     = "covey.estimated_cost_usd"
	keyUnpriced     = "covey.unpriced"
	keyPartial      = "covey.partial"
	keyTreeInput    = "covey.tree.input_tokens"
	keyTreeOutput   = "covey.tree.output_tokens"
	keyTreeCost     = "covey.tree.cost_usd"
	keyTreeEstimate = "covey.tree.estimated_cost_usd"
	keyTreeUnpriced = "covey.tree.unpriced_calls"
)

// The keys that are sent only on opt-in.
const (
	keyPrompts    = "gen_ai.input.messages"
	keyReplies    = "gen_ai.output.messages"
	keyArguments  = "gen_ai.tool.call.arguments"
	keyToolResult = "gen_ai.tool.call.result"
	keyTitle      = "covey.title"
	keyReason     = "covey.reason"
)

// maxTextBytes bounds the bytes of an attribute's text.
const maxTextBytes = 32 << 10

type attributes []*commonpb.KeyValue

// validUTF8 makes text fit for protobuf, which refuses all of a request for one byte that is not UTF-8.
func validUTF8(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }

func (a *attributes) add(key string, value *commonpb.AnyValue) {
	*a = append(*a, &commonpb.KeyValue{Key: validUTF8(key), Value: value})
}

// text adds an attribute, unless it is empty.
func (a *attributes) text(key, value string) {
	if value != "" {
		a.add(key, &commonpb.AnyValue{Value: &commonpb.AnyValue_StringValue{StringValue: validUTF8(text.Head(value, maxTextBytes))}})
	}
}

func (a *attributes) integer(key string, value int64) {
	a.add(key, &commonpb.AnyValue{Value: &commonpb.AnyValue_IntValue{IntValue: value}})
}

func (a *attributes) float(key string, value float64) {
	a.add(key, &commonpb.AnyValue{Value: &commonpb.AnyValue_DoubleValue{DoubleValue: value}})
}

// flag adds an attribute if it is true.
func (a *attributes) flag(key string, value bool) {
	if value {
		a.add(key, &commonpb.AnyValue{Value: &commonpb.AnyValue_BoolValue{BoolValue: true}})
	}
}

// message adds some texts of one speaker, in the JSON of the GenAI conventions.
func (a *attributes) message(key, role string, texts ...string) {
	content := strings.TrimSpace(strings.Join(texts, "\n\n"))
	if content == "" {
		return
	}
	part := map[string]string{"type": "text", "content": text.Head(content, maxTextBytes)}
	data, _ := json.Marshal([]map[string]any{{"role": role, "parts": []any{part}}}) // strings always encode, as UTF-8
	a.add(key, &commonpb.AnyValue{Value: &commonpb.AnyValue_StringValue{StringValue: string(data)}})
}
