package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/model"
)

const geminiComposer = "Type your message"

// awaitGemini waits until covey has found a pane's composer, and returns the run that stands for the pane.
func awaitGemini(s session) model.Run {
	s.t.Helper()
	s.pane.WaitFor(geminiComposer)
	isInPane := func(run model.Run) bool { return run.Pane.ID == s.pane.ID && run.Status == model.StatusIdle }
	runs := eventually(s.t, s.m, func(runs []model.Run) bool { return slices.ContainsFunc(runs, isInPane) }, "ps")
	return runs[slices.IndexFunc(runs, isInPane)]
}

// turn sends a prompt, once the session is at rest, that the model answers with some replies.
func (s session) turn(prompt string, replies ...scripted.Turn) {
	s.t.Helper()
	s.m.Model.Script(prompt, replies...)
	root := eventually(s.t, s.m, func(runs []model.Run) bool { return len(runs) > 0 && runs[0].Status == model.StatusIdle }, "ps")[0]
	expect(s.t, s.m.Covey("send", root.ID, prompt), 0)
}

// slash gives a command. Gemini CLI would take an Enter right after its text for a new line.
func (s session) slash(name string) {
	s.t.Helper()
	s.pane.Type(name)
	s.pane.WaitFor("> " + name)
	s.pane.Press("End", "Enter")
}

func TestGeminiIsWatchedAndSteeredWithoutSetUp(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.Gemini)
	m.WriteFile(filepath.Join(m.Home, ".gemini", "trustedFolders.json"), "{}")
	s := session{m.Terminal(100, 35, "gemini"), t, m}
	trust := s.awaitAsk("Trust this folder")
	expect(t, m.Covey("answer", trust.ID, "1"), 0)
	s.pane.WaitFor("restarting")
	awaitGemini(s)

	thinking := scripted.NewGate()
	s.turn("make a file", scripted.Shell("touch made").HeldBy(thinking), scripted.Write("notes.txt", "hello\n"))
	root := s.awaitStatus(model.StatusRunning, "")[0]
	thinking.Release()
	command := s.awaitAsk("touch made")
	s.awaitStatus(model.StatusBlocked, "permission: touch made")
	expect(t, m.Covey("answer", command.ID, "allow"), 0)
	m.Model.Script("ask me instead", scripted.Question("Which colour?", "Red", "Blue"), scripted.Question("Which shape?", "Round", "Square", "Oval"), scripted.Say("Noted."))
	expect(t, m.Covey("answer", s.awaitAsk("Edit notes.txt").ID, "deny", "ask me instead"), 0)
	expect(t, m.Covey("answer", s.awaitAsk("Which colour?").ID, "Blue"), 0)
	expect(t, m.Covey("answer", s.awaitAsk("Which shape?").ID, "3 corners"), 0)
	s.pane.WaitFor("Noted.")
	contains(t, lastResults(m.Model.Ledger(), "ask me instead"), "Blue", "3 corners")
	if status := m.Run("git", "status", "--porcelain").Stdout; status != "?? made\n" {
		t.Errorf("an allowed command and a refused edit left:\n%s", status)
	}

	s.turn("fill in a form", scripted.Tool("ask_user", arguments{"questions": []arguments{
		{"question": "Which checks?", "header": "Checks", "type": "choice", "multiSelect": true, "options": []arguments{
			{"label": "Lint", "description": "Quick"}, {"label": "Test", "description": "Slow"}, {"label": "Fuzz", "description": "Endless"},
		}},
		{"question": "Which name?", "header": "Name", "type": "text"},
	}}), scripted.Say("Filled in."))
	for _, page := range [][2]string{{"Which checks?", "Test, by hand"}, {"Which name?", "Plover"}, {"Review your answers", "1"}} {
		expect(t, m.Covey("answer", s.awaitAsk(page[0]).ID, page[1]), 0)
	}
	s.pane.WaitFor("Filled in.")
	contains(t, lastResults(m.Model.Ledger(), "fill in a form"), "Test, by hand", "Plover")

	s.turn("think for ever", scripted.Say("Never.").HeldBy(scripted.NewGate()))
	m.WaitForModel(held("think for ever"))
	expect(t, m.Covey("cancel", root.ID), 0)
	m.WaitForModel(noneHeld)
	s.awaitStatus(model.StatusIdle, "")

	s.slash("/quit")
	s.pane.WaitForExit()
	eventually(t, m, func(runs []model.Run) bool { return len(runs) == 0 }, "ps")
	type opened struct{ Pane model.Pane }
	reopened := s.inTmux(root.Pane, "--json", "open", "--resume", root.ID)
	expect(t, reopened, 0, "Resumed in pane")
	s.pane = m.Pane(decode[opened](t, reopened, 0).Pane.ID)
	s.pane.WaitFor("Filled in.")
	if resumed := awaitGemini(s); resumed.ID != root.ID {
		t.Errorf("the resumed session is run %s, and was %s", resumed.ID, root.ID)
	}
}

