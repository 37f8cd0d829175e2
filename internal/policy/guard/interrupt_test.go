package guard_test

import (
	"testing"

	"covey/internal/model"
	"covey/internal/policy/guard"
)

func TestAStopSaysWhetherTheSessionGoesOn(t *testing.T) {
	s := guardedBy(t, model.Guard{MaxTokens: 100, MaxRepeats: 2, Action: model.GuardStop})
	if !s.expect("looper", model.StageModelCall, model.SignalStop, "repeat limit", "same", "same").Alone {
		t.Error("a subagent's loop stops its session")
	}
	s.goes(root, model.StageInterrupted) // by the user

	s.spend(100)
	if s.expect("spender", model.StageModelCall, model.SignalStop, "token limit").Alone {
		t.Error("a session goes on past its tokens")
	}
	s.expect(root, model.StageInterrupted, model.SignalStop, "token limit")
	if s.Stopped() == "" {
		t.Error("the session is not known to be stopped by its guard")
	}
}

func TestANewTurnWakesAHaltedSubagent(t *testing.T) {
	s := guardedBy(t, model.Guard{MaxLiveSubagents: 1, MaxSubagents: 1})
	call := func(turn string) model.Clearance {
		return s.pass(guard.Arrival{Run: "child", Stage: model.StageModelCall, Turn: turn}).Clearance
	}
	s.goes(root, model.StageSpawn)
	s.tell("child", model.StageStarted)
	call("first")
	s.expect(root, model.StageWake, model.SignalRefuse, "1 of 1 are at work")

	s.Halt("child", "cancelled")
	if got, want := call("first"), (model.Clearance{Signal: model.SignalStop, Reason: "cancelled", Alone: true}); got != want {
		t.Fatalf("the halted subagent got %+v", got)
	}
	s.goes(root, model.StageWake)
	s.expect(root, model.StageWake, model.SignalRefuse, "1 of 1 are at work")
	if got := call("second"); got.Signal != model.SignalGo || s.Subagents != 1 {
		t.Errorf("the woken subagent got %+v, and %d have been counted", got, s.Subagents)
	}
	s.tell("child", model.StageEnded)
	s.goes(root, model.StageWake)
}
