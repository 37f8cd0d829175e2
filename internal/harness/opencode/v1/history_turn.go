package v1

import (
	"cmp"
	"regexp"
	"slices"
	"sync"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common/record"
	"covey/internal/model"
)

// The errors that OpenCode gives a tool call when a person stops the turn.
var (
	abortedTool = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^(error: )?(tool execution aborted|(task )?cancelled|aborted)`)
	})
	// A refusal that comes with feedback does not stop it.
	refusedTool = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`The user (rejected permission to use this specific tool call\.|dismissed this question)`)
	})
)

// turnOf tells a session's state from its last message and its last call, which may be the same.
func turnOf(last, call entry) model.Turn {
	turn := call.turn()
	if last.isCall() {
		return turn
	}
	// A prompt that is sent during a call waits for it, and is dropped if the turn breaks off.
	prompted := model.Turn{State: model.TurnWorking, Time: last.Time.Created.Time()}
	brokeOff := turn.State == model.TurnInterrupted || turn.State == model.TurnFailed
	if turn.State == model.TurnAsking || (brokeOff || turn.Open()) && turn.Time.After(prompted.Time) {
		return turn
	}
	return prompted
}

// turn returns how a call leaves its turn.
func (e entry) turn() model.Turn {
	if !e.isCall() || e.inherited {
		return model.Turn{}
	}
	state, reason := e.turnState()
	return model.Turn{State: state, Reason: reason, Time: e.updated().Time()}
}

func (e entry) turnState() (state model.TurnState, reason string) {
	switch {
	case e.Error != nil && (e.Error.Name == "MessageAbortedError" || record.IsStop(e.Error.Data.Message)):
		return model.TurnInterrupted, ""
	case e.Error != nil:
		return model.TurnFailed, e.Error.summary()
	case e.Time.Completed == 0 && e.Finish == "":
		for _, p := range e.parts {
			if p.Tool == "question" && p.State.Status == "running" {
				return model.TurnAsking, harness.Quote(record.ToolSubject(p.State.Input, ""))
			}
		}
		return model.TurnWorking, ""
	case slices.ContainsFunc(e.parts, func(p part) bool { return refusedTool().MatchString(p.State.Error) }):
		return model.TurnInterrupted, ""
	case e.Finish == "tool-calls", slices.ContainsFunc(e.parts, part.isUnansweredTool):
		return model.TurnWorking, ""
	case e.Finish == "unknown":
		return model.TurnReplying, ""
	case e.call().Partial && len(e.steps()) == 0: // aborted while it waited to retry
		return model.TurnInterrupted, ""
	}
	return model.TurnDone, ""
}

// updated returns the latest time in the entry.
func (e entry) updated() record.Millis {
	latest := record.Latest(e.Time.Created, e.Time.Completed)
	for _, p := range e.parts {
		latest = record.Latest(latest, p.Time.Start, p.Time.End, p.State.Time.Start, p.State.Time.End)
	}
	return latest
}

// activity returns what a call was last doing.
func (e entry) activity() string {
	if e.isCompaction() {
		return "Compacting the conversation"
	}
	var running, latest string
	for _, p := range e.parts {
		step, ok := p.step(e.message)
		switch {
		case ok && p.isUnansweredTool():
			running = step.Label
		case ok && step.Kind == model.StepTool:
			latest = step.Label
		case ok:
			latest = "Writing"
		}
	}
	return cmp.Or(running, latest, "Thinking")
}
