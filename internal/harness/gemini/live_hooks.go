package gemini

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"covey/internal/harness"
	"covey/internal/model"
)

// The events of covey's hooks.
const (
	sessionStart = "SessionStart"
	beforeAgent  = "BeforeAgent"
	beforeModel  = "BeforeModel"
	beforeTool   = "BeforeTool"
	notification = "Notification"
	afterTool    = "AfterTool"
	afterAgent   = "AfterAgent"
	sessionEnd   = "SessionEnd"
)

var _ harness.HookSource = (*Harness)(nil)

// hookInput is what Gemini CLI gives a hook. A subagent's reads like its session's.
type hookInput struct {
	Event      string `json:"hook_event_name"`
	SessionID  string `json:"session_id"`
	Transcript string `json:"transcript_path"`
	Cwd        string `json:"cwd"`

	Tool  string          `json:"tool_name"`
	Input json.RawMessage `json:"tool_input"`
	MCP   struct {
		Server string `json:"server_name"`
		Tool   string `json:"tool_name"`
	} `json:"mcp_context"`
	Response struct {
		Content json.RawMessage `json:"llmContent"`
	} `json:"tool_response"`

	Notification string       `json:"notification_type"`
	Details      confirmation `json:"details"`
}

// hookOutput is what a hook prints.
type hookOutput struct {
	Continue   *bool  `json:"continue,omitempty"`
	StopReason string `json:"stopReason,omitempty"`
	Decision   string `json:"decision,omitempty"`
	Reason     string `json:"reason,omitempty"`
}

func (o hookOutput) encode() []byte {
	encoded, _ := json.Marshal(o) // strings always encode
	return encoded
}

func parseHookInput(payload []byte) (in hookInput, err error) {
	if err := json.Unmarshal(payload, &in); err != nil {
		return hookInput{}, fmt.Errorf("read a hook's input: %w", err)
	}
	if in.Event == "" || in.SessionID == "" {
		return hookInput{}, errors.New("a hook's input names no event or no session")
	}
	return in, nil
}

// ParseHook implements harness.HookSource.
func (*Harness) ParseHook(payload []byte, _ model.Env) (model.HookEvent, error) {
	in, err := parseHookInput(payload)
	if err != nil {
		return model.HookEvent{}, err
	}
	e := model.HookEvent{Name: in.Event, SessionID: in.SessionID, Cwd: in.Cwd, Sign: model.Sign{Source: model.SourceHook}}
	switch in.Event {
	case sessionStart, afterAgent:
		e.Sign.Status = model.StatusIdle
	case beforeAgent, beforeModel, afterTool:
		e.Sign.Status = model.StatusRunning
	case beforeTool:
		e.Sign.Status, e.BeforeAsk, e.Ask = model.StatusRunning, true, in.possibleAsk()
	case notification:
		if in.Notification == "ToolPermission" {
			e.Sign.Status, e.Sign.Reason = model.StatusBlocked, in.Details.reason(in.Cwd)
		}
	case sessionEnd:
		e.Ended = true
	}
	return e, nil
}

// HookOutput implements harness.HookSource. No output allows a call: the dialog opens all the same.
func (*Harness) HookOutput(payload []byte, answer model.Answer) []byte {
	if in, _ := parseHookInput(payload); in.Event != beforeTool || answer.Allow {
		return nil
	}
	return hookOutput{Decision: "deny", Reason: cmp.Or(answer.Message, "The user refused this.")}.encode()
}
