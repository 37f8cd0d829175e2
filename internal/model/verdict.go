package model

import "time"

// StatusUnknown is the status of a verdict, never of a run, for which there is no evidence that covey understands.
const StatusUnknown Status = "unknown"

// ReasonSubagent is why a run is running while it waits for its subagents.
const ReasonSubagent = "subagent active"

// Source is a sort of evidence.
type Source string

// The sources.
const (
	SourceRegistry   Source = "registry" // Claude Code's list of live sessions
	SourceDaemon     Source = "daemon"   // Codex's
	SourcePlugin     Source = "plugin"   // covey's, in OpenCode
	SourceScreen     Source = "screen"
	SourceHook       Source = "hook"
	SourceTranscript Source = "transcript"
	SourceWorker     Source = "worker"  // one of covey's, under the run
	SourceProcess    Source = "process" // it, or its lock, shows only that the run is alive
)

// Sign is what one source says of a live run.
type Sign struct {
	Source Source `json:"source"`
	// Status is running, blocked, idle, failed for a turn that ended in an error, or empty if the source does not say.
	Status Status `json:"status,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Time is when that became so or, if the source does not say, when it was read.
	Time time.Time `json:"time"`
}

// Verdict is the status of one tmux pane, or of a saved screen.
type Verdict struct {
	Pane      string     `json:"pane"`
	Target    string     `json:"target"`
	Harness   string     `json:"harness"`
	SessionID string     `json:"session_id"`
	Status    Status     `json:"status"`
	Blocked   bool       `json:"blocked"`
	Reason    string     `json:"reason"`
	Evidence  string     `json:"evidence"`
	Actions   []Choice   `json:"actions"`
	Subagents []Subagent `json:"subagents,omitempty"`
}

// Subagent is a headless agent among the descendants of a pane's agent.
type Subagent struct {
	PID       int    `json:"pid"`
	SessionID string `json:"session_id"`
}

// Pane is a tmux pane.
type Pane struct {
	Socket string `json:"socket" doc:"Of its tmux server."`
	ID     string `json:"id" doc:"Such as %3."`
	Target string `json:"target" doc:"session:window.pane, for people: it changes."`
}
