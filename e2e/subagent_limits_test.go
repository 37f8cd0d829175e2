package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/harness/opencode/common"
	"covey/internal/harness/opencode/common/bridge"
	"covey/internal/model"
	"covey/internal/run/tools"
	"covey/internal/sys/proc"
)

// startParent sets covey up, and returns a TUI whose session has had one turn.
func startParent(t *testing.T, m *rigtest.Machine, h rig.Harness) (session, model.Run) {
	t.Helper()
	m.WriteFile(m.SettingsFile(), `{"agents": {"aide": {"harness": "opencode", "kind": "subagent", "permissions": "allow", "prompt": "Help."}}}`)
	expect(t, m.Covey("setup", "--yes", "opencode"), 0)
	expect(t, m.Covey("ps"), 0)
	s := startTUI(t, m, h)
	m.Model.Script("good morning", scripted.Say("Morning."))
	s.say("good morning")
	s.pane.WaitFor("Morning.")
	m.Model.Script(wakePhrase, scripted.Say("Report read."))
	return s, s.awaitStatus(model.StatusIdle, "")[0]
}

func TestSubagentsInOpenCodeStayWithinBounds(t *testing.T) {
	rigtest.EachInParallel(t, openCodeVersions, func(t *testing.T, m *rigtest.Machine, h rig.Harness) {
		s, root := startParent(t, m, h)
		run := func(args ...string) []string {
			return append([]string{"--json", "run", "--agent", "aide", "--parent", root.ID}, args...)
		}

		// Each call counts 350 tokens, so no fourth may reach the model.
		m.Model.Script("count for ever", slices.Repeat([]scripted.Turn{scripted.Shell("true")}, 10)...)
		spent := decode[model.Batch](t, m.Covey(run("--max-tokens", "1000", "count for ever")...), 1).Workers[0]
		expectRun(t, spent, model.StatusFailed, "token limit")
		calls := m.Model.Ledger().For("count for ever")
		expectTotals(t, spent.Usage, calls)
		if len(calls) != 3 || slices.ContainsFunc(calls[0].Tools, func(tool string) bool {
			return slices.Contains([]string{tools.TaskStart, "task", "subagent", "execute"}, tool)
		}) {
			t.Errorf("it made %d calls, with the tools %q", len(calls), calls[0].Tools)
		}

		m.Model.Script("and now stop", scripted.Say("Stopped."))
		expect(t, m.Covey("send", "--max-tokens", "5000", spent.ID, "and now stop"), 0)
		expect(t, m.Covey("wait", spent.ID), 0, "Stopped.")
		eventually(t, m, func(report model.UsageReport) bool { return report.Total.Tokens == s.recorded().Totals().Tokens }, "usage")

		// To start in another folder than its parent's costs no call.
		m.Model.Script("look here", scripted.Shell("pwd"), scripted.Say("Here."))
		before := m.Model.Ledger().Totals().Calls
		expect(t, m.Run("sh", "-c", `mkdir deep && cd deep && covey run --agent aide --parent "$0" "look here"`, root.ID), 0, "Here.")
		contains(t, toolResults(t, m, "look here", 1)[0], filepath.Join(m.Project, "deep"))
		if made := m.Model.Ledger().Totals().Calls - before; made != 2 {
			t.Errorf("it made %d calls, want 2", made)
		}

		// It may not delegate, and leaves no process.
		m.Model.Script("work apart", scripted.Shell(`echo '{"arguments": {"task": "more"}}' | covey tool task_start`),
			scripted.Shell("setsid sleep 600 & echo $! >~/sleeper; wait"))
		expect(t, m.Covey(run("--detach", "work apart")...), 0)
		var sleeper int
		m.Eventually(func() error {
			_, err := fmt.Sscan(m.Run("cat", filepath.Join(m.Home, "sleeper")).Stdout, &sleeper)
			return err
		})
		contains(t, toolResults(t, m, "work apart", 1)[0], "one level deep")
		expect(t, m.Covey("cancel", m.Model.Ledger().For("work apart")[0].Session), 0)
		if _, alive := proc.Lookup(sleeper); alive {
			t.Error("its command has outlived it")
		}

		m.Model.Script("who am I", scripted.Shell(`echo "run=${COVEY_RUN-none}"`), scripted.Say("Nobody."))
		s.say("who am I")
		expect(t, m.Covey("answer", s.awaitAsk("run=").ID, "allow"), 0)
		s.pane.WaitFor("Nobody.")
		contains(t, toolResults(t, m, "who am I", 1)[0], "run=none")

		// Its dialog ends with it.
		m.Model.Script("ask first", scripted.Shell("touch asked"))
		expect(t, m.Covey(run("--detach", "--permissions", "ask", "ask first")...), 0)
		s.pane.WaitFor("touch asked")
		expect(t, m.Covey("cancel", nextAsk(t, m).RunID), 0)
		s.pane.WaitFor("ctrl+p commands")
		s.awaitStatus(model.StatusIdle, "")

		// It may not do what its parent's agent may not.
		s.chooseAgent("plan")
		m.Model.Script("only think", scripted.Say("Thought."))
		s.say("only think")
		s.pane.WaitFor("Thought.")
		m.Model.Script("write it down", scripted.Write("notes.txt", "notes"), scripted.Say("Tried."))
		expect(t, m.Covey(run("write it down")...), 0, "Tried.")
		expect(t, m.Run("test", "-e", "notes.txt"), 1)
	})
}

