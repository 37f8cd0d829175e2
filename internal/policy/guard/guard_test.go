package guard_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"covey/internal/model"
	"covey/internal/policy/guard"
)

const root = "root"

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

// centAToken prices every token at a cent.
type centAToken struct{}

func (centAToken) Usage(c model.Call) model.Usage {
	return c.Usage(model.USD(c.Counted())*model.Dollar/100, true)
}

func (centAToken) Apportion(model.Bill, []model.Call) {}

type session struct {
	*guard.Tree
	t     *testing.T
	now   time.Time
	day   guard.Breach
	calls int
}

func guardedBy(t *testing.T, g model.Guard) *session {
	s := &session{Tree: guard.NewTree(root, guard.Record{}), t: t, now: noon}
	s.set(g)
	return s
}

func (s *session) set(g model.Guard) (changed bool) { return s.Apply(g, g, s.now) }

func (s *session) spend(tokens int64) {
	s.calls++
	s.Count([]model.Call{{ID: fmt.Sprint(s.calls), Time: s.now, Tokens: model.Tokens{Input: tokens, CacheRead: 1e6}}}, centAToken{})
}

func (s *session) pass(at guard.Arrival) guard.Ruling {
	s.now = s.now.Add(time.Millisecond)
	s.Arrive(at, s.now)
	if !at.Stage.Waits() {
		return guard.Ruling{}
	}
	return s.Decide(at, s.day, s.now)
}

func (s *session) tell(run string, stage model.Stage) { s.pass(guard.Arrival{Run: run, Stage: stage}) }

func (s *session) expect(run string, stage model.Stage, signal model.Signal, reason string, results ...string) guard.Ruling {
	s.t.Helper()
	ruling := s.pass(guard.Arrival{Run: run, Stage: stage, Results: results, CanHold: true})
	if ruling.Signal != signal || !strings.Contains(ruling.Reason, reason) {
		s.t.Fatalf("%s at %s got %+v, want %s with %q", run, stage, ruling.Clearance, signal, reason)
	}
	return ruling
}

func (s *session) goes(run string, stage model.Stage, results ...string) guard.Ruling {
	s.t.Helper()
	return s.expect(run, stage, model.SignalGo, "", results...)
}

func TestAStopLastsUntilTheGuardIsSetAnew(t *testing.T) {
	s := guardedBy(t, model.Guard{MaxTokens: 100, Action: model.GuardStop})
	s.spend(99)
	s.goes(root, model.StageModelCall)
	s.spend(1)
	s.goes(root, model.StageToolCall)
	first := s.expect("child", model.StageModelCall, model.SignalStop, "used 100 of 100 tokens")
	second := s.expect(root, model.StageModelCall, model.SignalStop, "covey guard root")
	if first.Audit.Action != model.ActionLimit || second.Audit.Action != "" {
		t.Errorf("want one entry for the audit log, got %+v and %+v", first.Audit, second.Audit)
	}
	s.expect(root, model.StagePrompt, model.SignalStop, "token limit")

	s.SetOwn(&model.Guard{MaxTokens: 100}, s.Guard, s.now)
	s.goes(root, model.StagePrompt)
	s.spend(100)
	s.expect(root, model.StageModelCall, model.SignalStop, "used 100 of 100 tokens") // the action is still the settings'
}

func TestAGuardCountsEachCallOnceFromWhenItWasSet(t *testing.T) {
	s := guardedBy(t, model.Guard{MaxCost: model.Dollar})
	used := model.Tokens{Output: 60}
	s.Count([]model.Call{
		{ID: "old", Time: noon.Add(-time.Second), Tokens: used},
		{ID: "copy", Time: noon, Tokens: used, Copy: true},
		{ID: "new", Time: noon, Tokens: model.Tokens{Output: 1}, Partial: true},
		{ID: "new", Time: noon, Tokens: used},
		{ID: "new", Time: noon, Tokens: used},
	}, centAToken{})
	if got := s.Used(); got.Calls != 1 || got.Spent() != model.Dollars(0.6) {
		t.Errorf("it has used %+v", got)
	}
	if s.set(model.Guard{MaxCost: model.Dollar, DailyCost: model.Dollar}) {
		t.Error("a change of daily_cost started the session's count anew")
	}
	if !s.set(model.Guard{MaxCost: model.Dollar, Action: model.GuardStop}) || s.Used().Calls > 0 {
		t.Error("a stricter action would stop a session for what it had used before")
	}
}

