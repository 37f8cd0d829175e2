package e2e

import (
	"fmt"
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

// eachSetUp runs a test in the TUI of each of some versions, with covey's plugin and without.
func eachSetUp(t *testing.T, versions []rig.Harness, test func(s session, hasPlugin bool)) {
	t.Parallel()
	for _, h := range versions {
		for name, hasPlugin := range map[string]bool{"without set-up": false, "after set-up": true} {
			t.Run(string(h)+" "+name, func(t *testing.T) {
				t.Parallel()
				m := rigtest.New(t, h)
				expect(t, m.Covey("ps"), 0)
				if hasPlugin {
					expect(t, m.Covey("setup", "--yes", "opencode"), 0)
				}
				test(startTUI(t, m, h), hasPlugin)
			})
		}
	}
}

// askAboutChecks is a question that takes several answers.
func askAboutChecks() scripted.Turn {
	var options []arguments
	for _, label := range []string{"Lint", "Build", "Test"} {
		options = append(options, arguments{"label": label, "description": "Runs it"})
	}
	return scripted.Tool("question", arguments{"questions": []arguments{
		{"question": "Which checks?", "header": "Checks", "multiple": true, "options": options},
	}})
}

func TestOpenCodeDialogs(t *testing.T) {
	eachSetUp(t, openCodeVersions, func(s session, hasPlugin bool) {
		t, m := s.t, s.m
		long := "touch long" + strings.Repeat(" long", 20)
		m.Model.Script("check it", scripted.Shell(long), scripted.EscalateIn("sub", "touch again"), askAboutChecks(), askAboutChecks(), scripted.Say("Checked."))
		m.WriteFile("sub/file", "")
		s.say("check it")

		// Each has its choices, and "allow" grants no more than it: the next command of the kind asks too.
		expect(t, m.Covey("answer", s.awaitAsk("touch long").ID, "allow"), 0)
		again, folder := s.awaitAsk("touch again"), "does not show in which folder"
		if hasPlugin {
			s.awaitStatus(model.StatusBlocked, "/project/sub: touch again")
			folder = "/project/sub\n"
		}
		expect(t, m.Covey("asks"), 0, folder)
		expect(t, m.Covey("answer", again.ID, "allow"), 0)

		for i, reply := range []string{"1,3", "only the quick ones"} {
			m.WaitForModel(func(l scripted.Ledger) bool { return len(l.For("check it")) == 3+i })
			expect(t, m.Covey("answer", s.awaitAsk("Which checks?").ID, reply), 0)
			if !hasPlugin { // the review page
				expect(t, m.Covey("answer", s.awaitAsk("").ID, "1"), 0)
			}
		}
		s.pane.WaitFor("Checked.")
		results := toolResults(t, m, "check it", 4)
		contains(t, results[2], `"Lint, Test"`)
		contains(t, results[3], `"only the quick ones"`)
	})
}

// unfinishedSessions counts those that OpenCode 2's service would resume when it starts.
func (s session) unfinishedSessions() int {
	s.t.Helper()
	return len(s.storedIDs("SELECT id FROM session_v2 WHERE time_suspended IS NOT NULL"))
}

func TestAnswersOnOpenCode2GrantAndLeaveNothing(t *testing.T) {
	eachSetUp(t, []rig.Harness{rig.OpenCode2}, func(s session, hasPlugin bool) {
		t, m := s.t, s.m
		m.Model.Script("tidy up", scripted.Shell("touch one"), scripted.Shell("touch two"), scripted.Say("Went on."))
		m.Model.Script("Go on without it", scripted.Say("Went on."))
		s.say("tidy up")

		// From Reject, the shortest way to Allow once does not cross Always allow.
		s.awaitAsk("touch one")
		s.pane.Press("Left")
		eventually(t, m, func(v model.Verdict) bool { return len(v.Actions) == 3 && v.Actions[0].Keys == "Right Enter" }, "check", s.pane.ID)
		expect(t, m.Covey("answer", s.awaitAsk("touch one").ID, "allow"), 0)

		// Its number only moves the cursor to Always allow, where the dialog says what that would grant.
		expect(t, m.Covey("answer", s.awaitAsk("touch two").ID, "2"), 0, "high risk")
		s.pane.WaitFor("This will always allow")
		if !hasPlugin {
			expect(t, m.Covey("answer", s.awaitAsk("This will always allow").ID, "allow"), 2, "no choice that does just that")
		}
		expect(t, m.Covey("answer", nextAsk(t, m).ID, "deny"), 0)
		s.pane.WaitFor("Went on.")
		s.awaitStatus(model.StatusIdle, "")

		if n := s.unfinishedSessions(); n != 0 {
			t.Errorf("the refusal has left %d sessions for the service to resume", n)
		}
		if made := m.Run("git", "status", "--short").Stdout; made != "?? one\n" {
			t.Errorf("the project has:\n%s", made)
		}
		expect(t, m.Run("opencode", "api", "GET", "/api/permission/saved"), 0, `"data":[]`)

		// A person's own refusal does leave it unfinished, and it is idle all the same.
		m.Model.Script("once more", scripted.Shell("touch three"))
		s.say("once more")
		s.awaitAsk("touch three")
		s.pane.Press("Escape")
		s.awaitStatus(model.StatusIdle, "")
		if n := s.unfinishedSessions(); n != 1 {
			t.Errorf("a bare refusal has left %d sessions unfinished, want 1", n)
		}
		s.pane.Press("C-c")
		eventually(t, m, func(runs []model.Run) bool { return len(runs) == 0 }, "ps")
	})
}

func TestTabsAndTurnsOutliveTheViewOnOpenCode2(t *testing.T) {
	eachSetUp(t, []rig.Harness{rig.OpenCode2}, func(s session, hasPlugin bool) {
		t, m, north, south := s.t, s.m, scripted.NewGate(), scripted.NewGate()
		await := func(title string, status model.Status, pane string) (found model.Run) {
			t.Helper()
			eventually(t, m, func(runs []model.Run) bool {
				return slices.ContainsFunc(runs, func(run model.Run) bool {
					found = run
					return run.Title == title && run.Status == status && run.Pane.ID == pane
				})
			}, "ps")
			return found
		}
		start := func(prompt, title string) model.Run {
			t.Helper()
			s.say(prompt)
			id := m.WaitForModel(held(prompt)).For(prompt)[0].Session
			eventually(t, m, func(run model.RunDetail) bool { return run.Title == scripted.Title }, "show", id)
			expect(t, m.Run("opencode", "api", "PATCH", "/api/session/"+id, "--data", fmt.Sprintf(`{"title": %q}`, title)), 0)
			return await(title, model.StatusRunning, s.pane.ID)
		}
		m.Model.Script("walk north", scripted.Say("Walking.").And(scripted.Shell(`covey trust 2>said`)).HeldBy(north), scripted.Say("Hills."))
		m.Model.Script("walk south", scripted.Say("Walking.").HeldBy(south).And(scripted.Question("Which way?", "Left", "Right")), scripted.Say("Marshes."))
		first := start("walk north", "North")
		s.pane.Press("C-x", "n")
		s.pane.WaitFor("Ask anything")
		second := start("walk south", "South")

		north.Release()
		await("North", model.StatusBlocked, s.pane.ID)
		await("South", model.StatusRunning, s.pane.ID)
		if v := query[model.Verdict](t, m, "check", s.pane.ID); !v.Blocked || !strings.HasPrefix(v.Reason, "tab North: permission") {
			t.Errorf("the pane is %+v", v)
		}
		expect(t, m.Covey("open", first.ID), 0, "attach -t '"+s.pane.ID+"'")
		if !hasPlugin {
			expect(t, m.Covey("answer", nextAsk(t, m).ID, "allow"), 2, "no tmux pane shows its dialog")
			s.pane.Press("C-x", "1")
		}
		expect(t, m.Covey("answer", s.awaitAsk("covey trust").ID, "allow"), 0)
		s.pane.WaitFor("Hills.")
		contains(t, contentOf(t, filepath.Join(m.Project, "said")), "an agent may not change trust")

		s.pane.Press("C-c")
		s.pane.WaitForExit()
		await("South", model.StatusRunning, "")
		expect(t, m.Covey("open", second.ID), 0, "in the background", "opencode --session "+second.SessionID)
		south.Release()
		await("South", model.StatusBlocked, "")
		if hasPlugin {
			expect(t, m.Covey("answer", nextAsk(t, m).ID, "2"), 0)
			eventually(t, m, func(run model.RunDetail) bool { return run.Status == model.StatusCompleted && run.Result == "Marshes." }, "show", second.ID)
			contains(t, toolResults(t, m, "walk south", 1)[0], `"Right"`)
			expectTotals(t, query[model.UsageReport](t, m, "usage").Total, s.recorded())
		}

		// covey takes the end of the service as it comes, and starts no other.
		service, _ := m.OpenCodeService()
		m.Kill(service)
		eventually(t, m, func(runs []model.Run) bool { return len(runs) == 0 }, "ps")
		expect(t, m.Covey("doctor"), 0)
		if pid, runs := m.OpenCodeService(); runs {
			t.Errorf("the service %d has been started", pid)
		}
	})
}

func TestSetupFollowsAnUpgradeOfOpenCode(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.OpenCode)
	settings := filepath.Join(m.Home, ".config/opencode")
	expect(t, m.Covey("setup", "--yes", "opencode"), 0, "opencode/covey/server.ts")
	if err := m.UpgradeOpenCode(); err != nil {
		t.Fatal(err)
	}
	s := startTUI(t, m, rig.OpenCode2)
	expect(t, m.Covey("doctor"), 0, "plugin not installed", "left from before an upgrade", "covey setup opencode")

	// The running service and TUI load it at once.
	expect(t, m.Covey("setup", "--yes", "opencode"), 0, "plugins/covey/index.js (new", "covey/server.ts (removed)")
	if report := m.Covey("doctor").Stdout; !strings.Contains(report, "plugin installed") || strings.Contains(report, "upgrade") {
		t.Errorf("doctor says:\n%s", report)
	}
	awaitFiles := func(pattern string, want int) {
		t.Helper()
		m.Eventually(func() error {
			if files, _ := filepath.Glob(m.State().Path("opencode/live/" + pattern)); len(files) != want {
				return fmt.Errorf("the plugin has the files %q, want %d", files, want)
			}
			return nil
		})
	}
	awaitFiles("*.v2.*", 4)
	m.Model.Script("say hello", scripted.Say("Hello."))
	s.say("say hello")
	s.pane.WaitFor("Hello.")
	eventually(t, m, func(runs []model.Run) bool { return len(runs) == 1 && runs[0].Evidence == string(model.SourcePlugin) }, "ps")

	expect(t, m.Covey("setup", "--remove", "--yes"), 0)
	awaitFiles("*", 0)
	if left := m.Run("grep", "-rl", "covey/", settings).Stdout; left != "" {
		t.Errorf("these still name the plugin:\n%s", left)
	}
	for _, folder := range []string{"covey", "plugins/covey"} {
		if _, err := os.Stat(filepath.Join(settings, folder)); err == nil {
			t.Errorf("%s is left", folder)
		}
	}
}
