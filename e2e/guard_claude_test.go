package e2e

import (
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/model"
)

// Only a subagent's transcript says which other has started it.
func TestGuardTellsTheDepthOfClaudesSubagents(t *testing.T) {
	m := rigtest.New(t, rig.Claude)
	setUpGuard(t, m, rig.Claude, `{"max_depth": 2}`)
	m.Model.Script("be the session", spawnAll("be the first level"))
	m.Model.Script("be the first level", spawnAll("be the second level"))
	m.Model.Script("be the second level", spawnAll("be the third level"))
	m.Model.Script("be the third level", scripted.Say("Too deep."))
	expect(t, startHeadless(m, rig.Claude, "be the session").Wait(), 0)

	ledger := m.Model.Ledger()
	contains(t, lastResults(ledger, "be the second level"), "may be 2 levels deep")
	if calls := len(ledger.For("be the third level")); calls > 0 {
		t.Errorf("the third level made %d calls", calls)
	}
}

func TestAHoldThatCannotLastEndsTheTurn(t *testing.T) {
	m := rigtest.New(t, rig.Claude)
	setUpGuard(t, m, rig.Claude, `{"max_tokens": 2000}`)
	stops := func(prompt string, meanwhile func(*rigtest.Process)) {
		t.Helper()
		m.Model.Loop(prompt, dear("true"))
		session := startHeadless(m, rig.Claude, prompt)
		meanwhile(session)
		session.Wait()
		if calls := len(m.Model.Ledger().For(prompt)); calls < 2 || calls > 3 {
			t.Errorf("%q made %d calls", prompt, calls)
		}
	}
	stops("outlive the daemon", func(session *rigtest.Process) {
		if runtime.GOOS == "linux" {
			session.WaitFor("guard held this turn")
		}
		nextAsk(t, m)
		killDaemon(t, m)
	})

	// As the first release set them up, the hooks do not say their time limit.
	expect(t, m.Covey("ps"), 0)
	settings := filepath.Join(m.Home, ".claude", "settings.json")
	m.WriteFile(settings, strings.ReplaceAll(contentOf(t, settings), "COVEY_HOOK_TIMEOUT=86400 ", ""))
	stops("have old hooks", func(*rigtest.Process) {})
}

func TestDailyCostCoversSessionsAndWorkers(t *testing.T) {
	m := rigtest.New(t, rig.Claude)
	setUpGuard(t, m, rig.Claude, `{"daily_cost": 0.02, "action": "stop"}`)
	m.Model.Loop("spend as a worker", dear("true"))
	m.Model.Loop("spend as a session", dear("true"))

	worker := decode[model.Batch](t, m.Covey("run", "--json", "--permissions", "allow", "spend as a worker"), 1).Workers[0]
	expectRun(t, worker, model.StatusFailed, "daily cost limit")
	contains(t, m.Covey("run", "spend as a worker").Stderr, "no room for more work today", "covey guard --daily-cost")
	startHeadless(m, rig.Claude, "spend as a session").Wait()
	if calls := len(m.Model.Ledger().For("spend as a session")); calls > 0 {
		t.Errorf("a session made %d calls after the day's limit", calls)
	}
}
