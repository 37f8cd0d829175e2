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

// Choice is one way to answer a dialog.
type Choice struct {
	Label  string `json:"label"`
	Keys   string `json:"keys" doc:"tmux's names for the keys, between spaces."`
	Risk   Risk   `json:"risk"`
	Effect Effect `json:"effect"`
}

// Risk is how much a choice gives away.
type Risk string

// The risks.
const (
	RiskLow    Risk = "low"    // a refusal, or an answer to a question
	RiskMedium Risk = "medium" // allows this one thing
	RiskHigh   Risk = "high"   // allows always, switches a mode, or trusts
)

// Effect is what a choice does.
type Effect string

// The effects.
const (
	EffectAllow Effect = "allow" // just this once
	EffectDeny  Effect = "deny"
	EffectPick  Effect = "pick" // an option of a question, by its label
	EffectType  Effect = "type" // opens a field for an answer in words
	EffectOther Effect = "other"
)

// Pane is a tmux pane.
type Pane struct {
	Socket string `json:"socket" doc:"Of its tmux server."`
	ID     string `json:"id" doc:"Such as %3."`
	Target string `json:"target" doc:"session:window.pane, for people: it changes."`
}

// HookEvent is what a harness's hook says.
type HookEvent struct {
	Name      string `json:"name" doc:"The harness's own name for the event."`
	SessionID string `json:"session_id"`
	// Child is the key of the subagent that the event is about, and ChildID its own id.
	Child   string `json:"child,omitempty"`
	ChildID string `json:"child_id,omitempty"`
	// Agent is the type of the subagent.
	Agent string `json:"agent,omitempty"`
	Cwd   string `json:"cwd,omitempty"`
	PID   int    `json:"pid,omitempty" doc:"Of the session's process."`
	Pane  Pane   `json:"pane,omitzero" required:"false"`
	// Sign is about the subagent, if there is one. Its time is when the hook ran.
	Sign Sign `json:"sign"`
	// Ended says that the session, or the subagent, is over.
	Ended bool `json:"ended,omitempty"`
	// Ask has Kind, Tool, Summary, Detail and Questions.
	Ask *Ask `json:"ask,omitempty"`
	// BeforeAsk says that the event precedes an ask, so it settles none, however late it arrives.
	BeforeAsk bool `json:"before_ask,omitempty"`
	// Waits says that the hook waits for the answer to Ask.
	Waits bool `json:"waits,omitempty"`
	// Team is set by events about a teammate or a task.
	Team *TeamEvent `json:"team,omitempty"`
}

// TeamEvent is the part of a hook event that is about a team.
type TeamEvent struct {
	Team        string `json:"team,omitempty"`
	Member      string `json:"member,omitempty"`
	TaskID      string `json:"task_id,omitempty"`
	Subject     string `json:"subject,omitempty"`
	Description string `json:"description,omitempty"`
	// Done says that the task was completed, and not created.
	Done bool `json:"done,omitempty"`
}

// HookReply is the daemon's answer to a hook event.
type HookReply struct {
	Answer *Answer `json:"answer,omitempty" doc:"Absent unless a person answered the hook's ask through covey."`
}
