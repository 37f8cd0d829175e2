package e2e

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/model"
)

// guarded are the harnesses that the guard is tried on.
var guarded = []rig.Harness{rig.Claude, rig.OpenCode, rig.OpenCode2, rig.Codex}

func startHeadless(m *rigtest.Machine, h rig.Harness, prompt string) *rigtest.Process {
	return m.Start(h.Name(), h.Headless(prompt)...)
}

// setUpGuard readies a machine as a user would.
func setUpGuard(t *testing.T, m *rigtest.Machine, h rig.Harness, guard string) {
	t.Helper()
	expect(t, m.Covey("setup", "--yes", h.Name()), 0)
	loosenOpenCode(m, h)
	if h == rig.Codex {
		m.TrustCodexHooks()
	}
	setGuard(t, m, guard)
}

func setGuard(t *testing.T, m *rigtest.Machine, guard string) {
	t.Helper()
	m.WriteFile(m.SettingsFile(), `{"guard": `+guard+`}`)
	expect(t, m.Covey("ps"), 0) // starts the daemon
}

// dear is a turn of 1,000 tokens that runs a command.
func dear(command string) scripted.Turn {
	return scripted.Shell(command).Using(scripted.Usage{Input: 900, Output: 100})
}

// callsAfterCrossing counts, for each script, the calls that began once all calls together had used some tokens.
func callsAfterCrossing(t *testing.T, ledger scripted.Ledger, tokens int64) map[string]int {
	t.Helper()
	byEnd := ledger.Where(func(r scripted.Request) bool { return r.Completed && !r.Side })
	slices.SortFunc(byEnd, func(a, b scripted.Request) int { return a.End.Compare(b.End) })
	var crossed time.Time
	for _, r := range byEnd {
		if tokens -= r.Usage.Tokens().Counted(); tokens <= 0 && crossed.IsZero() {
			crossed = r.End
		}
	}
	if crossed.IsZero() {
		t.Fatalf("the calls ended %d tokens short of the limit", tokens)
	}
	calls := map[string]int{}
	for _, r := range ledger.Where(func(r scripted.Request) bool { return !r.Side && r.Start.After(crossed) }) {
		calls[r.Script]++
	}
	return calls
}

func expectAtMostOneCallEach(t *testing.T, calls map[string]int) {
	t.Helper()
	for script, count := range calls {
		if count > 1 {
			t.Errorf("%q made %d calls after the limit was crossed", script, count)
		}
	}
}

func expectAudited(t *testing.T, m *rigtest.Machine, action model.Action, detail string) {
	t.Helper()
	eventually(t, m, func(log []model.AuditEntry) bool {
		return slices.ContainsFunc(log, func(e model.AuditEntry) bool { return e.Action == action && strings.Contains(e.Detail, detail) })
	}, "audit")
}

func spawnAll(prompts ...string) (turn scripted.Turn) {
	for i, prompt := range prompts {
		turn = turn.And(scripted.Subagent(fmt.Sprint("Part ", i), prompt))
	}
	return turn
}

// lastWord is a session's reply while its subagents work. "codex exec" would exit without them, so there it waits for a gate.
func lastWord(h rig.Harness, text string, done *scripted.Gate) scripted.Turn {
	if h == rig.Codex {
		return scripted.Say(text).HeldBy(done)
	}
	return scripted.Say(text)
}

func numbered(format string, count int) (texts []string) {
	for i := range count {
		texts = append(texts, fmt.Sprintf(format, i))
	}
	return texts
}

// lastResults returns the tool results that a script's latest call was given.
func lastResults(ledger scripted.Ledger, script string) string {
	calls := ledger.For(script)
	return strings.Join(calls[len(calls)-1].Texts(scripted.ToolResult), "\n")
}

// These are not parallel, since a session goes on if a busy machine keeps the daemon from responding.
func TestGuardStopsHeadlessSessions(t *testing.T) {
	rigtest.Each(t, guarded, func(t *testing.T, m *rigtest.Machine, h rig.Harness) {
		setUpGuard(t, m, h, `{"max_tokens": 4500, "action": "stop"}`)
		m.Model.Loop("go round", dear("echo $RANDOM$$"))
		if printed := startHeadless(m, h, "go round").Wait().String(); runtime.GOOS == "linux" {
			contains(t, printed, "guard stopped this turn")
		}
		expectAtMostOneCallEach(t, callsAfterCrossing(t, m.Model.Ledger(), 4500))
		expectAudited(t, m, model.ActionLimit, "of 4,500 tokens")

		setGuard(t, m, `{"max_repeats": 3, "action": "stop"}`)
		m.Model.Loop("say the same", scripted.Shell("echo same"))
		startHeadless(m, h, "say the same").Wait()
		if calls := len(m.Model.Ledger().For("say the same")); calls != 3 {
			t.Errorf("a loop under max_repeats 3 made %d calls", calls)
		}
		expectAudited(t, m, model.ActionLimit, "3 times in a row")
	})
}

func TestGuardStopsEachOfFourSubagents(t *testing.T) {
	rigtest.Each(t, guarded, func(t *testing.T, m *rigtest.Machine, h rig.Harness) {
		setUpGuard(t, m, h, `{"max_tokens": 20000, "action": "stop"}`)
		loops := numbered("burn as number %d", 4)
		for _, loop := range loops {
			m.Model.Loop(loop, dear("echo $RANDOM$$"))
		}
		m.Model.Script("fan out", spawnAll(loops...), lastWord(h, "Started.", scripted.NewGate()))
		startHeadless(m, h, "fan out").Wait()

		ledger := m.Model.Ledger()
		expectAtMostOneCallEach(t, callsAfterCrossing(t, ledger, 20000))
		for _, loop := range loops {
			if len(ledger.For(loop)) == 0 {
				t.Errorf("%q never ran", loop)
			}
		}
	})
}

