package e2e

import (
	"os"
	"testing"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/model"
)

func TestWebStartsWork(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.Claude)
	m.InstallCovey()
	browser := m.Browser()
	m.WriteFile(m.SettingsFile(), `{"permissions": "allow", "workflows": {"survey": {"steps": [{"id": "look", "prompt": "{task}"}]}}}`)
	for task, file := range map[string]string{"Make one": "one", "Make two": "two", "Make three": "three", "Make a survey": "survey"} {
		m.Model.Script(task, scripted.Shell("touch "+file), scripted.Shell("true"), scripted.Say("Made.")) // the second call is over the limit
	}
	m.Model.Script("Go on", scripted.Say("All is made."))
	m.Model.Script("Wait for the gate", scripted.Shell("until [ -f gate ]; do sleep 0.1; done"), scripted.Say("It is open."))
	m.Model.Script("yours: Open it", scripted.Shell("touch gate"), completeTask("Opened."))
	m.Model.Script("The board is done", scripted.Say("Through."))

	if _, err := browser.Run(m.Context(), "starting.ts", "SCREENSHOTS="+os.Getenv("SCREENSHOTS")); err != nil {
		t.Fatal(err)
	}

	checked := 0
	for _, run := range query[[]model.Run](t, m, "ps", "--all") {
		if run.Check != nil && run.Check.Status == model.CheckPassed && run.Limits.MaxTokens == 2000 {
			checked++
		}
	}
	if checked != 2 {
		t.Errorf("%d workers have passed their check under the raised limit, want the batch's 2", checked)
	}
	expectBoard(t, query[[]model.Team](t, m, "teams", "--all")[0], model.StatusCompleted, "alice completed")
}
