package claude

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"covey/internal/harness"
	"covey/internal/model"
)

const (
	permissionRequest = "PermissionRequest"
	// maxHookInput bounds the command or path of a hook's ask, since an event must be small.
	maxHookInput = 128 << 10
)

// The variables that Claude Code gives a hook.
const (
	pidVariable        = "CLAUDE_PID"
	projectVariable    = "CLAUDE_PROJECT_DIR"
	entrypointVariable = "CLAUDE_CODE_ENTRYPOINT"
	attendedVariable   = "CLAUDE_CODE_SESSION_ATTENDED"
)

var _ harness.HookSource = (*Harness)(nil)

// hookInput is what Claude Code gives a hook. The event says which fields are set.
type hookInput struct {
	Event     string `json:"hook_event_name"`
	SessionID string `json:"session_id"`
	Cwd       string `json:"cwd"`
	AgentID   string `json:"agent_id"`
	AgentType string `json:"agent_type"`

	Source       string          `json:"source"`
	Tool         string          `json:"tool_name"`
	Input        json.RawMessage `json:"tool_input"`
	IsInterrupt  bool            `json:"is_interrupt"`
	Notification string          `json:"notification_type"`
	Message      string          `json:"message"`
	Error        string          `json:"error"`
	LastMessage  string          `json:"last_assistant_message"`
	Background   []hookTask      `json:"background_tasks"`

	Team        string `json:"team_name"`
	Teammate    string `json:"teammate_name"`
	TaskID      string `json:"task_id"`
	Subject     string `json:"task_subject"`
	Description string `json:"task_description"`
}

// hookTask is something that goes on in a session's background.
type hookTask struct {
	Type   string `json:"type"`
	Status string `json:"status"`
}

// isRunningAgent leaves out shells, and teammates, which are listed as running while idle.
func (t hookTask) isRunningAgent() bool {
	return t.Status == "running" && (t.Type == "subagent" || t.Type == "workflow")
}

func (in hookInput) request() request { return request{Tool: in.Tool, Input: in.Input} }

// toolInput leaves out a command or a path that is too long, since a part of a command would pass for all of it.
func (in hookInput) toolInput(env model.Env) *model.ToolInput {
	input := in.request().toolInput(in.Cwd, env)
	if input != nil && len(input.Command)+len(strings.Join(input.Paths, "")) > maxHookInput {
		return &model.ToolInput{Kind: input.Kind, Caveats: input.Caveats}
	}
	return input
}

// ParseHook implements harness.HookSource.
func (*Harness) ParseHook(payload []byte, env model.Env) (model.HookEvent, error) {
	var in hookInput
	if err := decode(payload, &in); err != nil {
		return model.HookEvent{}, fmt.Errorf("read a hook's input: %w", err)
	}
	if in.Event == "" || in.SessionID == "" {
		return model.HookEvent{}, errors.New("a hook's input names no event or no session")
	}
	e := model.HookEvent{Name: in.Event, SessionID: in.SessionID, Cwd: in.Cwd, Sign: model.Sign{Source: model.SourceHook}}
	if pid, err := strconv.Atoi(env.Get(pidVariable)); err == nil && pid > 0 {
		e.PID = pid
	}
	if in.AgentID != "" {
		if in.AgentType == "" {
			return e, nil // one of Claude Code's own chores, such as compaction
		}
		e.Child, e.ChildID, e.Agent = ref(in.SessionID, in.AgentID).Key, in.AgentID, in.AgentType
	}
	e.Sign.Status, e.Sign.Reason = in.status()

	switch in.Event {
	case permissionRequest:
		e.Ask = new(in.request().ask("", in.Cwd))
		e.Ask.Input = in.toolInput(env)
		project := cmp.Or(env.Get(projectVariable), in.Cwd) // the hook's own folder follows the shell
		in.request().showOverwrite(e.Ask, project)
		e.Ask = new(harness.Locate(*e.Ask, project))
		e.Sign.Reason = e.Ask.Reason()
		// A subagent's dialog opens only once the hook has ended.
		e.Waits = in.AgentID == "" && isInteractive(env)
	case "SubagentStop":
		// A teammate stops after each turn, and wakes again. Its type is its name.
		e.Ended = in.AgentID != "" && !strings.HasPrefix(in.AgentID, "a"+in.AgentType+"-")
	case "PreToolUse":
		e.BeforeAsk = true
	case "SessionEnd":
		e.Ended = true
	case "TeammateIdle", "TaskCreated", "TaskCompleted":
		e.Team = &model.TeamEvent{
			Team: in.Team, Member: in.Teammate,
			TaskID: in.TaskID, Subject: in.Subject, Description: in.Description, Done: in.Event == "TaskCompleted",
		}
	}
	return e, nil
}

// isInteractive reports whether a dialog shows while a hook waits. Elsewhere the agent would wait with it.
func isInteractive(env model.Env) bool {
	return env.Get(entrypointVariable) == "cli" && env.Get(attendedVariable) != "0"
}

// status returns what the event says of its session or subagent, which may be nothing.
func (in hookInput) status() (_ model.Status, reason string) {
	switch in.Event {
	case "SessionStart":
		if in.Source != "compact" { // which may come in mid-turn
			return model.StatusIdle, ""
		}
	case "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch", "SubagentStart":
		if !in.IsInterrupt {
			return model.StatusRunning, ""
		}
	case permissionRequest:
		return model.StatusBlocked, ""
	case "Notification":
		// The others repeat an earlier event late, and less exactly: permission_prompt
		// does not say who asks, and idle_prompt also follows a turn that failed.
		if in.Notification == "worker_permission_prompt" {
			return model.StatusBlocked, harness.Quote(in.Message)
		}
	case "Stop":
		if slices.ContainsFunc(in.Background, hookTask.isRunningAgent) {
			return model.StatusRunning, model.ReasonSubagent
		}
		return model.StatusIdle, ""
	case "SubagentStop":
		if in.AgentID != "" {
			return model.StatusIdle, ""
		}
	case "TeammateIdle":
		return model.StatusIdle, ""
	case "StopFailure":
		if _, reset, hasReset := strings.Cut(in.LastMessage, " limit · resets "); hasReset && in.Error == "rate_limit" {
			return model.StatusFailed, model.ReasonQuotaUntil + harness.Label(reset)
		}
		return model.StatusFailed, harness.QuoteError(cmp.Or(in.LastMessage, in.Error))
	}
	return "", ""
}

// HookOutput implements harness.HookSource.
func (*Harness) HookOutput(payload []byte, answer model.Answer) []byte {
	var in hookInput
	if decode(payload, &in) != nil || in.Event != permissionRequest {
		return nil
	}
	output, _ := json.Marshal(object{ // all of it was read as JSON
		"hookSpecificOutput": object{"hookEventName": permissionRequest, "decision": in.request().decision(answer)},
	})
	return output
}
