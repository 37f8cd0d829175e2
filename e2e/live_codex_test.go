package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/model"
)

// codexTUI is a real Codex in a pane, with one thread.
type codexTUI struct {
	pane   *rigtest.Pane
	t      *testing.T
	m      *rigtest.Machine
	thread string
}

// startCodex returns when the model holds its reply to the prompt.
func startCodex(t *testing.T, m *rigtest.Machine, prompt string, flags ...string) codexTUI {
	pane := m.Terminal(120, 35, "codex", append(flags, prompt)...)
	return codexTUI{pane, t, m, m.WaitForModel(held(prompt)).For(prompt)[0].Session}
}

func (c codexTUI) submit(text string) {
	c.pane.Type("\x1b[200~" + text + "\x1b[201~")
	c.pane.WaitFor("› " + text)
	c.pane.Press("Enter")
}

func (c codexTUI) awaitRun(met func(model.Run) bool) {
	c.t.Helper()
	eventually(c.t, c.m, func(runs []model.Run) bool {
		return slices.ContainsFunc(runs, func(r model.Run) bool { return r.SessionID == c.thread && met(r) })
	}, "ps", "--all")
}

// awaitStatus waits until both the daemon and a scan give a status.
func (c codexTUI) awaitStatus(status model.Status, reason string) {
	c.t.Helper()
	c.awaitRun(func(r model.Run) bool {
		return r.Status == status && strings.Contains(r.Reason, reason) && r.Pane.ID == c.pane.ID
	})
	eventually(c.t, c.m, func(verdicts []model.Verdict) bool {
		return slices.ContainsFunc(verdicts, func(v model.Verdict) bool {
			return v.Pane == c.pane.ID && v.SessionID == c.thread && v.Status == status && strings.Contains(v.Reason, reason)
		})
	}, "scan")
}

func (c codexTUI) awaitEnd() {
	c.t.Helper()
	c.awaitRun(func(r model.Run) bool { return r.EndedAt != nil })
}

func (c codexTUI) allow(file string) {
	c.t.Helper()
	ask := nextAsk(c.t, c.m)
	contains(c.t, ask.Summary, "touch "+file)
	expect(c.t, c.m.Covey("answer", ask.ID, "allow"), 0)
	expect(c.t, c.m.Covey("answer", ask.ID, "allow"), 2, "no longer waits")
	c.m.Eventually(func() error {
		_, err := os.Stat(filepath.Join(c.m.Project, file))
		return err
	})
}

func (c codexTUI) kill() {
	c.t.Helper()
	out, err := c.m.Tmux(c.m.Context(), "display-message", "-p", "-t", c.pane.ID, "#{pane_pid}")
	if err != nil {
		c.t.Fatal(err)
	}
	pid, _ := strconv.Atoi(strings.TrimSpace(out)) // Kill refuses zero
	c.m.Kill(pid)
}

func TestLiveCodex(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{"shared daemon": nil, "own process": {"--no-daemon"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := rigtest.New(t, rig.Codex)
			thinking, scouting := scripted.NewGate(), scripted.NewGate()
			m.WriteFile("sub/file", "")
			m.Model.Script("make a file", scripted.EscalateIn("sub", "touch wanted ../wanted").HeldBy(thinking))
			m.Model.Script("send a scout", scripted.Subagent("Scout", "look ahead"), scripted.Say("The scout is out."))
			m.Model.Script("look ahead", scripted.Escalate("touch scouted").HeldBy(scouting))
			m.Model.Script("think for ever", scripted.Say("Hm.").HeldBy(scripted.NewGate()))

			tui := startCodex(t, m, "make a file", flags...)
			tui.awaitStatus(model.StatusRunning, "")
			thinking.Release()
			tui.awaitStatus(model.StatusBlocked, "permission")
			if flags == nil {
				tui.awaitRun(func(r model.Run) bool {
					return strings.HasSuffix(r.Reason, "/project/sub: touch wanted ../wanted")
				})
			}
			tui.allow("wanted")
			tui.awaitStatus(model.StatusIdle, "")

			tui.submit("send a scout")
			tui.pane.WaitFor("The scout is out.")
			tui.awaitStatus(model.StatusRunning, model.ReasonSubagent)
			scouting.Release()
			tui.awaitStatus(model.StatusBlocked, "permission")
			tui.allow("scouted")
			tui.awaitStatus(model.StatusIdle, "")

			tui.submit("think for ever")
			m.WaitForModel(held("think for ever"))
			tui.awaitStatus(model.StatusRunning, "")
			tui.pane.Press("Escape")
			tui.awaitStatus(model.StatusIdle, "")

			tui.kill()
			tui.awaitEnd()
		})
	}
}

