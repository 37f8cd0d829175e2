package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/model"
	"covey/internal/run/tools"
)

// newDelegatingMachine builds a machine that is set up, on which a session may start three agents.
func newDelegatingMachine(t *testing.T, harnesses ...rig.Harness) *rigtest.Machine {
	m := rigtest.New(t, harnesses...)
	m.WriteFile(m.SettingsFile(), `{
		"recursion": {"max_tokens": 5000, "allowed_agents": ["opener", "twin", "plain"]},
		"agents": {
			"opener": {"harness": "opencode", "prompt": "Be brief.", "permissions": "allow"},
			"twin": {"harness": "claude", "prompt": "Be brief.", "kind": "subagent", "context": "full"},
			"plain": {"harness": "claude", "prompt": "Be brief."}
		}
	}`)
	expect(t, m.Covey("setup", "--yes"), 0)
	return m
}

// toolResults returns the results of a script's tool calls, as the model last saw them.
func toolResults(t *testing.T, m *rigtest.Machine, phrase string, want int) []string {
	t.Helper()
	ledger := m.Model.Ledger().For(phrase)
	if len(ledger) == 0 {
		t.Fatalf("the model never heard %q", phrase)
	}
	results := ledger[len(ledger)-1].Texts(scripted.ToolResult)
	if len(results) != want {
		t.Fatalf("%q has the tool results %q, want %d", phrase, results, want)
	}
	return results
}

// awaitTree waits until the tree of a script's session meets a condition.
func awaitTree(t *testing.T, m *rigtest.Machine, phrase string, met func(model.RunDetail) bool) model.RunDetail {
	t.Helper()
	return eventually(t, m, met, "show", m.Model.Ledger().For(phrase)[0].Session)
}

func hasEnded(run model.RunDetail) bool {
	return run.Status.Ended() && !slices.ContainsFunc(run.Children, func(child model.Run) bool { return !child.Status.Ended() })
}

func expectWorkers(t *testing.T, parent model.RunDetail, n int, status model.Status, reason string) {
	t.Helper()
	if len(parent.Children) != n {
		t.Fatalf("the parent has the children %+v, want %d", parent.Children, n)
	}
	for _, worker := range parent.Children {
		expectRun(t, worker, status, reason)
	}
}

func TestClaudeCodeDelegatesThroughMCP(t *testing.T) {
	t.Parallel()
	for _, h := range openCodeVersions {
		t.Run("to "+string(h), func(t *testing.T) {
			t.Parallel()
			testClaudeCodeDelegates(t, newDelegatingMachine(t, rig.Claude, h))
		})
	}
}

func testClaudeCodeDelegates(t *testing.T, m *rigtest.Machine) {
	m.Model.Script("count apples", scripted.Say("Three apples."))
	m.Model.Script("count plums", startTasks("plain", "count apples"), scripted.Say("Five plums."))
	m.Model.Script("count pears",
		scripted.Shell(`echo '{"arguments": {"task": "count apples"}}' | covey tool task_start`),
		scripted.Say("Four pears."),
	)
	m.Model.Script("survey the orchard",
		startTasks("reviewer", "count apples"),
		scripted.Shell("covey daemon stop"), // the next call starts another
		scripted.Covey(tools.TaskStart, arguments{"agent": "opener", "tasks": []string{"count apples", "count pears"}, "max_tokens": 900_000}),
		startTasks("twin", "count plums"),
		scripted.Covey(tools.TaskAwait, nil),
		scripted.Say("Surveyed."),
	)
	expect(t, m.Run("claude", "-p", "survey the orchard", "--allowedTools", "mcp__covey,Bash"), 0, "Surveyed.")

	results := toolResults(t, m, "survey the orchard", 5)
	contains(t, results[0], "recursion.allowed_agents")
	contains(t, strings.ToLower(results[1]), "stopped")
	contains(t, results[4], "Three apples.", "Four pears.", "Five plums.")
	contains(t, toolResults(t, m, "count pears", 1)[0], `"is_error": true`, "one level deep")
	contains(t, strings.Join(m.Model.Ledger().For("count plums")[1].Texts(scripted.ToolResult), "\n"), "No such tool")
	ledger := m.Model.Ledger()
	contains(t, strings.Join(ledger.For("count plums")[0].Texts(scripted.User), "\n"), "survey the orchard", "Be brief.")
	for _, request := range slices.Concat(ledger.For("count apples"), ledger.For("count plums")) {
		if strings.Contains(strings.Join(request.Tools, " "), tools.TaskStart) {
			t.Errorf("the worker that was to %s is offered %q", request.Script, request.Tools)
		}
	}

	root := awaitTree(t, m, "survey the orchard", func(run model.RunDetail) bool { return hasEnded(run) && run.Result == "Surveyed." })
	expectWorkers(t, root, 3, model.StatusCompleted, "")
	expectTotals(t, root.Usage, ledger.For("survey the orchard"))
	expectTotals(t, root.TreeUsage, ledger)
	for _, worker := range root.Children {
		expectTotals(t, worker.Usage, ledger.For(worker.Title))
		if worker.Limits.MaxTokens != 5000 {
			t.Errorf("%s has the limits %+v", worker.Handle, worker.Limits)
		}
	}
	if runs := query[[]model.Run](t, m, "ps", "--all"); len(runs) != 4 {
		t.Errorf("want one tree of four runs, got %+v", runs)
	}

	m.Model.Script("watch the grass", scripted.Say("Growing").HeldBy(scripted.NewGate()))
	m.Model.Script("tend the lawn", startTasks("plain", "watch the grass"), scripted.Covey(tools.TaskAwait, nil))
	parent := m.Start("claude", "-p", "tend the lawn", "--allowedTools", "mcp__covey")
	m.WaitForModel(held("watch the grass"))
	parent.Signal(syscall.SIGKILL)
	expectWorkers(t, awaitTree(t, m, "tend the lawn", hasEnded), 1, model.StatusCancelled, "parent")
}