func TestGoingOnAllowsAsMuchAgain(t *testing.T) {
	s := guardedBy(t, model.Guard{MaxTokens: 100, MaxCost: 3 * model.Dollar})
	s.spend(250)
	s.GoOn(s.expect(root, model.StageModelCall, model.SignalHold, "used 250 of 100 tokens").Breach.Limit)
	s.goes(root, model.StageModelCall)
	s.spend(99)
	s.GoOn(s.expect(root, model.StageModelCall, model.SignalHold, "spent $3.49 of $3.00").Breach.Limit)
	s.goes(root, model.StageModelCall)
	s.spend(1)
	s.expect(root, model.StageModelCall, model.SignalHold, "used 350 of 350 tokens")
}

func TestWhatCannotBeHeldIsStopped(t *testing.T) {
	s := guardedBy(t, model.Guard{MaxTokens: 1})
	s.spend(1)
	if ruling := s.pass(guard.Arrival{Run: root, Stage: model.StageModelCall}); ruling.Signal != model.SignalStop {
		t.Errorf("got %+v", ruling)
	}
}

func TestAWarningComesOnceForEachLimit(t *testing.T) {
	s := guardedBy(t, model.Guard{MaxTokens: 1, MaxSubagents: 1, Action: model.GuardWarn})
	s.spend(1)
	var warnings []string
	for _, stage := range []model.Stage{model.StageModelCall, model.StageSpawn, model.StageSpawn, model.StageSpawn, model.StagePrompt} {
		if entry := s.goes(root, stage).Audit; entry.Action == model.ActionWarn {
			warnings = append(warnings, entry.Detail)
		}
	}
	if len(warnings) != 2 || !strings.Contains(warnings[0], "token limit") || !strings.Contains(warnings[1], "subagent limit") {
		t.Errorf("the warnings are %q", warnings)
	}
}

func TestRepeatsCountInARowForEachConversation(t *testing.T) {
	s := guardedBy(t, model.Guard{MaxRepeats: 3, Action: model.GuardStop})
	s.goes(root, model.StageModelCall, "a", "a", "b", "a")
	s.goes("child", model.StageModelCall, "a", "a")
	s.goes(root, model.StageModelCall, "a")
	s.goes(root, model.StagePrompt)
	s.goes(root, model.StageModelCall, "a", "a")
	s.expect("child", model.StageModelCall, model.SignalStop, "3 times in a row", "a")
	s.goes(root, model.StageModelCall)
}

func TestSubagentLimits(t *testing.T) {
	s := guardedBy(t, model.Guard{MaxSubagents: 4, MaxLiveSubagents: 2, MaxDepth: 2})
	s.goes(root, model.StageSpawn)
	s.tell("a", model.StageStarted)
	s.goes("a", model.StageSpawn)
	s.expect(root, model.StageSpawn, model.SignalRefuse, "2 of 2 are at work). Wait")
	s.tell("b", model.StageStarted)
	s.Adopt("b", "a")
	s.expect("b", model.StageSpawn, model.SignalRefuse, "2 levels deep). Do the work yourself")

	s.tell("b", model.StageEnded)
	s.goes(root, model.StageSpawn) // and it fails to start
	s.goes(root, model.StageModelCall)
	s.expect(root, model.StageSpawn, model.SignalRefuse, "at work")
	s.now = s.now.Add(time.Minute)
	s.goes(root, model.StageSpawn)
	s.End("a", s.now)
	s.expect(root, model.StageSpawn, model.SignalRefuse, "started 4 of 4")
}

func TestASubagentThatNoSpawnAnnouncedIsStoppedIfThereIsNoRoom(t *testing.T) {
	s := guardedBy(t, model.Guard{MaxLiveSubagents: 1})
	s.tell("a", model.StageStarted)
	s.tell("b", model.StageStarted)
	s.goes("a", model.StageToolCall)
	s.expect("b", model.StageToolCall, model.SignalStop, "1 of 1 are at work")
}

