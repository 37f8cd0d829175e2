package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/model"
)

const wakePhrase = "workers that you started have ended"

func TestSubagentsInOpenCode(t *testing.T) {
	t.Parallel()
	for _, h := range openCodeVersions {
		t.Run(string(h), func(t *testing.T) {
			t.Parallel()
			testSubagents(t, rigtest.New(t, h))
		})
	}
}

func testSubagents(t *testing.T, m *rigtest.Machine) {
	m.WriteFile(filepath.Join(m.Home, ".config/opencode/opencode.jsonc"),
		`{"permission": {"bash": "ask"}, "agent": {"chief": {"mode": "primary", "prompt": "You are the chief."}}}`)
	m.WriteFile(m.SettingsFile(),
		`{"agents": {"twin": {"harness": "opencode", "kind": "subagent", "execution": "foreground", "context": "full", "prompt": "Be a twin."}}}`)
	expect(t, m.Covey("setup", "--yes", "opencode"), 0, "tui.ts (new, ")
	expect(t, m.Covey("doctor"), 0, "plugin installed")
	expect(t, m.Covey("ps"), 0)
	s := session{m.Terminal(120, 40, "opencode"), t, m}
	s.pane.WaitFor("Ask anything")
	s.pane.WaitFor("Build · " + scripted.LargeModel)
	s.chooseAgent("chief")

	root := s.startsTwoSubagents()
	s.runsAWorkflow(root)
	s.hostsAForegroundWorker(root)
	s.abortsAWorkerWithTheDaemon(root)

	expect(t, m.Covey("run", "--agent", "twin", "--kind", "subagent", "orphan job"), 2, "--parent")
	expect(t, m.Covey("run", "--agent", "twin", "--kind", "subagent", "--parent", "ses_unknown", "orphan job"), 2, "ses_unknown")
	s.kill(root)
	eventually(t, m, func(runs []model.Run) bool { return len(runs) == 0 }, "ps")
	expect(t, m.Covey("run", "--agent", "twin", "--kind", "subagent", "--parent", root.ID, "orphan job"), 2, "OpenCode")
	if children := query[model.RunDetail](t, m, "show", root.ID).Children; len(children) != 5 {
		t.Errorf("want the four workers, the workflow and nothing half-made, got %+v", children)
	}
}

// command runs a slash command, once the TUI offers it.
func (s session) command(name, title string) {
	s.t.Helper()
	s.pane.Type(name)
	s.pane.WaitFor(title)
	s.pane.Press("Enter")
}

// chooseAgent switches the TUI to one of OpenCode's agents.
func (s session) chooseAgent(name string) {
	s.t.Helper()
	s.pane.Press("C-x", "a")
	s.pane.WaitFor("Select agent")
	s.command(name, name)
	s.pane.WaitFor(strings.ToUpper(name[:1]) + name[1:] + " · ")
}

// awaitChildInView waits until the subagent with a task is in view.
func (s session) awaitChildInView(task string) string {
	s.t.Helper()
	footer, _ := s.childView()
	s.pane.WaitFor(footer)
	return s.pane.WaitFor(task)
}

// childView returns what shows that a subagent is in view, and the key that leaves it.
func (s session) childView() (footer, backKey string) {
	if _, isV2 := s.m.OpenCodeService(); isV2 {
		return "Subagents  Shell", "Escape"
	}
	return "Parent up", "Up"
}

// leaveChild goes back to the parent, which shows some text.
func (s session) leaveChild(text string) {
	s.t.Helper()
	_, backKey := s.childView()
	s.pane.Press(backKey)
	s.pane.WaitFor(text)
}

func (s session) startsTwoSubagents() model.Run {
	t, m, north, south := s.t, s.m, scripted.NewGate(), scripted.NewGate()
	m.Model.Script("split the survey", scripted.Tool("task_start", map[string]any{"tasks": []string{"map the north", "map the south"}}),
		scripted.Say("Both are on their way."))
	m.Model.Script("map the north", scripted.Say("Heading north.").And(scripted.Shell("touch north")).HeldBy(north), scripted.Say("Hills."))
	m.Model.Script("map the south", scripted.Say("Marshes.").HeldBy(south))
	m.Model.Script(wakePhrase, scripted.Say("Report read."))
	s.say("split the survey")
	s.pane.WaitFor(" started")
	m.WaitForModel(held("map the north"))
	m.WaitForModel(held("map the south"))
	s.pane.WaitFor("Both are on their way.")

	root := s.awaitStatus(model.StatusRunning, model.ReasonSubagent)[0]
	if root.PID == 0 {
		t.Fatalf("the parent has no process: %+v", root)
	}
	if v := query[[]model.Verdict](t, m, "scan"); len(v) != 1 || v[0].Status != model.StatusRunning || v[0].Reason != model.ReasonSubagent {
		t.Errorf("scan reports %+v", v)
	}
	workers, children := query[model.RunDetail](t, m, "show", root.ID).Children, s.childSessions(root)
	if len(workers) != 2 || len(children) != 2 {
		t.Fatalf("covey has the workers %+v, and OpenCode the children %v", workers, children)
	}
	for _, w := range workers {
		if w.Kind != model.KindSubagent || !slices.Contains(children, w.SessionID) {
			t.Errorf("%s is of kind %s in session %s, want a subagent among %v", w.Handle, w.Kind, w.SessionID, children)
		}
	}

	calls := m.Model.Ledger().Totals().Calls
	s.command("/covey.workers", "List workers")
	contains(t, s.pane.WaitFor("Workers"), "coder-1", "coder-2", "running")
	s.pane.Press("Enter")
	s.awaitChildInView("map the north")
	expect(t, m.Covey("open", root.ID), 0)
	s.pane.WaitFor("Both are on their way.")
	s.command("/covey.trace.coder-2", "Trace coder-2")
	contains(t, s.pane.WaitFor("newest step first"), "map the south")
	s.pane.Press("Enter")
	s.awaitChildInView("map the south")
	s.leaveChild("Both are on their way.")
	s.command("/orchestrator.open.coder-1", "Open coder-1")
	contains(t, s.awaitChildInView("map the north"), " to return to the parent")
	s.leaveChild("Both are on their way.")
	if now := m.Model.Ledger().Totals().Calls; now != calls {
		t.Errorf("the commands made %d model calls", now-calls)
	}

	north.Release()
	s.pane.WaitFor("coder-1 blocked")
	s.awaitStatus(model.StatusBlocked, "touch north")
	south.Release()
	expect(t, m.Covey("answer", nextAsk(t, m).ID, "allow"), 0)
	heard := func(l scripted.Ledger) (texts string) {
		for _, request := range l.For(wakePhrase) {
			texts = strings.Join(request.Texts(scripted.User), "\n")
		}
		return texts
	}
	m.WaitForModel(func(l scripted.Ledger) bool {
		return strings.Contains(heard(l), "Hills.") && strings.Contains(heard(l), "Marshes.") && l[len(l)-1].Completed
	})
	eventually(t, m, func(d model.RunDetail) bool {
		return d.Status == model.StatusIdle && d.TreeUsage.Calls == s.recorded().Totals().Calls
	}, "show", root.ID)
	reports := heard(m.Model.Ledger())
	if strings.Count(reports, "Hills.") != 1 || strings.Count(reports, "Marshes.") != 1 {
		t.Errorf("want each result once in:\n%s", reports)
	}
	contains(t, m.Model.Ledger().For(wakePhrase)[0].System, "You are the chief.")
	expectTotals(t, query[model.RunDetail](t, m, "show", root.ID).TreeUsage, s.recorded())
	return root
}

