package harness

import (
	"context"
	"encoding/json"
	"hash/fnv"
	"strconv"

	"covey/internal/model"
)

// HookTimeoutVariable tells "covey hook" its time limit, in seconds. A hook without it is never held.
const HookTimeoutVariable = "COVEY_HOOK_TIMEOUT"

// Digest stands for a tool call with its result, in a checkpoint.
func Digest(parts ...[]byte) string {
	hash := fnv.New64a()
	for _, part := range parts {
		hash.Write(part)
		hash.Write([]byte{0})
	}
	return strconv.FormatUint(hash.Sum64(), 36)
}

// GateSource is a harness whose hooks bring its conversations to covey's gate. Its methods are pure.
type GateSource interface {
	Harness

	// ParseCheckpoint reads a hook's input, given the hook's environment. It reports false for
	// an event that the gate has no use for. The caller fills in MaxHold.
	ParseCheckpoint(payload []byte, env model.Env) (model.Checkpoint, bool)
	// GateOutput returns what that hook prints to stop a turn or to refuse a subagent.
	GateOutput(payload []byte, clearance model.Clearance) []byte
}

// CallSource is a harness whose checkpoints tell of model calls in its own events.
type CallSource interface {
	Harness

	// ParseCalls returns the finished calls in a checkpoint's events, as history gives them. It is pure.
	ParseCalls(events []json.RawMessage) []model.Call
}

// SubagentFinder is a GateSource whose subagents come to the gate as their session, but have transcripts of their own.
type SubagentFinder interface {
	GateSource

	// SubagentSources returns the sources of history of a session's subagents so far. Unlike the other methods, it reads the disk.
	SubagentSources(sessionID, transcript string) []string
}

// TurnStopper is a GateSource whose hooks' output does not do all of a stop: it may not end the turn, or not show why.
// Its methods are given a hook's environment, and the pid of the harness's process that waits for that.
type TurnStopper interface {
	GateSource

	// IsSilent reports whether that process shows nothing of its hooks, as in a headless mode.
	IsSilent(env model.Env, pid int) bool
	// Gaps says how a stop falls short in that process.
	Gaps(env model.Env, pid int) []string
	// StopTurn runs in the hook, and does from outside what GateOutput cannot. If it reports true, the call
	// would go ahead once the hook returned, so the hook waits until the harness ends it.
	StopTurn(ctx context.Context, env model.Env, pid int, payload []byte, clearance model.Clearance) bool
}

// Steerer is a harness whose watched sessions covey can reach by protocol. Its methods
// report false, and do nothing, for a session that is out of the protocol's reach.
type Steerer interface {
	Messenger

	// Interrupt ends the turn of a session or a subagent, and of all subagents below it. The program goes on running.
	Interrupt(ctx context.Context, env model.Env, session Ref) (bool, error)
}

// Messenger is a harness whose watched sessions take messages by protocol.
type Messenger interface {
	Harness

	// Send gives a session a message. An idle one starts a turn, and a busy one reads it no later than at the end of its own.
	// It reports false, and does nothing, for a session that is out of the protocol's reach.
	Send(ctx context.Context, env model.Env, session Ref, message string) (bool, error)
}

// Preempter is a harness whose protocol ends no turn, but can bring one to the gate early.
type Preempter interface {
	GateSource

	// Preempt has a session drop its model call or its dialog, and come to a checkpoint that is no person's prompt.
	// It is only for a session that the gate will stop there. It reports false if the session is out of reach.
	Preempt(ctx context.Context, env model.Env, session Ref) (bool, error)
}
