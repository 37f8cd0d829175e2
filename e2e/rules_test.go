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

const rulesSettings = `{"rules": [
	{"tool": "shell", "match": "go test *", "decision": "allow", "watched": true},
	{"tool": "shell", "match": "mkdir *", "decision": "allow"},
	{"tool": "shell", "match": "git push *", "decision": "deny", "message": "Open a pull request.", "watched": true},
	{"tool": "edit", "match": "**/*.lock", "decision": "deny", "message": "Use the package manager."}
]}`

// withRules gives a machine rulesSettings, an untrusted project that would allow rm, and a go that notes its arguments in the file ran.
func withRules(t *testing.T, m *rigtest.Machine) {
	m.WriteFile(m.SettingsFile(), rulesSettings)
	m.WriteFile(".covey/covey.json", `{"rules": [{"tool": "shell", "match": "rm *", "decision": "allow"}]}`)
	bin := filepath.Join(m.Home, "tools")
	if err := m.WriteProgram(filepath.Join(bin, "go"), `echo "$*" >> `+filepath.Join(m.Project, "ran")); err != nil {
		t.Fatal(err)
	}
	m.Env = m.Env.With("PATH", bin+":"+m.Env.Get("PATH"))
	m.WriteFile(filepath.Join(m.Home, ".bash_profile"), `PATH="`+bin+`:$PATH"`) // for a harness whose shell logs in
}

// askingShell returns the way to run a command that its harness asks about.
func askingShell(h rig.Harness) func(string) scripted.Turn {
	if h == rig.Codex {
		return scripted.Escalate
	}
	return scripted.Shell
}

func askAbout(t *testing.T, m *rigtest.Machine, subject string) model.Ask {
	t.Helper()
	return eventually(t, m, func(asks []model.Ask) bool {
		return len(asks) == 1 && asks[0].Ruling != nil && strings.Contains(asks[0].Summary+asks[0].Detail, subject)
	}, "asks")[0]
}

func awaitAudit(t *testing.T, m *rigtest.Machine, details ...string) {
	t.Helper()
	for _, detail := range details {
		eventually(t, m, func(log []model.AuditEntry) bool {
			return slices.ContainsFunc(log, func(e model.AuditEntry) bool { return strings.Contains(e.Detail, detail) })
		}, "audit")
	}
}

// wantTold checks that the model has read some texts in a script's conversation.
func wantTold(t *testing.T, m *rigtest.Machine, phrase string, texts ...string) {
	t.Helper()
	ledger := m.Model.Ledger().For(phrase)
	var heard strings.Builder
	for _, message := range ledger[len(ledger)-1].Messages {
		heard.WriteString(message.Text)
	}
	contains(t, heard.String(), texts...)
}

func wantFiles(t *testing.T, m *rigtest.Machine, want map[string]bool) {
	t.Helper()
	for name, exists := range want {
		if _, err := os.Lstat(filepath.Join(m.Project, name)); (err == nil) != exists {
			t.Errorf("%s exists: %t, want %t", name, err == nil, exists)
		}
	}
}

func TestRulesAnswerWorkers(t *testing.T) {
	rigtest.EachInParallel(t, rig.Versions, func(t *testing.T, m *rigtest.Machine, h rig.Harness) {
		withRules(t, m)
		m.WriteFile("x", "")
		m.WriteFile("sub/keep", "")
		run := askingShell(h)
		write := func(name string) scripted.Turn { return scripted.Write(filepath.Join(m.Project, name), "text\n") }
		sneaky := []string{"go test ./... && rm -rf x", "go test $(rm x)", "go test > ~/.bashrc"}
		m.Model.Script("change it",
			run("go test ./..."), run(sneaky[0]), run(sneaky[1]), run(sneaky[2]), run("git push origin"),
			write("notes.txt"), write("deps.lock"), write(".covey/agent.md"), run("touch one"), run("touch two"),
			run("cd sub && go test ."), run("go test -v"), scripted.Say("Changed."))

		worker := m.Start("covey", "run", "--permissions", "edits", "change it")
		for _, subject := range append(sneaky, ".covey/agent.md") {
			expect(t, m.Covey("answer", askAbout(t, m, subject).ID, "deny", "Not that."), 0)
		}
		ask := askAbout(t, m, "touch one")
		expect(t, m.Covey("asks"), 0, `allow the like for this tree: shell "touch *"`)
		expect(t, m.Covey("answer", ask.ID, "like"), 0)
		expect(t, worker.Wait(), 0, "Changed.", `ignored the rule shell "rm *"`)

		if ran := contentOf(t, filepath.Join(m.Project, "ran")); ran != "test ./...\ntest .\ntest -v\n" {
			t.Errorf("go was run with %q", ran)
		}
		wantFiles(t, m, map[string]bool{"x": true, "notes.txt": true, "one": true, "two": true, "deps.lock": false, ".covey/agent.md": false})
		wantTold(t, m, "change it", "Open a pull request.", "Use the package manager.")
		expect(t, m.Covey("audit"), 0,
			`allowed by rule shell "go test *" of `+m.SettingsFile()+": go test ./...", "allowed by policy edits: ", `by rule shell "touch *" of tree`,
			`denied by a person in the CLI: go test $(rm x) (message: "Not that.")`, `git push origin (message: "Open a pull request.")`)
	})
}

