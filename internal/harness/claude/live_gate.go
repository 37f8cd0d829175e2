package claude

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/sys/proc"
	"covey/internal/text"
)

// The events whose hooks come before a model call, and so may be held.
const (
	userPromptSubmit = "UserPromptSubmit"
	postToolBatch    = "PostToolBatch"
)

const gapSilent = `It prints nothing of a hold or a stop. "covey audit" says why.`

var (
	_ harness.Preempter   = (*Harness)(nil)
	_ harness.TurnStopper = (*Harness)(nil)
)

// gateInput is what the gate needs of a hook's input.
type gateInput struct {
	Event      string `json:"hook_event_name"`
	SessionID  string `json:"session_id"`
	Transcript string `json:"transcript_path"`
	Cwd        string `json:"cwd"`
	AgentID    string `json:"agent_id"`
	AgentType  string `json:"agent_type"`

	Prompt    string `json:"prompt"`
	Tool      string `json:"tool_name"`
	ToolUseID string `json:"tool_use_id"`
	ToolCalls []struct {
		Tool      string          `json:"tool_name"`
		ToolUseID string          `json:"tool_use_id"`
		Input     json.RawMessage `json:"tool_input"`
		Response  json.RawMessage `json:"tool_response"`
	} `json:"tool_calls"`
}

// ParseCheckpoint implements harness.GateSource.
func (*Harness) ParseCheckpoint(payload []byte, env model.Env) (model.Checkpoint, bool) {
	var in gateInput
	if decode(payload, &in) != nil || in.SessionID == "" || in.AgentID != "" && in.AgentType == "" { // a chore, such as compaction
		return model.Checkpoint{}, false
	}
	at := model.Checkpoint{
		Stage: in.stage(), SessionID: in.SessionID, Cwd: cmp.Or(env.Get(projectVariable), in.Cwd),
		Transcript: in.Transcript, LastStep: in.ToolUseID,
	}
	if in.AgentID != "" {
		at.Child = ref(in.SessionID, in.AgentID).Key
		at.Transcript = subagentTranscript(in.Transcript, in.AgentID)
	}
	for _, call := range in.ToolCalls {
		at.LastStep = call.ToolUseID
		at.Results = append(at.Results, harness.Digest([]byte(call.Tool), call.Input, call.Response))
	}
	return at, at.Stage != ""
}

func (in gateInput) stage() model.Stage {
	switch in.Event {
	case userPromptSubmit:
		if isMachineMade(in.Prompt) {
			return model.StageModelCall
		}
		return model.StagePrompt
	case postToolBatch:
		return model.StageModelCall
	case "PreToolUse":
		if in.Tool == "Agent" || in.Tool == "Task" {
			return model.StageSpawn
		}
		return model.StageToolCall
	case "SubagentStart":
		return model.StageStarted
	case "Stop", "StopFailure", "SubagentStop":
		return model.StageEnded
	case "SessionStart":
		return model.StageReport
	}
	return ""
}

// isMachineMade reports whether a prompt is news of a subagent or a teammate, or covey's preemption. None lifts a halt.
func isMachineMade(prompt string) bool {
	prompt = strings.TrimSpace(strings.TrimPrefix(prompt, relayPreamble))
	return prompt == preemption || strings.HasPrefix(prompt, notificationTag) || strings.HasPrefix(prompt, "<teammate-message ")
}

// GateOutput implements harness.GateSource.
func (*Harness) GateOutput(payload []byte, clearance model.Clearance) []byte {
	var in gateInput
	if decode(payload, &in) != nil {
		return nil
	}
	output := object{}
	if clearance.Signal == model.SignalStop {
		output["continue"], output["stopReason"] = false, clearance.Reason
	}
	if in.Event == "PreToolUse" {
		output["hookSpecificOutput"] = object{"hookEventName": in.Event, "permissionDecision": "deny", "permissionDecisionReason": clearance.Reason}
	}
	encoded, _ := json.Marshal(output) // strings always encode
	return encoded
}

// IsSilent implements harness.TurnStopper. That is so of "claude -p".
func (*Harness) IsSilent(env model.Env, _ int) bool { return env.Get(entrypointVariable) == "sdk-cli" }

// Gaps implements harness.TurnStopper.
func (h *Harness) Gaps(env model.Env, pid int) []string {
	if h.IsSilent(env, pid) && !proc.CanPrintFor(pid) {
		return []string{gapSilent}
	}
	return nil
}

// StopTurn implements harness.TurnStopper. The hook's output ends the turn, so all that is left is to show why.
func (h *Harness) StopTurn(_ context.Context, env model.Env, pid int, payload []byte, clearance model.Clearance) bool {
	var in gateInput
	if h.IsSilent(env, pid) && clearance.Signal == model.SignalStop && decode(payload, &in) == nil && in.AgentID == "" {
		proc.PrintFor(pid, text.Safe(clearance.Reason))
	}
	return false
}
