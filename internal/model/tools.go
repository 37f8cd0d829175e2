package model

import "encoding/json"

// ToolCall is a call of one of covey's tools by an agent.
type ToolCall struct {
	Caller    Caller          `json:"caller"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Dir       string          `json:"dir" doc:"The calling session's working directory."`
	Env       Env             `json:"env" doc:"The calling process's environment. It is never stored."`
}

// Caller is what a tool's front end knows of the session that calls. A worker is known by COVEY_RUN or by its session id.
type Caller struct {
	Harness   string `json:"harness,omitempty"`
	SessionID string `json:"session_id,omitempty"`
	PID       int    `json:"pid,omitempty" doc:"The harness's process."`
	Agent     string `json:"agent,omitempty" doc:"The harness's own agent that the session runs as."`
}

// ToolResult is what the model reads.
type ToolResult struct {
	Text    string `json:"text"`
	IsError bool   `json:"is_error,omitempty"`
}