// expectSocketToSpare checks that the plugin's socket in OpenCode 2's service cannot steer a session of the user's.
func expectSocketToSpare(t *testing.T, m *rigtest.Machine, sessionID string) {
	t.Helper()
	service, _ := m.OpenCodeService()
	socket, path := bridge.Dial(filepath.Join(bridge.Dir(m.Env), fmt.Sprintf("%d.v2.sock", service))), "/api/session/"+sessionID
	for _, route := range []string{
		"POST /api/session", "PATCH " + path, "DELETE " + path, "POST " + path + "/prompt", "POST " + path + "/interrupt",
		"POST " + path + "/permission/per_1/reply", "GET /covey/events?session=" + sessionID, "GET /api/config",
	} {
		method, target, _ := strings.Cut(route, " ")
		body, err := socket.Open(t.Context(), method, target, arguments{"text": "hello", "decision": "always"})
		if err == nil {
			body.Close()
		}
		if refusal, ok := errors.AsType[*common.StatusError](err); !ok || refusal.Status != http.StatusForbidden {
			t.Errorf("%s is not refused: %v", route, err)
		}
	}
}

func TestSubagentsOutliveTheTUIButNotTheServiceOfOpenCode2(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.OpenCode2)
	s, root := startParent(t, m, rig.OpenCode2)
	m.WriteFile(m.SettingsFile(), `{}`)
	expectSocketToSpare(t, m, root.SessionID)
	gate := scripted.NewGate()
	m.Model.Script("send a scout", startTasks("coder", "scout ahead"), scripted.Say("Sent."))
	m.Model.Script("scout ahead", scripted.Say("Scouting.").HeldBy(gate).And(askAboutChecks()), scripted.Say("All clear."))
	s.say("send a scout")
	m.WaitForModel(held("scout ahead"))
	s.pane.WaitFor("Sent.")
	s.pane.Press("C-c")
	eventually(t, m, func(runs []model.Run) bool { return len(runs) == 2 && runs[0].Pane.ID == "" }, "ps")

	gate.Release()
	s.awaitStatus(model.StatusBlocked, "coder-1: question")
	expect(t, m.Covey("answer", nextAsk(t, m).ID, "Lint,Build"), 0)
	eventually(t, m, func(run model.RunDetail) bool { return hasEnded(run) && run.Result == "Report read." }, "show", root.ID)
	contains(t, toolResults(t, m, "scout ahead", 1)[0], "Lint, Build")
	contains(t, strings.Join(m.Model.Ledger().For(wakePhrase)[0].Texts(scripted.User), "\n"), "All clear.")

	// A restarted service resumes the root that it finds unfinished, and leaves the worker be.
	m.Model.Script("dream on", scripted.Say("Dreaming.").HeldBy(scripted.NewGate()))
	m.Model.Script("rest a while", scripted.Say("Resting.").HeldBy(scripted.NewGate()))
	expect(t, m.Run("opencode", "api", "POST", "/api/session/"+root.SessionID+"/prompt", "--data", `{"text": "rest a while"}`), 0)
	m.WaitForModel(held("rest a while"))
	worker := m.Start("covey", "run", "--kind", "subagent", "--parent", root.ID, "dream on")
	m.WaitForModel(held("dream on"))
	service, _ := m.OpenCodeService()
	m.Kill(service)
	expect(t, worker.Wait(), 1, "process of its parent has ended")
	before := len(m.WaitForModel(noneHeld))
	expect(t, m.Run("opencode", "service", "start"), 0)
	resumed := m.WaitForModel(func(l scripted.Ledger) bool { return len(l) > before })[before:]
	if sessions := resumed.Sessions(); !slices.Equal(sessions, []string{root.SessionID}) {
		t.Errorf("the service has resumed %q, want only %s", sessions, root.SessionID)
	}
}
