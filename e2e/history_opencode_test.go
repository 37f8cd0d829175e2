package e2e

import (
	"path/filepath"
	"slices"
	"testing"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/model"
)

func TestHistoryOfOpenCode2(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.OpenCode2)
	m.InstallCovey()
	expect(t, m.Covey("usage"), 0) // the daemon follows from the start
	m.Model.Script("survey the land", scripted.Shell("echo hills"), scripted.Subagent("Map", "map the north"), scripted.Say("Surveyed."))
	expect(t, m.Run("opencode", "run", "--standalone", "--auto", "survey the land"), 0, "Surveyed.")
	expect(t, m.Run("opencode", "run", "--standalone", "--continue", "--fork", "and the sea"), 0)

	expectTotals(t, query[model.UsageReport](t, m, "usage").Total, m.Model.Ledger())
	runs := query[[]model.Run](t, m, "ps", "--all", "--title", "Map")
	child := runs[len(runs)-1]
	parent := query[showReport](t, m, "show", child.ParentID)
	isCause := func(step model.Step) bool { return step.ID == child.ParentStepID && step.Label == "Subagent Map" }
	if parent.Title != scripted.Title || parent.Result != "Surveyed." || parent.Status != model.StatusCompleted || !slices.ContainsFunc(parent.Steps, isCause) {
		t.Errorf("the subagent is %+v, of %+v", child, parent)
	}
	expect(t, m.Covey("show", "--full", parent.ID), 0, "echo hills", "map the north")
	expect(t, m.Covey("doctor"), 0)
}

func TestHistoryThroughAnUpgradeOfOpenCode(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.OpenCode)
	replace := func(h rig.Harness) {
		t.Helper()
		if err := m.Replace(h); err != nil {
			t.Fatal(err)
		}
	}
	expectServed := func() {
		t.Helper()
		expectTotals(t, query[model.UsageReport](t, m, "usage").Total, m.Model.Ledger())
	}
	m.InstallFirstRelease()
	m.Model.Script("survey the land", scripted.Subagent("Map", "map the north"), scripted.Say("Surveyed."))
	expect(t, m.Run("opencode", "run", "--title", "Survey", "survey the land"), 0, "Surveyed.")
	expectServed()
	survey := query[[]model.Run](t, m, "ps", "--all", "--title", "Survey")[0]
	before := query[showReport](t, m, "show", survey.ID).Steps

	replace(rig.OpenCode2)
	expect(t, m.Run("opencode", "run", "--standalone", "something new"), 0)
	expect(t, m.Run("opencode", "run", "--standalone", "--session", survey.SessionID, "go on"), 0)
	expect(t, m.Covey("usage"), 0) // the first release reads the file to its end, and sees none of that
	upgrade(t, m)
	expectServed()
	const stepsOfATurn = 3 // its prompt, call and reply
	if after := query[showReport](t, m, "show", survey.ID).Steps; len(after) != len(before)+stepsOfATurn {
		t.Errorf("the steps were %+v, and are %+v", before, after)
	}

	expect(t, m.Run("opencode", "run", "--standalone", "--session", survey.SessionID, "--fork", "another way"), 0)
	expectServed()
	replace(rig.OpenCode)
	expect(t, m.Run("opencode", "run", "--session", survey.SessionID, "as before"), 0)
	expectServed()
	expect(t, m.Covey("doctor"), 0)

	expect(t, m.Covey("daemon", "stop"), 0)
	m.Env = m.Env.With("COVEY_HOME", filepath.Join(m.Home, "new"))
	expectServed()
}