func TestLiveSubagentsNeverPassTheirLimit(t *testing.T) {
	const limit = 3
	for seed := range uint64(200) {
		random, s := rand.New(rand.NewPCG(seed, 0)), guardedBy(t, model.Guard{MaxLiveSubagents: limit})
		live, granted := []string{root}, 0
		for step := range 60 {
			switch i := random.IntN(len(live)); random.IntN(3) {
			case 0:
				hasRoom := len(live)-1+granted < limit
				if got := s.pass(guard.Arrival{Run: live[i], Stage: model.StageSpawn}); (got.Signal == model.SignalGo) != hasRoom {
					t.Fatalf("seed %d: with %d live and %d granted, a spawn got %+v", seed, len(live)-1, granted, got)
				} else if hasRoom {
					granted++
				}
			case 1:
				if granted > 0 {
					granted, live = granted-1, append(live, fmt.Sprint(step))
					s.tell(fmt.Sprint(step), model.StageStarted)
				}
			case 2:
				if i > 0 {
					s.tell(live[i], model.StageEnded)
					live = append(live[:i], live[i+1:]...)
				}
			}
		}
	}
}

func TestAHaltOutlastsAPromptOnlyForSubagents(t *testing.T) {
	s := guardedBy(t, model.Guard{})
	s.tell("a", model.StageStarted)
	s.tell("b", model.StageStarted)
	s.pass(guard.Arrival{Run: "below a", Parent: "a", Stage: model.StageStarted})
	s.Halt("a", "enough")
	s.expect("below a", model.StageToolCall, model.SignalStop, "enough")
	s.goes("b", model.StageToolCall)
	s.goes(root, model.StageModelCall)

	s.Halt(root, "all of you")
	s.expect("unseen", model.StageModelCall, model.SignalStop, "all of you")
	s.expect(root, model.StageModelCall, model.SignalStop, "all of you")
	s.goes(root, model.StagePrompt)
	s.expect("b", model.StageToolCall, model.SignalStop, "all of you")
	s.tell("b", model.StageStarted)
	s.goes("b", model.StageToolCall)
}

func TestTheDay(t *testing.T) {
	var day guard.Day
	limit := model.Guard{DailyCost: model.Dollar}
	if !day.Apply(limit, noon, noon.Add(time.Hour)) || !day.Since.Equal(noon) {
		t.Fatalf("on its first day it counts from %v", day.Since)
	}
	day.Usage.CostUSD = model.Dollars(1.5)
	s := guardedBy(t, limit)
	s.day = day.Breach()
	s.expect(root, model.StageModelCall, model.SignalHold, "daily cost limit: spent $1.50 of $1.00")
	s.SetOwn(new(model.Guard), limit, noon)
	s.goes(root, model.StageModelCall)

	day.GoOn()
	if day.Apply(limit, noon, noon.Add(2*time.Hour)) || day.Report().Limit != model.Dollars(2.5) {
		t.Errorf("after going on, the day is %+v", day.Report())
	}
	limit.Action = model.GuardWarn
	want := model.DailyGuard{Limit: model.Dollar, Since: noon.Add(12 * time.Hour)}
	if !day.Apply(limit, noon, noon.Add(13*time.Hour)) || day.Report() != want {
		t.Errorf("the next day is %+v", day.Report())
	}
	day.Usage.CostUSD = model.Dollar
	if first, second := day.Warning(), day.Warning(); !strings.Contains(first, "$1.00 of $1.00") || second != "" {
		t.Errorf("the warnings are %q and %q", first, second)
	}
}

func TestANewGuardLiftsOnlyItsOwnHalt(t *testing.T) {
	s := guardedBy(t, model.Guard{MaxTokens: 1})
	s.spend(1)
	s.StopHeld(s.expect(root, model.StageModelCall, model.SignalHold, "").Breach)
	s.expect(root, model.StageModelCall, model.SignalStop, "token limit")
	s.SetOwn(new(model.Guard), s.Guard, s.now)
	s.goes(root, model.StageModelCall)
	if reason := s.Stopped(); reason != "" {
		t.Errorf("a session that has gone on shows as stopped: %s", reason)
	}

	s.Halt(root, "cancelled")
	s.SetOwn(nil, model.Guard{}, s.now)
	s.expect(root, model.StageModelCall, model.SignalStop, "cancelled")
}

func TestAStopAtTheDaysLimitSaysHowToRaiseThat(t *testing.T) {
	s := guardedBy(t, model.Guard{})
	s.day = guard.Breach{Limit: guard.DailyCost, Action: model.GuardStop}
	s.expect(root, model.StageModelCall, model.SignalStop, "covey guard --daily-cost")
}
