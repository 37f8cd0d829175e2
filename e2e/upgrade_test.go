package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/model"
)

// showReport is what "covey show" reports.
type showReport struct {
	model.RunDetail
	Steps []model.Step `json:"steps"`
}

// upgrade replaces the first release, whose daemon is running, with this one.
func upgrade(t *testing.T, m *rigtest.Machine) {
	t.Helper()
	before := query[model.DaemonInfo](t, m, "daemon", "status")
	m.UpgradeCovey()
	expect(t, m.Covey("ps"), 0)
	if after := query[model.DaemonInfo](t, m, "daemon", "status"); after.PID == before.PID {
		t.Fatal("the first release's daemon is still running")
	}
}

func TestWorkersOfTheFirstReleaseGoOn(t *testing.T) {
	rigtest.EachInParallel(t, []rig.Harness{rig.Claude, rig.OpenCode, rig.Codex}, func(t *testing.T, m *rigtest.Machine, _ rig.Harness) {
		m.InstallFirstRelease()
		m.WriteFile(m.SettingsFile(), `{"permissions": "allow", "agents": {"scribe": {"prompt": "Keep it short."}}}`)
		m.Model.Script("take a note", scripted.Shell("echo noted"), scripted.Say("Noted."))
		m.Model.Script("and another", scripted.Say("Noted too."))
		worker := query[model.Batch](t, m, "run", "--agent", "scribe", "take a note").Workers[0]
		before := query[showReport](t, m, "show", worker.ID)

		upgrade(t, m)

		labels := func(run showReport) (all []string) {
			for _, step := range run.Steps {
				all = append(all, string(step.Kind)+" "+step.Label)
			}
			return all
		}
		after := query[showReport](t, m, "show", worker.ID)
		if diff := cmp.Diff(labels(before), labels(after)); diff != "" || after.Result != "Noted." || after.Usage.Tokens != before.Usage.Tokens {
			t.Errorf("the worker was %+v, and is %+v\n%s", before.Run, after.Run, diff)
		}
		expect(t, m.Covey("send", worker.ID, "and another"), 0)
		expect(t, m.Covey("wait", worker.ID), 0, "Noted too.")
		contains(t, m.Model.Ledger().For("and another")[0].System, "Keep it short.")
		expectTotals(t, query[model.UsageReport](t, m, "usage").Total, m.Model.Ledger())
	})
}

func TestSetUpOfTheFirstReleaseGoesOnWorking(t *testing.T) {
	t.Parallel()
	for h, route := range map[rig.Harness]string{rig.Claude: "through its hook", rig.OpenCode: "through"} {
		t.Run(string(h), func(t *testing.T) {
			t.Parallel()
			m := rigtest.New(t, h)
			m.InstallFirstRelease()
			expect(t, m.Covey("setup", "--yes", string(h)), 0)
			expect(t, m.Covey("ps"), 0)
			upgrade(t, m)

			command := "touch made"
			if h == rig.Claude {
				command += strings.Repeat(" made", 20) // the screen wraps it, and a hook does not
			}
			m.Model.Script("make and survey", scripted.Shell(command), startTasks("coder", "map the north"), scripted.Say("On its way."))
			m.Model.Script("map the north", scripted.Say("Hills."))
			m.Model.Script(wakePhrase, scripted.Say("Report read."))
			s := startTUI(t, m, h)
			s.say("make and survey")
			if h == rig.Claude {
				s.awaitHook(func(ask model.Ask) bool { return ask.Detail == command })
			}
			expect(t, m.Covey("answer", s.awaitAsk("touch made").ID, "allow"), 0)
			expect(t, m.Covey("audit"), 0, "allowed by a person in the CLI, "+route)
			if h == rig.Claude {
				expect(t, m.Covey("answer", s.awaitAsk("covey.task_start").ID, "allow"), 0)
			}
			eventually(t, m, func(runs []model.Run) bool { return len(runs) == 2 && runs[1].Result == "Hills." }, "ps")
		})
	}
}

// A store that the first release filled must come to hold what a new one would.
func TestHistoryOfTheFirstReleaseIsCorrected(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t)
	m.InstallFirstRelease()
	writeHistories(t, m)
	read := func() (all []showReport) {
		expect(t, m.Covey("usage"), 0)
		for _, run := range query[[]model.Run](t, m, "ps", "--all") {
			all = append(all, query[showReport](t, m, "show", run.ID))
		}
		return all
	}
	old := read()
	upgrade(t, m)
	upgraded := read()
	expect(t, m.Covey("daemon", "stop"), 0)
	m.Env = m.Env.With("COVEY_HOME", filepath.Join(m.Home, "new"))
	fresh := read()

	if cmp.Equal(old, fresh) {
		t.Error("the histories hold nothing that the first release misread")
	}
	if diff := cmp.Diff(fresh, upgraded); diff != "" {
		t.Errorf("the upgraded store differs from a new one:\n%s", diff)
	}
}

// writeHistories writes ordinary histories, and two that the first release misread.
func writeHistories(t *testing.T, m *rigtest.Machine) {
	for _, name := range []string{"subagents", "fork", "team-inprocess", "team-tmux", "workflow"} {
		copyFixture(t, "claude/testdata/"+name, filepath.Join(m.ClaudeProjects(), name))
	}
	copyFixture(t, "codex/testdata/sessions", filepath.Join(m.Home, ".codex/sessions"))
	createDatabase(t, m, filepath.Join(m.Home, openCodeDatabase), contentOf(t, "testdata/old-reasoning.sql"))
	m.WriteFile(filepath.Join(m.ClaudeProjects(), "app/fast.jsonl"), `{"type":"assistant","uuid":"u","sessionId":"fast","timestamp":"2026-03-01T12:00:00Z",`+
		`"message":{"id":"msg_1","model":"claude-opus-4-8","stop_reason":"end_turn","content":[],"usage":{"output_tokens":1000,"speed":"fast"}}}`+"\n")
}
