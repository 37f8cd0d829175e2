package model

import "time"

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
	SourceGuard      Source = "guard"   // it holds the run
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
