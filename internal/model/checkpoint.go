package model

import "encoding/json"

// Stage is where in its turn a conversation is.
type Stage string

// The stages.
const (
	// StagePrompt is before the model call that answers a person's message.
	StagePrompt Stage = "prompt"
	// StageModelCall is before any other model call.
	StageModelCall Stage = "model_call"
	// StageToolCall is before a tool runs, and StageSpawn before one that starts a subagent.
	StageToolCall Stage = "tool_call"
	StageSpawn    Stage = "spawn"
	// StageWake is before a tool that gives a subagent more work.
	StageWake Stage = "wake"

	// StageStarted is when a subagent starts, or is woken.
	StageStarted Stage = "started"
	// StageReport only brings calls or results.
	StageReport Stage = "report"
	// StageEnded is when a turn has ended, in whatever way.
	StageEnded Stage = "ended"
	// StageInterrupted is when the session's turn was ended from outside. It is cleared with a stop if that was covey's doing, to show why.
	StageInterrupted Stage = "interrupted"
)

// PrecedesCall reports whether a model call comes next.
func (s Stage) PrecedesCall() bool { return s == StagePrompt || s == StageModelCall }

// Waits reports whether a conversation needs a clearance to go on from the stage.
func (s Stage) Waits() bool {
	return s.PrecedesCall() || s == StageToolCall || s == StageSpawn || s == StageWake || s == StageInterrupted
}

// EndsTurn reports whether the conversation's turn is over.
func (s Stage) EndsTurn() bool { return s == StageEnded || s == StageInterrupted }

// Checkpoint is what a watched session, or one of its subagents, tells the gate.
type Checkpoint struct {
	Stage     Stage  `json:"stage"`
	SessionID string `json:"session_id" doc:"Of the session at the top of the tree."`
	Child     string `json:"child,omitempty" doc:"The key of the subagent that is at the checkpoint."`
	Parent    string `json:"parent,omitempty" doc:"The key of the subagent that started it, if one did and no transcript says so."`
	Cwd       string `json:"cwd,omitempty"`
	Turn      string `json:"turn,omitempty" doc:"The id of the conversation's turn, where only a new one shows that a subagent was woken."`

	Calls      []Call   `json:"calls,omitempty" doc:"Model calls, under the ids that history gives them. One may be reported again."`
	Transcript string   `json:"transcript,omitempty" doc:"In place of calls: the conversation's source of history."`
	LastStep   string   `json:"last_step,omitempty" doc:"A tool call of the latest reply. A transcript that lacks it is behind."`
	Results    []string `json:"results,omitempty" doc:"A digest of each tool call, with its result, that has ended since the last checkpoint."`

	Events []json.RawMessage `json:"events,omitempty" doc:"In place of calls: the harness's own events about them."`

	MaxHold Duration `json:"max_hold,omitempty" doc:"How long the conversation can wait here. Without it, what would be held is stopped."`
	Gaps    []string `json:"gaps,omitempty" doc:"What cannot be enforced on the session as it was started."`
}

// Signal is what a conversation is to do at a checkpoint.
type Signal string

// The signals.
const (
	SignalGo     Signal = "go"
	SignalHold   Signal = "hold"   // wait for another clearance; if none comes, stop
	SignalRefuse Signal = "refuse" // start no subagent, and tell the model why
	SignalStop   Signal = "stop"   // end the turn, and show why
)

// Clearance is the gate's answer to a checkpoint.
type Clearance struct {
	Signal Signal `json:"signal" enum:"go,hold,refuse,stop"`
	Reason string `json:"reason,omitempty"`
	Alone  bool   `json:"alone,omitempty" doc:"Whether a stop is for one subagent, and its session goes on."`
}

// Lapsed returns the stop that ends a hold if the gate says no more.
func (c Clearance) Lapsed() Clearance {
	return Clearance{Signal: SignalStop, Reason: c.Reason + ", and stopped it when no answer came from covey's daemon."}
}