// childSessions reads OpenCode's own table.
func (s session) childSessions(parent model.Run) []string {
	s.t.Helper()
	table := "session"
	if _, isV2 := s.m.OpenCodeService(); isV2 {
		table = "session_v2"
	}
	return s.storedIDs("SELECT id FROM "+table+" WHERE parent_id = ?", parent.SessionID)
}

func (s session) hostsAForegroundWorker(root model.Run) {
	t, m, gate := s.t, s.m, scripted.NewGate()
	m.Model.Script("check the survey", scripted.Say("It adds up.").HeldBy(gate))
	run := m.Start("covey", "run", "--agent", "twin", "--kind", "subagent", "--parent", root.SessionID, "check the survey")
	request := m.WaitForModel(held("check the survey")).For("check the survey").Held()[0]
	if !slices.Contains(request.Texts(scripted.Assistant), "Both are on their way.") {
		t.Errorf("the worker lacks its parent's conversation: %+v", request.Messages)
	}
	s.awaitChildInView("check the survey")
	gate.Release()
	expect(t, run.Wait(), 0, "It adds up.")
	s.pane.WaitFor("Rivers understood.")
}

func (s session) abortsAWorkerWithTheDaemon(root model.Run) {
	t, m := s.t, s.m
	m.Model.Script("ponder for ever", scripted.Say("Pondering.").HeldBy(scripted.NewGate()))
	expect(t, m.Covey("run", "--detach", "--agent", "twin", "--parent", root.ID, "ponder for ever"), 0)
	m.WaitForModel(held("ponder for ever"))
	killDaemon(t, m)
	m.WaitForModel(noneHeld)
}

func (s session) runsAWorkflow(root model.Run) {
	t, m, gate := s.t, s.m, scripted.NewGate()
	m.Model.Script("research the rivers", scripted.Tool("run_workflow", map[string]any{"name": "research", "task": "where do they flow"}),
		scripted.Say("The workflow is under way."))
	m.Model.Script("Split this question", scripted.Say(`["upstream", "downstream"]`))
	m.Model.Script("Investigate this question:\n\nupstream", scripted.Say("From the hills.").HeldBy(gate))
	m.Model.Script("Investigate this question:\n\ndownstream", scripted.Fail(400, "no such river"))
	m.Model.Script("Summarise these findings", scripted.Say("They flow downhill."))
	m.Model.Script(wakePhrase, scripted.Say("Rivers understood."))
	s.say("research the rivers")
	m.WaitForModel(held("Investigate this question:\n\nupstream"))
	s.pane.WaitFor("The workflow is under way.")
	s.command("/covey.open.investigate-1", "Open investigate-1")
	s.awaitChildInView("From the hills.")
	s.leaveChild("The workflow is under way.")

	gate.Release()
	s.awaitStatus(model.StatusBlocked, "step investigate failed: 1 of 2 items")
	expect(t, m.Covey("answer", root.ID, "allow"), 2, "continue|retry|skip|stop")
	expect(t, m.Covey("answer", root.ID, "continue"), 0, "chose to continue")
	s.pane.WaitFor("Rivers understood.")

	tree, children := query[model.RunDetail](t, m, "show", root.ID), s.childSessions(root)
	i := slices.IndexFunc(tree.Children, model.Run.IsGroup)
	workflow := query[model.RunDetail](t, m, "show", tree.Children[i].ID)
	expectRun(t, workflow.Run, model.StatusCompleted, "")
	if len(workflow.Children) != 4 {
		t.Errorf("want four workers, got %+v", workflow.Children)
	}
	for _, w := range workflow.Children {
		if w.Kind != model.KindSubagent || !slices.Contains(children, w.SessionID) {
			t.Errorf("%s is of kind %s in session %s, want a subagent among %v", w.Handle, w.Kind, w.SessionID, children)
		}
	}
}
