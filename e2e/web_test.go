package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/run/tools"
)

const webSettings = `{
  "prices_url": %q,
  "agents": {
    // The planner never writes code.
    "planner": { "harness": "claude", "model": "sonnet", "description": "Splits a goal into tasks, and weighs what comes back.", "prompt": "Plan first." },
    "researcher": { "harness": "claude", "model": "haiku", "description": "Answers from primary sources.", "tools": { "edit": false } },
    "checker": { "harness": "codex", "permissions": "allow", "description": "Checks claims against the code." }
  },
  "workflows": {
    "release": { "steps": [
      { "id": "draft", "agent": "planner", "prompt": "Draft the announcement: {task}", "pause": "always" },
      { "id": "verify", "agent": "checker", "prompt": "Verify the announcement: {carry}" }
    ] }
  }
}
`

// markup would run, or load from another host, if a page took it for more than text.
const markup = `<script>alert("script")</script> <img src="http://images.invalid/tag.png" onerror="alert('tag')"> <b id="injected">bold</b>

![chart](http://images.invalid/markdown.png) [link](javascript:alert('link'))`

// TestWeb runs web/e2e/story.ts in Chromium. Set SCREENSHOTS to a folder to keep a picture of every page.
func TestWeb(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.Claude, rig.Codex)
	browser := m.Browser()
	prices := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"anthropic": {"models": {"claude-opus-5-9": {"cost": {"input": 7, "output": 35}}}}}`)
	}))
	defer prices.Close()
	m.WriteFile(m.SettingsFile(), fmt.Sprintf(webSettings, prices.URL))
	m.WriteFile("payment.go", "package shop\n\nfunc Charge(cents int) error { return nil }\n")
	m.WriteFile("vendor.md", markup)
	m.InstallCovey()

	research, verifying := scripted.NewGate(), scripted.NewGate()
	scriptAudit(m, research)
	scriptRelease(m, verifying)
	scriptOthers(m)
	run := func(name string, args ...string) func() {
		return func() {
			if _, err := m.Output(m.Context(), name, args...); err != nil {
				t.Error(err)
			}
		}
	}
	triggers := serveTriggers(t, map[string]func(){
		"finish-research": research.Release,
		"run-team":        run("covey", "team", "run", "--lead", "planner", "--member", "researcher", "Prepare the release notes"),
		"run-session":     run("claude", "-p", "Tidy the changelog"),
		"run-new-model":   run("claude", "-p", "--model", "claude-opus-5-9", "Try the new model"),
		"run-detached": func() {
			now := time.Now()
			m.Model.ReportQuota(scripted.Subscription{
				FiveHours: 85, FiveHoursReset: now.Add(2 * time.Hour), SevenDays: 17, SevenDaysReset: now.Add(72 * time.Hour),
			})
			run("covey", "run", "--detach", "--agent", "checker", "Count the refunds")()
		},
		"run-workflow":     run("covey", "workflow", "run", "--detach", "release", "Ship the spring release"),
		"finish-verifying": verifying.Release,
		"restart-daemon":   run("covey", "daemon", "restart"),
		"stop-daemon":      run("covey", "daemon", "stop", "--force"),
		"serve-again":      run("covey", "web", "--no-open"),
		"prune":            run("covey", "prune", "--older-than", "1ms"),
	})

	out, err := browser.Run(m.Context(), "story.ts", "TRIGGER_URL="+triggers, "SETTINGS="+m.SettingsFile(), "SCREENSHOTS="+os.Getenv("SCREENSHOTS"))
	if err != nil {
		t.Fatal(err)
	}
	t.Log(out)
	drafting := m.Model.Ledger().For("Draft the announcement")
	contains(t, strings.Join(drafting[len(drafting)-1].Texts(scripted.ToolResult), "\n"), `"2.0"`, "approved")
}

// scriptAudit has the planner start four workers: two wait at a gate, one asks, and one fails.
func scriptAudit(m *rigtest.Machine, research *scripted.Gate) {
	m.Model.Script("Audit the checkout flow",
		startTasks("reviewer", "Review it"),
		startTasks("researcher", "Map the payment code", "Read the vendor notes"),
		startTasks("coder", "Upgrade the payment SDK", "Record the findings"),
		scripted.Covey(tools.TaskAwait, nil),
		scripted.Say("The checkout is sound, but the SDK upgrade failed."))
	m.Model.Script("Map the payment code",
		scripted.Read(filepath.Join(m.Project, "payment.go")), scripted.Say("Charge is the only way in.").HeldBy(research))
	m.Model.Script("Read the vendor notes",
		scripted.Read(filepath.Join(m.Project, "vendor.md")), scripted.Say(markup).HeldBy(research))
	m.Model.Script("Upgrade the payment SDK", scripted.Fail(http.StatusBadRequest, "the request was refused"))
	m.Model.Script("Record the findings", scripted.Shell("touch findings.md"), scripted.Say("Recorded."))
}

// scriptRelease scripts a workflow: Claude Code asks a question and offers a plan, then Codex waits at a gate.
func scriptRelease(m *rigtest.Machine, verifying *scripted.Gate) {
	writePlan, presentPlan := scripted.Plan("1. List the **breaking** changes.\n2. Thank the testers.")
	m.Model.Script("Draft the announcement",
		scripted.Question("Which version?", "1.4", "2.0"),
		scripted.Tool("EnterPlanMode", arguments{}),
		writePlan, presentPlan,
		scripted.Say("Version **2.0** is out.\n\n+ Faster\n- Smaller"))
	m.Model.Script("Verify the announcement", scripted.Read("payment.go"), scripted.Say("Every claim holds.").HeldBy(verifying))
	m.Model.Script("Check the links too", scripted.Say("Following them.").HeldBy(scripted.NewGate()))
}

// scriptOthers scripts a team, and a session that covey only watches.
func scriptOthers(m *rigtest.Machine) {
	m.Model.Script("Try the new model", scripted.Say("It works."))
	m.Model.Script("Count the refunds", scripted.Say("There are <b>nine</b>.\n\nShall I list them?").Using(largeCall))
	m.Model.Script("Yes, list them", scripted.Say("Here they are."))
	m.Model.Script("Prepare the release notes",
		scripted.Covey("team_add", arguments{"subject": "List the merged changes", "owner": "researcher"}), scripted.Say("Planned."))
	m.Model.Script("yours: List the merged changes",
		scripted.Covey("team_send", arguments{"to": "lead", "content": "Two changes break the API"}), completeTask("Nine changes."))
	m.Model.Script("Two changes break the API", scripted.Say("Noted."))
	m.Model.Script("The board is done", scripted.Say("The notes are ready."))
	m.Model.Script("Tidy the changelog", scripted.Subagent("Find stale entries", "Look for stale entries"), scripted.Say("Tidied."))
	m.Model.Script("Look for stale entries", scripted.Say("None are stale."))
}

// serveTriggers lets the browser's script call for things to happen, and returns the server's address.
func serveTriggers(t *testing.T, triggers map[string]func()) string {
	mux := http.NewServeMux()
	for name, trigger := range triggers {
		mux.HandleFunc("POST /"+name, func(http.ResponseWriter, *http.Request) { trigger() })
	}
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}