func TestLiveCodexWaitsOnAnAsyncQuestion(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{"shared daemon": nil, "own process": {"--no-daemon"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := rigtest.New(t, rig.Codex)
			thinking := scripted.NewGate()
			questions := []arguments{{"title": "Which store?", "options": []string{"SQLite", "Postgres"}}}
			m.Model.Script("pick a store", scripted.Tool("request_user_input_async", arguments{"questions": questions}).HeldBy(thinking), scripted.Say("Waiting."))
			m.Model.Script("Postgres", scripted.Say("Chosen."))

			tui := startCodex(t, m, "pick a store", flags...)
			thinking.Release()
			tui.awaitRun(func(r model.Run) bool { return r.Turn.State == model.TurnDone })
			tui.awaitStatus(model.StatusBlocked, "question: Which store?")
			contains(t, m.Covey("show", tui.thread).Stdout, "Ask Which store?")

			answered := m.Covey("answer", nextAsk(t, m).ID, "2")
			if flags == nil {
				expect(t, answered, 0)
			} else {
				expect(t, answered, 2, "Type your reply in its terminal")
				tui.submit("Postgres")
			}
			tui.pane.WaitFor("Chosen.")
			tui.awaitRun(func(r model.Run) bool { return r.Status != model.StatusBlocked && r.Result == "Chosen." })
		})
	}
}

func TestLiveCodexWaitsOnABlocker(t *testing.T) {
	t.Parallel()
	const tool = "send_message_to_user_async"
	m := rigtest.New(t, rig.Codex)
	thinking := scripted.NewGate()
	m.Model.Script("migrate", scripted.Tool(tool, arguments{"message": "The database is down."}).HeldBy(thinking), scripted.Say("Stopped."))
	m.Model.Script("It is back", scripted.Say("Migrated."))

	tui := startCodex(t, m, "migrate")
	if !slices.Contains(m.Model.Ledger().For("migrate")[0].Tools, tool) {
		t.Skip("this release has no " + tool)
	}
	thinking.Release()
	tui.awaitRun(func(r model.Run) bool { return r.Result == "The database is down.\n\nStopped." })
	tui.awaitStatus(model.StatusBlocked, "question: The database is down.")

	expect(t, m.Covey("answer", nextAsk(t, m).ID, "It is back"), 0)
	tui.awaitRun(func(r model.Run) bool { return r.Status == model.StatusIdle && r.Result == "Migrated." })
}

// On some models the TUI turns fast mode on by itself.
func TestCodexTUIsFastModeIsCharged(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.Codex)
	m.WriteFile(m.SettingsFile(), `{"prices": {"gpt-6-sol": {"input": 0, "output": 10}}}`)
	m.Model.Script("hurry", scripted.Say("Hurried.").Using(scripted.Usage{Output: 1000}))

	m.Terminal(120, 35, "codex", "--model", "gpt-6-sol", "hurry").WaitFor("Hurried.")

	used := eventually(t, m, func(report model.UsageReport) bool { return report.Total.Calls > 0 }, "usage").Total
	if used.CostUSD != model.Dollars(0.02) {
		t.Errorf("the usage is %+v, want twice $0.01", used)
	}
}

func TestLiveCodexTurnOutlivesItsTUI(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.Codex)
	m.Model.Script("make a file", scripted.Escalate("touch wanted").HeldBy(scripted.NewGate()))
	tui := startCodex(t, m, "make a file")
	tui.awaitStatus(model.StatusRunning, "")

	tui.kill()
	tui.awaitRun(func(r model.Run) bool { return r.Status == model.StatusRunning && r.Pane.ID == "" })

	daemon, ok := m.CodexDaemon()
	if !ok {
		t.Fatal("Codex's daemon is not running")
	}
	m.Kill(daemon)
	tui.awaitEnd()
}
