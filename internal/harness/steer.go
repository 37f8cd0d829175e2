package harness

import (
	"context"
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

// Steerer is a harness whose watched sessions covey can reach by protocol. Its methods
// report false, and do nothing, for a session that is out of the protocol's reach.
type Steerer interface {
	Harness

	// Interrupt ends the turn of a session or a subagent, and of all subagents below it. The program goes on running.
	Interrupt(ctx context.Context, env model.Env, session Ref) (bool, error)
	// Send gives a session a message. An idle one starts a turn, and a busy one reads it no later than at the end of its own.
	Send(ctx context.Context, env model.Env, session Ref, message string) (bool, error)
}
