package codex

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"covey/internal/harness"
	"covey/internal/harness/format/jsonvalue"
	"covey/internal/model"
)

// The events of covey's hooks.
const (
	userPromptSubmit = "UserPromptSubmit"
	preModelRequest  = "PreModelRequest"
	postModelRequest = "PostModelRequest"
	preToolUse       = "PreToolUse"
	postToolUse      = "PostToolUse"
	subagentStart    = "SubagentStart"
	subagentStop     = "SubagentStop"
	turnStop         = "Stop"
	turnInterrupt    = "Interrupt"
)

// The other tools for subagents. A hook has a name with its namespace before it.
const (
	followUpTool  = "followup_task"
	sendInputTool = "send_input" // older models'
	waitTool      = "wait_agent"
)

const gapEphemeral = "It is ephemeral, so covey cannot tell which subagent started which: max_depth holds only if it is 1."

var _ harness.GateSource = (*Harness)(nil)

// hookInput is what the gate needs of a hook's input.
type hookInput struct {
	Event     string `json:"hook_event_name"`
	SessionID string `json:"session_id"`
	AgentID   string `json:"agent_id"`
	TurnID    string `json:"turn_id"`
	Cwd       string `json:"cwd"`
	// Transcript is empty for an ephemeral thread. When a subagent stops, it is the parent's.
	Transcript      string `json:"transcript_path"`
	AgentTranscript string `json:"agent_transcript_path"`

	Prompt string `json:"prompt"`

	Model  string          `json:"model"`
	Status string          `json:"status"`
	Usage  jsonvalue.Value `json:"token_usage"`

	Tool         string          `json:"tool_name"`
	ToolUseID    string          `json:"tool_use_id"`
	ToolInput    json.RawMessage `json:"tool_input"`
	ToolResponse json.RawMessage `json:"tool_response"`
}

func parseHookInput(payload []byte) (in hookInput, ok bool) {
	err := json.Unmarshal(payload, &in)
	return in, err == nil && in.SessionID != ""
}

// thread returns the thread whose hook it is.
func (in hookInput) thread() string { return cmp.Or(in.AgentID, in.SessionID) }

// ParseCheckpoint implements harness.GateSource. A rollout has each call before the next is made, so it is never waited for.
func (*Harness) ParseCheckpoint(payload []byte, _ model.Env) (model.Checkpoint, bool) {
	in, ok := parseHookInput(payload)
	at := model.Checkpoint{
		Stage: in.stage(), SessionID: in.SessionID, Child: in.AgentID, Cwd: in.Cwd, Turn: in.TurnID,
		Transcript: cmp.Or(in.AgentTranscript, in.Transcript),
	}
	switch {
	case in.Event == postToolUse:
		at.Results = []string{in.resultDigest()}
	case in.Event == postModelRequest && at.Stage == model.StageReport:
		at.Calls = in.unrecordedCalls()
		ok = ok && len(at.Calls) > 0
	case at.Stage.PrecedesCall() && in.Transcript == "":
		at.Gaps = []string{gapEphemeral}
	}
	return at, ok && at.Stage != ""
}

func (in hookInput) stage() model.Stage {
	switch in.Event {
	case userPromptSubmit:
		if in.AgentID != "" || strings.HasPrefix(in.Prompt, subagentStopped) { // it is no person's
			return model.StageModelCall
		}
		return model.StagePrompt
	case preModelRequest:
		return model.StageModelCall
	case postModelRequest:
		if in.Status != "completed" { // no other hook tells of a failure, or of a subagent's interruption
			return model.StageEnded
		}
		return model.StageReport
	case preToolUse:
		if in.calls(spawnTool) {
			return model.StageSpawn
		}
		if in.calls(followUpTool) || in.calls(sendInputTool) {
			return model.StageWake
		}
	case postToolUse:
		return model.StageReport
	case subagentStart:
		return model.StageStarted
	case turnStop, subagentStop:
		return model.StageEnded
	case turnInterrupt:
		return model.StageInterrupted
	}
	return ""
}

// calls reports whether the hook is for one of Codex's own tools.
func (in hookInput) calls(tool string) bool {
	return strings.HasSuffix(in.Tool, tool) && !strings.HasPrefix(in.Tool, "mcp__")
}

// resultDigest makes each wait for subagents differ from the last, since one that times out is no sign of a loop.
func (in hookInput) resultDigest() string {
	if in.calls(waitTool) {
		return harness.Digest([]byte(in.ToolUseID))
	}
	return harness.Digest([]byte(in.Tool), in.ToolInput, in.ToolResponse)
}

// unrecordedCalls returns the model call that has just ended, if no rollout will have it.
func (in hookInput) unrecordedCalls() []model.Call {
	used := countersOf(in.Usage.Object())
	if in.Transcript != "" || used.isZero() {
		return nil
	}
	now := time.Now()
	id := in.thread() + ":" + now.Format(time.RFC3339Nano) // the hook has no id for it, and tells of it once
	return []model.Call{{ID: callID(id), Model: in.Model, Time: now, Tokens: used.tokens()}}
}

// GateOutput implements harness.GateSource. What the hook before a model call prints is ignored: see StopTurn.
func (*Harness) GateOutput(payload []byte, clearance model.Clearance) []byte {
	var output fields
	switch in, _ := parseHookInput(payload); in.Event {
	case userPromptSubmit:
		output = fields{"continue": false, "stopReason": clearance.Reason}
	case preToolUse:
		output = fields{"hookSpecificOutput": fields{
			"hookEventName": in.Event, "permissionDecision": "deny",
			"permissionDecisionReason": strings.TrimSuffix(clearance.Reason, "."), // Codex adds one
		}}
	case turnInterrupt:
		output = fields{"systemMessage": clearance.Reason}
	default:
		return nil
	}
	encoded, _ := json.Marshal(output) // strings always encode
	return encoded
}