// This is not parallel, since a session goes on if a busy machine keeps the daemon from responding.
func TestGeminiIsGuardedAfterSetUp(t *testing.T) {
	m := rigtest.New(t, rig.Gemini)
	settings := filepath.Join(m.Home, ".gemini", "settings.json")
	original := "// Mine.\n" + contentOf(t, settings)
	m.WriteFile(settings, original)
	setUpGuard(t, m, rig.Gemini, `{"max_repeats": 3, "max_subagents": 1, "action": "stop"},
		"rules": [{"decision": "deny", "tool": "shell", "match": "rm *", "message": "Keep it.", "watched": true}]`)
	m.WriteFile(filepath.Join(m.Home, ".gemini", "policies", "echo.toml"),
		"[[rule]]\ntoolName = 'run_shell_command'\ncommandPrefix = 'echo'\ndecision = 'allow'\npriority = 100\n")
	s := session{m.Terminal(100, 35, "gemini"), t, m}
	awaitGemini(s)
	s.awaitStatus(model.StatusIdle, "") // a hook has named its session

	m.WriteFile("sub/kept", "")
	inSub := scripted.Tool("run_shell_command", arguments{"command": "touch made", "dir_path": "sub"})
	s.turn("tidy up", scripted.Shell("rm sub/kept"), inSub, scripted.Write("notes.txt", "hello\n"), scripted.Covey("task_list", arguments{}), scripted.Say("Tidied."))
	for _, call := range [][2]string{{"touch made", "/sub"}, {"Edit notes.txt", "/notes.txt"}, {"covey.task_list", ""}} {
		ask := s.awaitAsk(call[0])
		if ask.Input == nil || !strings.HasSuffix(ask.Input.Elsewhere+strings.Join(ask.Input.Paths, ""), call[1]) {
			t.Errorf("%q has the input %+v", ask.Summary, ask.Input)
		}
		expect(t, m.Covey("answer", ask.ID, "allow"), 0)
	}
	s.pane.WaitFor("Tidied.")
	contains(t, lastResults(m.Model.Ledger(), "tidy up"), "Keep it.")
	contentOf(t, filepath.Join(m.Project, "sub", "kept"))

	s.turn("say the same", slices.Repeat([]scripted.Turn{scripted.Shell("echo same")}, 6)...)
	s.pane.WaitFor("guard stopped")
	root := s.awaitStatus(model.StatusIdle, "stopped by its guard")[0]
	if calls := len(m.Model.Ledger().For("say the same")); calls != 3 {
		t.Errorf("a loop under max_repeats 3 made %d calls", calls)
	}

	// One subagent may start, and its calls reach the limit.
	setGuard(t, m, `{"max_tokens": 2500, "max_subagents": 1}`)
	m.Model.Loop("burn as a subagent", dear("echo burning"))
	s.turn("fan out", spawnAll("burn as a subagent", "burn as a subagent").Using(scripted.Usage{Input: 900, Output: 100}))
	hold := s.awaitAsk("of 2,500 tokens")
	expectAudited(t, m, model.ActionLimit, "refused a subagent")
	expect(t, m.Covey("answer", hold.ID, "stop"), 0)
	s.awaitStatus(model.StatusIdle, "stopped by its guard")
	if calls := len(m.Model.Ledger().For("burn as a subagent")); calls != 2 {
		t.Errorf("the subagents made %d calls", calls)
	}

	subagent := query[[]model.Run](t, m, "ps")[1]
	contains(t, subagent.Title, "burn as a subagent")

	s.slash("/clear")
	eventually(t, m, func(runs []model.Run) bool {
		return len(runs) == 1 && runs[0].ID != root.ID && runs[0].Pane.ID == s.pane.ID
	}, "ps")

	// A worker runs with the same hooks, and is neither guarded nor listed as a session.
	m.Model.Script("work past the guard", dear("echo 1"), dear("echo 2"), dear("echo 3"), dear("echo 4"), scripted.Say("Worked."))
	expect(t, m.Covey("run", "--harness", "gemini", "work past the guard"), 0, "Worked.")
	for _, run := range query[[]model.Run](t, m, "ps", "--all") {
		if run.IsWatched() && strings.Contains(run.Title, "work past") {
			t.Errorf("the worker is also the session %s", run.ID)
		}
	}

	expect(t, m.Covey("setup", "--remove", "--yes", "gemini"), 0)
	if left := contentOf(t, settings); left != original {
		t.Errorf("set-up and its removal left:\n%s", left)
	}
}
