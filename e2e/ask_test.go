package e2e

import (
	"os"
	"testing"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/model"
)

// askSeveral has Claude Code ask questions that each take several answers.
func askSeveral(texts ...string) scripted.Turn {
	var options, questions []arguments
	for _, label := range []string{"Lint", "Build, fast", "Test"} {
		options = append(options, arguments{"label": label, "description": "Runs it"})
	}
	for _, text := range texts {
		questions = append(questions, arguments{"question": text, "header": text[:5], "multiSelect": true, "options": options})
	}
	return scripted.Tool("AskUserQuestion", arguments{"questions": questions})
}

func TestClaudePaneTakesSeveralAnswers(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.Claude)
	expect(t, m.Covey("ps"), 0)
	m.Model.Script("check it", askSeveral("Which checks?"), askSeveral("First checks?", "Later checks?"), scripted.Say("Checked."))
	s := startTUI(t, m, rig.Claude)
	s.say("check it")
	expect(t, m.Covey("answer", s.awaitAsk("Which checks?").ID, "2,3"), 0)
	expect(t, m.Covey("answer", s.awaitAsk("First checks?").ID, "Lint, and the docs"), 0)
	expect(t, m.Covey("answer", s.awaitAsk("Later checks?").ID, "1", "3"), 0)
	expect(t, m.Covey("answer", s.awaitAsk("Review your answers").ID, "1"), 0)
	s.pane.WaitFor("Checked.")
	results := toolResults(t, m, "check it", 2)
	contains(t, results[0], `Build, fast`, `, Test"`)
	contains(t, results[1], `"Lint, and the docs"`, `"Lint, Test"`)
}

// TestWebActsSafely runs web/e2e/acting.ts in Chromium.
func TestWebActsSafely(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.Claude)
	browser := m.Browser()
	env := []string{"SCREENSHOTS=" + os.Getenv("SCREENSHOTS")}
	start := func(name, task string, turns ...scripted.Turn) {
		m.Model.Script(task, turns...)
		expect(t, m.Covey("run", "--detach", task), 0)
		asks := eventually(t, m, func(asks []model.Ask) bool { return len(asks) == len(env) }, "asks")
		env = append(env, name+"="+asks[len(asks)-1].ID)
	}
	touch := func(file string) scripted.Turn {
		return scripted.Tool("Bash", arguments{"command": "touch " + file, "dangerouslyDisableSandbox": true})
	}
	start("FIRST", "make one", touch("first"), scripted.Say("Made."))
	start("SECOND", "make two", touch("second"), scripted.Say("Left."))
	start("QUESTION", "choose", askSeveral("Which checks?"), scripted.Say("**Done**: src/__init__.py\nand a*b*c"))
	m.Model.Script("thanks", scripted.Say("Gladly."))

	if _, err := browser.Run(m.Context(), "acting.ts", env...); err != nil {
		t.Fatal(err)
	}
	wantFiles(t, m, map[string]bool{"first": true, "second": false})
	wantTold(t, m, "choose", `"Build, fast", Test, the docs`)
}