func TestRulesAnswerWatchedSessions(t *testing.T) {
	rigtest.EachInParallel(t, rig.Versions, func(t *testing.T, m *rigtest.Machine, h rig.Harness) {
		withRules(t, m)
		expect(t, m.Covey("ps"), 0)
		expect(t, m.Covey("setup", "--yes", h.Name()), 0)
		run, scouting := askingShell(h), scripted.NewGate()
		m.Model.Script("check it", run("go test ./..."), run("git push origin"), run("mkdir own"), run("touch one"), run("touch two"),
			scripted.Subagent("Scout", "look ahead"), scripted.Say("Checked."))
		m.Model.Script("look ahead", run("go test ./sub"), scripted.Say("Looked.").HeldBy(scouting))
		var pane *rigtest.Pane
		if h == rig.Codex {
			m.TrustCodexHooks()
			pane = m.Terminal(120, 35, "codex", "check it")
		} else {
			s := startTUI(t, m, h)
			s.say("check it")
			pane = s.pane
		}

		// The rule for this one is only for workers. A new dialog ignores keys at first.
		askAbout(t, m, "mkdir own")
		eventually(t, m, func(asks []model.Ask) bool {
			isShown := len(asks) == 1 && strings.Contains(asks[0].Summary, "mkdir own") && len(asks[0].Actions) > 0
			if isShown {
				pane.Press("Enter")
			}
			return len(asks) == 1 && strings.Contains(asks[0].Summary, "touch one")
		}, "asks")
		expect(t, m.Covey("answer", askAbout(t, m, "touch one").ID, "like"), 0)
		m.WaitForModel(held("look ahead"))

		if ran := contentOf(t, filepath.Join(m.Project, "ran")); ran != "test ./...\ntest ./sub\n" {
			t.Errorf("go was run with %q", ran)
		}
		wantFiles(t, m, map[string]bool{"own": true, "one": true, "two": true})
		wantTold(t, m, "check it", "Open a pull request.")
		awaitAudit(t, m, `denied by rule shell "git push *"`, "answered in the harness's own dialog: mkdir own", `by rule shell "touch *" of tree`, ": go test ./sub")
		expect(t, m.Covey("rules"), 0, "touch *", "tree ")
		scouting.Release()
	})
}

func TestRulesAnswerAHeadlessSession(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.Claude)
	withRules(t, m)
	expect(t, m.Covey("ps"), 0)
	expect(t, m.Covey("setup", "--yes", "claude"), 0)
	m.Model.Script("check it", scripted.Shell("go test ./..."), scripted.Shell("git push origin"), scripted.Shell("touch one"), scripted.Say("Checked."))
	expect(t, m.Run("claude", "-p", "--permission-mode", "manual", "check it"), 0, "Checked.")
	wantFiles(t, m, map[string]bool{"ran": true, "one": false})
	wantTold(t, m, "check it", "Open a pull request.")
	awaitAudit(t, m, "through its hook: go test ./...")
}

func TestTheDashboardShowsRulesAndAllowsTheLike(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.Claude)
	withRules(t, m)
	m.Model.Script("make both", scripted.Shell("touch one"), scripted.Shell("touch two"), scripted.Shell("touch x > y"))
	expect(t, m.Covey("run", "--detach", "make both"), 0)
	askAbout(t, m, "touch one")
	pane := m.Terminal(120, 24, "covey")
	pane.WaitFor("NEEDS YOU")
	pane.Press("j")
	pane.WaitFor("a allow the like for this tree")
	pane.Press("a")
	askAbout(t, m, "touch x > y")
	pane.WaitFor("No rule decides this")
	pane.Press("R")
	contains(t, pane.WaitFor("DECISION"), "git push *", "ignored: not trusted", "touch *")
	expect(t, m.Covey("audit"), 0, "by a person in the dashboard: touch one")
}

// TestWebEditsRules runs web/e2e/rules.ts in Chromium.
func TestWebEditsRules(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.Claude)
	browser := m.Browser()
	withRules(t, m)
	for _, name := range []string{"one", "two"} {
		m.Model.Script("make "+name, scripted.Shell("touch "+name), scripted.Shell("rm old-"+name), scripted.Say("Made."))
	}
	batch := m.Start("covey", "run", "make one", "make two")
	if _, err := browser.Run(m.Context(), "rules.ts", "SETTINGS="+m.SettingsFile(), "SCREENSHOTS="+os.Getenv("SCREENSHOTS")); err != nil {
		t.Fatal(err)
	}
	expect(t, batch.Wait(), 0)
	wantFiles(t, m, map[string]bool{"one": true, "two": true})
	wantTold(t, m, "make two", "<b>Keep</b> it.")
	expect(t, m.Covey("audit"), 0, "by a person in the web UI: touch", `added the rule {"tool":"shell","match":"rm old*"`)
	expect(t, m.Covey("rules", "test", "shell", "sudo rm old"), 0, "denied", "rm old*")
	expect(t, m.Covey("rules", "test", "bash", "ls"), 2, "Use shell, edit, read or other")
}
