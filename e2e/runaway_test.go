package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/model"
)

// heavyTurn is a turn of 125,000 tokens, which leaves a harness no cause to compact.
var heavyTurn = scripted.Shell("echo $RANDOM$$").Using(scripted.Usage{Input: 124_000, Output: 1000})

// pacedRun is an item of "covey ps --json".
type pacedRun struct {
	model.Run
	model.Pace
}

func warnings(t *testing.T, m *rigtest.Machine) []model.AuditEntry {
	t.Helper()
	return slices.DeleteFunc(query[[]model.AuditEntry](t, m, "audit"), func(e model.AuditEntry) bool { return e.Action != model.ActionWarn })
}

func TestARunawayIsWarnedOfWithNoSetUp(t *testing.T) {
	t.Parallel()
	m, gate := rigtest.New(t, rig.Claude), scripted.NewGate()
	m.WriteFile(m.SettingsFile(), `{"notifications": {"command": "cat >> ~/notified"}}`)
	m.WriteFile(filepath.Join(m.Home, "notified"), "")
	notified := m.Start("tail", "-f", filepath.Join(m.Home, "notified"))
	expect(t, m.Covey("ps"), 0)
	m.Model.Script("survey it all", spawnAll(numbered("read part %d", 4)...))
	m.Model.Script("read part", append(slices.Repeat([]scripted.Turn{heavyTurn}, 5), scripted.Say("Read.").HeldBy(gate))...)
	s := session{m.Terminal(100, 35, "claude", "--permission-mode", "manual", "--allowedTools", "Bash,Agent"), t, m}
	s.pane.WaitFor("❯")
	s.say("survey it all")

	contains(t, notified.WaitFor(`"kind":"runaway"`), "may be running away", "tokens within a minute")
	root := eventually(t, m, func(runs []pacedRun) bool {
		return len(runs) == 5 && runs[0].TreeUsage.Counted() > 2_500_000 && runs[0].LiveSubagents == 4
	}, "ps")[0]
	if root.Alert.Action != model.ActionWarn || root.TokensPerMinute < 1_500_000 || root.TokensPerMinute > root.TreeUsage.Counted() {
		t.Errorf("its alert is %+v, and its pace %+v", root.Alert, root.Pace)
	}
	expect(t, m.Covey("ps"), 0, "TOK/MIN", "SUBS", "▲ ", root.Alert.Detail)
	expect(t, m.Covey("ps", "--summary"), 0, "1 running · $", " today · ▲ 1 alert · ", "M tok/min · 4 subagents")
	expect(t, m.Covey("show", root.ID), 0, "M tok/min · 4 subagents", root.Alert.Detail)

	gate.Release()
	m.WaitForModel(noneHeld)
	if idle := s.awaitStatus(model.StatusIdle, "")[0]; idle.Alert != root.Alert || len(warnings(t, m)) != 1 {
		t.Errorf("in the end its alert is %+v, and the warnings are %+v", idle.Alert, warnings(t, m))
	}
	s.say("thank you")
	eventually(t, m, func(runs []model.Run) bool { return !runs[0].Alert.IsSet() }, "ps")
}

func TestALoopIsWarnedOf(t *testing.T) {
	commands := map[rig.Harness][]string{
		rig.Claude:    {"-p", "--permission-mode", "manual", "--allowedTools", "Bash", "--"},
		rig.Codex:     {"exec", "--sandbox", "danger-full-access"},
		rig.OpenCode:  {"run"},
		rig.OpenCode2: {"run", "--standalone", "--auto"},
	}
	rigtest.EachInParallel(t, append([]rig.Harness{rig.Claude, rig.Codex}, openCodeVersions...), func(t *testing.T, m *rigtest.Machine, h rig.Harness) {
		expect(t, m.Covey("ps"), 0)
		m.Model.Loop("go round", scripted.Shell("echo ping"), scripted.Shell("echo pong"))
		m.Start(h.Name(), append(commands[h], "go round")...)
		expectAudited(t, m, model.ActionWarn, "last 20 tool calls repeat")
	})
}

// TestTheGuardsScreens answers a hold in each front end, and sets the guard there. web/e2e/guard.ts has the browser's part.
func TestTheGuardsScreens(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.Claude)
	browser := m.Browser()
	expect(t, m.Covey("setup", "--yes", "claude"), 0)
	expect(t, m.Covey("guard"), 0, "has no limit")
	expect(t, m.Covey("guard", "--max-tokens", "0"), 2, "above zero", "or off")
	expect(t, m.Covey("guard", "--off", "--max-cost", "5"), 2, "without the other flags")
	expect(t, m.Covey("guard", "--max-tokens", "2M", "--max-depth", "2", "--daily-cost", "500"), 0)
	all := query[model.GuardReport](t, m, "guard", "--max-live-subagents", "5", "--max-depth", "off")
	if want := (model.Guard{MaxTokens: 2_000_000, MaxLiveSubagents: 5, DailyCost: 500 * model.Dollar}); all.Guard != want {
		t.Errorf("the guard is %+v, want %+v", all.Guard, want)
	}

	m.Model.Script("survey it all", spawnAll(numbered("read part %d", 4)...))
	m.Model.Loop("read part", heavyTurn)
	startHeadless(m, rig.Claude, "survey it all")
	hold := nextAsk(t, m)
	awaitNextHold := func() {
		hold = eventually(t, m, func(asks []model.Ask) bool { return len(asks) == 1 && asks[0].ID != hold.ID }, "asks")[0]
	}
	run := model.ShortID(hold.RunID)
	expect(t, m.Covey("asks"), 0, "token limit", "1 go on by as much again", "2 high risk: go on unguarded", "3 stop", "go-on|unguarded|stop")
	expect(t, m.Covey("guard"), 0, "asks at 2M tokens, 5 subagents at once, $500.00 a day", run, "held until you answer", "4/5", "counts since")
	expect(t, m.Covey("show", run), 0, "held until you answer", "/2M")
	expect(t, m.Covey("answer", run, "maybe"), 2, "go-on|unguarded|stop")
	expect(t, m.Covey("answer", run, "go-on"), 0, "chose to go on by as much again")
	awaitNextHold()

	dashboard := m.Terminal(120, 35, "covey")
	dashboard.WaitFor("NEEDS YOU")
	dashboard.WaitFor("▲ 1 alert")
	dashboard.Press("j")
	dashboard.WaitFor("3 stop")
	dashboard.Press("1")
	awaitNextHold()
	dashboard.Press("G", "s", "Tab")
	dashboard.WaitFor("max_cost")
	dashboard.Type("400")
	dashboard.Press("Enter")
	dashboard.WaitFor("/$400.00")
	own := query[model.SessionGuard](t, m, "guard", run, "--max-repeats", "50")
	if own.OwnGuard != (model.Guard{MaxCost: 400 * model.Dollar, MaxRepeats: 50}) || own.Guard.MaxLiveSubagents != 5 {
		t.Errorf("the session's guard is %+v", own)
	}
	dashboard.Press("S", "y")
	dashboard.WaitFor("off, for this session alone")
	expect(t, m.Covey("guard", run, "--reset"), 0, "from the settings")

	if _, err := browser.Run(m.Context(), "guard.ts", "SETTINGS="+m.SettingsFile(), "SCREENSHOTS="+os.Getenv("SCREENSHOTS")); err != nil {
		t.Fatal(err)
	}
	expectAudited(t, m, model.ActionAnswer, "chose to stop")
	if settings := contentOf(t, m.SettingsFile()); strings.Contains(settings, "max_tokens") {
		t.Errorf("the guard is off, and the settings are %s", settings)
	}
}