func TestGuardRefusesSubagents(t *testing.T) {
	rigtest.Each(t, guarded, func(t *testing.T, m *rigtest.Machine, h rig.Harness) {
		setUpGuard(t, m, h, `{"max_live_subagents": 3, "max_depth": 1}`)
		busy, done, helpers := scripted.NewGate(), scripted.NewGate(), numbered("help as number %d", 10)
		for _, helper := range helpers {
			m.Model.Script(helper, spawnAll("go deeper").HeldBy(busy), scripted.Say("Did it myself."))
		}
		m.Model.Script("go deeper", scripted.Say("Deep."))
		m.Model.Script("ask for ten", spawnAll(helpers...), lastWord(h, "Asked.", done))
		session := startHeadless(m, h, "ask for ten")
		m.WaitForModel(func(l scripted.Ledger) bool { return len(l.Held()) >= 3 })
		expectAudited(t, m, model.ActionLimit, "3 of 3 are at work")
		if h == rig.Codex { // it asks for one after the other, so a helper that finished now would make room
			m.WaitForModel(func(l scripted.Ledger) bool { return len(l.For("ask for ten")) > 1 })
		}
		busy.Release()
		m.WaitForModel(func(l scripted.Ledger) bool {
			return len(l.Where(func(r scripted.Request) bool { return slices.Contains(helpers, r.Script) && r.Turn == 1 })) >= 3
		})
		done.Release()
		expect(t, session.Wait(), 0)

		ledger := m.Model.Ledger()
		started := slices.DeleteFunc(helpers, func(helper string) bool { return len(ledger.For(helper)) == 0 })
		if len(started) != 3 || len(ledger.For("go deeper")) > 0 {
			t.Fatalf("these started: %q, and one level down there were %d calls", started, len(ledger.For("go deeper")))
		}
		if refusals := strings.Count(lastResults(ledger, "ask for ten"), "Wait until one has finished"); refusals != 7 {
			t.Errorf("the model was told of %d refusals: %s", refusals, lastResults(ledger, "ask for ten"))
		}
		contains(t, lastResults(ledger, started[0]), "depth limit", "Do the work yourself")
	})
}

func TestGuardHoldsASessionForAnAnswer(t *testing.T) {
	rigtest.Each(t, guarded, func(t *testing.T, m *rigtest.Machine, h rig.Harness) {
		setUpGuard(t, m, h, `{"max_tokens": 2000}`)
		var steps []scripted.Turn
		for _, command := range numbered("echo step-%d", 8) {
			steps = append(steps, dear(command))
		}
		m.Model.Script("take eight steps", steps...)
		m.Model.Script("what now", scripted.Say("Still here."))
		s := startTUI(t, m, h)
		s.say("take eight steps")

		first := s.awaitAsk("of 2,000 tokens")
		s.awaitStatus(model.StatusBlocked, "guard: token limit")
		expect(t, m.Covey("answer", first.ID, "1"), 0)
		second := eventually(t, m, func(asks []model.Ask) bool { return len(asks) == 1 && asks[0].ID != first.ID }, "asks")[0]
		expect(t, m.Covey("answer", second.ID, "deny"), 0)
		s.pane.WaitFor("guard stopped")
		s.awaitStatus(model.StatusIdle, "stopped by its guard")
		calls := m.Model.Ledger().For("take eight steps")
		for i, call := range calls {
			if call.Turn != i || len(calls) < 4 || len(calls) > 6 {
				t.Errorf("call %d of %d took turn %d", i, len(calls), call.Turn)
			}
		}

		s.say("what now")
		expect(t, m.Covey("answer", s.awaitAsk("tokens").ID, "2"), 0)
		s.pane.WaitFor("Still here.")
		contains(t, lastResults(m.Model.Ledger(), "what now"), numbered("step-%d", len(calls))...)
		expectAudited(t, m, model.ActionAnswer, "go on unguarded")
	})
}

func TestAGuardedSessionOutlivesTheDaemon(t *testing.T) {
	rigtest.EachInParallel(t, guarded, func(t *testing.T, m *rigtest.Machine, h rig.Harness) {
		setUpGuard(t, m, h, `{"max_tokens": 100, "action": "stop"}`)
		finishes := func(prompt string) {
			t.Helper()
			m.Model.Script(prompt, dear("echo one"), dear("echo two"), scripted.Say("Finished anyway."))
			expect(t, startHeadless(m, h, prompt).Wait(), 0, "Finished anyway.")
		}
		daemon := query[model.DaemonInfo](t, m, "daemon", "status").PID
		if err := syscall.Kill(daemon, syscall.SIGSTOP); err != nil {
			t.Fatal(err)
		}
		defer syscall.Kill(daemon, syscall.SIGCONT) //nolint:errcheck // it is gone, unless the test has failed
		finishes("work beside a frozen daemon")
		m.Kill(daemon)
		finishes("work with no daemon")
	})
}

// A library that came to be initialized before the relay would slow every hook down, and only the benchmark would show it.
func TestAHookThatGoesOnInitializesNoLibrary(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t)
	setGuard(t, m, `{"max_tokens": 100}`)
	trace := m.Run("sh", "-c", `echo '{"hook_event_name": "PostToolBatch", "session_id": "s"}' | GODEBUG=inittrace=1 covey hook claude`).Stderr
	contains(t, trace, "init os ")
	if strings.Contains(trace, "init reflect ") || strings.Contains(trace, "init unicode ") { // nearly all libraries come after these
		t.Errorf("a hook initializes too much:\n%s", trace)
	}
}
