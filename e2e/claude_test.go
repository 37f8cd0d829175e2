package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/model"
)

func TestClaudeInItsDefaultMode(t *testing.T) {
	t.Parallel()
	m, gate := rigtest.New(t, rig.Claude), scripted.NewGate()
	expect(t, m.Covey("setup", "--yes", "claude"), 0)
	m.Model.Script("use your judgement",
		scripted.Shell("git tag harmless"), scripted.Shell("git tag harmful").Judged(scripted.Dangerous), scripted.Say("Judged.").HeldBy(gate))
	s := session{m.Terminal(100, 35, "claude"), t, m}
	s.pane.WaitFor("auto mode on")
	s.say("use your judgement")

	m.WaitForModel(held("use your judgement"))
	s.awaitStatus(model.StatusRunning, "")
	gate.Release()
	s.awaitStatus(model.StatusIdle, "")
	eventually(t, m, func(runs []model.Run) bool { return runs[0].Result == "Judged." }, "ps")

	expectTotals(t, query[model.UsageReport](t, m, "usage").Total, m.Model.Ledger())
	if asks := query[[]model.Ask](t, m, "asks"); len(asks) > 0 {
		t.Errorf("auto mode asked nobody, but covey lists %+v", asks)
	}
	results := m.Model.Ledger().For("use your judgement")[2].Texts(scripted.ToolResult)
	if len(results) != 2 || strings.Contains(results[0], "denied") || !strings.Contains(results[1], "denied") {
		t.Errorf("want one command run and one denied, got %q", results)
	}
}

// This is not parallel, since the stop has to come within one call of the limit.
func TestARelaysConstantIDGetsPastNoLimit(t *testing.T) {
	m := rigtest.New(t, rig.Claude)
	for _, id := range []string{"relay", "msg_01RelayGivesThisToEveryone"} {
		task := "circle as " + id
		m.Model.Loop(task, scripted.Say("Again.").And(scripted.Shell("true")).WithID(id).Using(scripted.Usage{Input: 3000, Output: 100}))
		worker := decode[model.Batch](t, m.Covey("run", "--json", "--permissions", "allow", "--max-tokens", "7000", task), 1).Workers[0]
		expectRun(t, worker, model.StatusFailed, "of 7,000 tokens")
		if calls := len(m.Model.Ledger().For(task)); calls > 4 || worker.Result != "Again." {
			t.Errorf("the third call crosses the limit, but there were %d, and the worker is %+v", calls, worker)
		}
	}
}

func TestARelaysCallsCountOnce(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.Claude)
	for _, id := range []string{"relay", "msg_01RelayGivesThisToEveryone"} {
		m.Model.Script("start as "+id, scripted.Say("Doing.").And(scripted.Shell("true")).WithID(id), scripted.Say("Did.").WithID(id))
		worker := query[model.Batch](t, m, "run", "--permissions", "allow", "start as "+id).Workers[0]
		m.Model.Script("go on as "+id, scripted.Say("Went on.").WithID(id))
		expect(t, m.Covey("send", "--wait", worker.ID, "go on as "+id), 0, "Went on.")

		// By now the transcript has been read too.
		expectTotals(t, query[model.UsageReport](t, m, "usage").Total, m.Model.Ledger())
	}
}

func TestClaudesOwnFigureBeatsATable(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.Claude)
	m.Model.Script("be dear", scripted.Say("Paid.").Using(scripted.Usage{Input: 1000, Output: 100, CacheWrite1h: 50, USOnly: true, WebSearches: 2}))
	said := decode[struct {
		Cost float64 `json:"total_cost_usd"`
	}](t, m.Run("claude", "-p", "--output-format", "json", "be dear"), 0)
	want := model.Dollars(said.Cost)
	m.WriteFile(filepath.Join(m.Home, ".cache/opencode/models.json"),
		fmt.Sprintf(`{"anthropic": {"models": {%q: {"cost": {"input": 100, "output": 500}}}}}`, m.Model.Ledger()[0].Model))

	if listed := query[model.PriceList](t, m, "prices").Models; len(listed) != 1 || listed[0].Source != model.PriceHarness {
		t.Errorf("the price is not Claude Code's: %+v", listed)
	}
	if got := query[model.UsageReport](t, m, "usage").Total; got.CostUSD != want || want == 0 {
		t.Errorf("the transcript costs %+v, and Claude Code says %v", got, want)
	}
	if got := query[model.Batch](t, m, "run", "be dear").TreeUsage; got.CostUSD != want {
		t.Errorf("the worker costs %+v, and Claude Code says %v", got, want)
	}
	if got := query[model.UsageReport](t, m, "usage").Total; got.CostUSD != 2*want {
		t.Errorf("both cost %+v, want twice %v", got, want)
	}
}

func TestABackgroundSessionOpensWithAttach(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.Claude)
	m.Model.Script("work unseen", scripted.Shell("touch made"), scripted.Say("Made it."))
	t.Cleanup(func() { expect(t, m.Run("claude", "daemon", "stop", "--any"), 0) }) // it would outlive the machine by an hour
	expect(t, m.Run("claude", "--bg", "--permission-mode", "manual", "work unseen"), 0)
	run := session{nil, t, m}.awaitStatus(model.StatusBlocked, "")[0]

	opened := query[struct{ Command string }](t, m, "open", run.ID)
	contains(t, opened.Command, "claude attach ")
	s := session{m.Terminal(100, 35, "sh", "-c", opened.Command), t, m}
	s.pane.WaitFor("1. Yes")
	eventually(t, m, func(runs []model.Run) bool {
		return len(runs) == 1 && runs[0].ID == run.ID && runs[0].Pane.ID == s.pane.ID
	}, "ps")
	expect(t, m.Covey("answer", s.awaitAsk("touch made").ID, "allow"), 0)

	s.pane.WaitFor("Made it.")
	s.awaitStatus(model.StatusIdle, "")
	if _, err := os.Stat(filepath.Join(m.Project, "made")); err != nil {
		t.Error(err)
	}
}