func TestALeadDelegates(t *testing.T) {
	t.Parallel()
	m := newDelegatingMachine(t, rig.Claude)
	counting := scripted.NewGate()
	m.Model.Script("count apples", scripted.Say("Three apples.").HeldBy(counting))
	m.Model.Script("survey the orchard", startTasks("plain", "count apples"), scripted.Say("Started."), scripted.Say("Surveyed."))
	run := m.Start("covey", "run", "--agent", "lead", "survey the orchard")
	m.WaitForModel(func(l scripted.Ledger) bool {
		return held("count apples")(l) && len(l.For("survey the orchard")) == 2
	})
	awaitTree(t, m, "survey the orchard", func(run model.RunDetail) bool { return run.Result == "Started." })
	counting.Release()
	expect(t, run.Wait(), 0, "Surveyed.")

	ledger := m.Model.Ledger()
	turns := ledger.For("survey the orchard")
	if heard := strings.Join(turns[len(turns)-1].Texts(scripted.User), "\n"); len(turns) != 3 || strings.Count(heard, "Three apples.") != 1 {
		t.Errorf("in %d turns the lead heard:\n%s", len(turns), heard)
	}
	lead := awaitTree(t, m, "survey the orchard", hasEnded)
	expectWorkers(t, lead, 1, model.StatusCompleted, "")
	expectTotals(t, lead.TreeUsage, ledger)

	m.Model.Script("watch the grass", scripted.Say("Growing").HeldBy(scripted.NewGate()))
	m.Model.Script("tend the lawn", startTasks("plain", "watch the grass"), scripted.Covey(tools.TaskAwait, nil))
	expect(t, m.Covey("run", "--detach", "--agent", "lead", "tend the lawn"), 0)
	m.WaitForModel(held("watch the grass"))
	expect(t, m.Covey("cancel", m.Model.Ledger().For("tend the lawn")[0].Session), 0)
	expectWorkers(t, awaitTree(t, m, "tend the lawn", hasEnded), 1, model.StatusCancelled, "")
}

func TestCodexDelegatesThroughMCP(t *testing.T) {
	t.Parallel()
	m := newDelegatingMachine(t, rig.Codex, rig.Claude)
	m.Model.Script("count apples", scripted.Say("Three apples."))
	m.Model.Script("survey the orchard", startTasks("plain", "count apples"), scripted.Covey(tools.TaskAwait, nil), scripted.Say("Surveyed."))
	expect(t, m.Run("codex", "exec", "-c", `mcp_servers.covey.default_tools_approval_mode="approve"`, "survey the orchard"), 0, "Surveyed.")
	contains(t, toolResults(t, m, "survey the orchard", 2)[1], "Three apples.")

	root := awaitTree(t, m, "survey the orchard", func(run model.RunDetail) bool { return hasEnded(run) && run.Result == "Surveyed." })
	expectWorkers(t, root, 1, model.StatusCompleted, "")
	expectTotals(t, root.TreeUsage, m.Model.Ledger())
	if root.Harness != "codex" || root.Children[0].Cwd != m.Project {
		t.Errorf("the parent is on %s, and its worker in %s", root.Harness, root.Children[0].Cwd)
	}
}

func TestATaskRunsOnAnotherHarnessInAWorktree(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.Claude, rig.Codex)
	firstCommit(t, m)
	m.WriteFile(m.SettingsFile(), `{"permissions": "edits"}`)
	m.Model.Script("hand it over",
		scripted.Covey("task_start", arguments{"agent": "coder@codex", "model": "gpt-6-luna", "worktree": true, "task": "add a note"}),
		scripted.Covey("task_await", nil), scripted.Say("Handed over."))
	m.Model.Script("add a note", scripted.Write("note.txt", "text\n"), scripted.Say("Added."))
	expect(t, m.Covey("run", "--agent", "lead", "--harness", "claude", "hand it over"), 0, "Handed over.")

	worktrees := query[[]model.RunWorktree](t, m, "worktrees")
	if len(worktrees) != 1 || contentOf(t, filepath.Join(worktrees[0].Path, "note.txt")) != "text\n" {
		t.Fatalf("the worktrees are %+v", worktrees)
	}
	worker := query[model.RunDetail](t, m, "show", worktrees[0].RunID)
	if served := m.Model.Ledger().For("add a note")[0].Model; worker.Harness != "codex" || served != "gpt-6-luna" {
		t.Errorf("the worker ran on %s, with %s", worker.Harness, served)
	}
}
