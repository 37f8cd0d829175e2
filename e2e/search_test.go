package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/api/client"
	"covey/internal/model"
)

// preamble is longer than the preview that the store keeps of a step.
var preamble = strings.Repeat("Here is what I saw. ", 8)

func TestSearchFindsASubagentsReply(t *testing.T) {
	t.Parallel()
	for _, h := range rig.Versions {
		t.Run(string(h), func(t *testing.T) {
			t.Parallel()
			m := rigtest.New(t, h)
			m.InstallCovey()
			turns := []scripted.Turn{scripted.Shell("echo " + preamble + "tide/tables.csv $((6*7))nd"), scripted.Subagent("Scout", "look ahead")}
			if h == rig.Codex {
				turns = append(turns, waitForCodexSubagents())
			}
			m.Model.Script("send a scout", append(turns, scripted.Say("The scout is back."))...)
			m.Model.Script("look ahead", scripted.Say(preamble+"The fault is in parseQuokkaPrice, 价格解析."))
			expect(t, m.Run(h.Name(), h.Headless("send a scout")...), 0)

			hits := query[[]model.SearchHit](t, m, "search", "--wait", "parse_quokka_price", "--harness", h.Name(), "--project", ".", "--since", "1h")
			if len(hits) != 1 {
				t.Fatalf("want the subagent's reply alone, got %+v", hits)
			}
			hit := hits[0]
			scout := query[showReport](t, m, "show", hit.RunID, "--step", hit.StepID)
			isReply := func(step model.Step) bool {
				return step.ID == hit.StepID && step.Kind == model.StepMessage && strings.Contains(step.Text.Input, "parseQuokkaPrice")
			}
			if scout.ParentID == "" || scout.ParentID != hit.ParentID || hit.Harness != h.Name() || !slices.ContainsFunc(scout.Steps, isReply) {
				t.Errorf("the hit %+v opens %+v", hit, scout)
			}
			expect(t, m.Covey("search", "解析"), 0, "reply: ", "价格«解析»", "covey show "+model.ShortID(hit.RunID)+" --step ", "covey open --resume")

			commands := query[[]model.SearchHit](t, m, "search", "tide/tab")
			if len(commands) != 1 || commands[0].RunID != hit.ParentID || commands[0].Kind != model.StepTool {
				t.Fatalf("want the session's command, got %+v", commands)
			}
			// Only the end of its output holds this.
			steps, err := client.New(m.State(), nil).FindSteps(m.Context(), hit.ParentID, "42ND")
			if err != nil || !slices.Equal(steps, []string{commands[0].StepID}) {
				t.Errorf("the steps with the output are %q (%v), want %s", steps, err, commands[0].StepID)
			}
		})
	}
}

func TestSearchFromAWorkersReplyToItsPruning(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.Claude)
	m.InstallCovey()
	m.Model.Script("name the bird", scripted.Say(preamble+"It is a \x1b[2J kookaburra."))
	expect(t, m.Covey("run", "name the bird"), 0)
	hits := query[[]model.SearchHit](t, m, "search", "--wait", "kookaburra")
	if len(hits) != 1 || !query[model.RunDetail](t, m, "show", hits[0].RunID).IsWorker() {
		t.Fatalf("want the worker's reply, got %+v", hits)
	}

	if err := os.RemoveAll(m.ClaudeProjects()); err != nil {
		t.Fatal(err)
	}
	expect(t, m.Covey("search", "--rebuild"), 0, "rebuilt")
	expect(t, m.Covey("search", "--", "-kookaburra*"), 0, "␛[2J «kookaburra»")
	expect(t, m.Covey("show", hits[0].RunID, "--step", hits[0].StepID), 0, "saw. It is a ␛[2J kookaburra.")
	expect(t, m.Covey("show", hits[0].RunID, "--step", "nowhere"), 2, `has no step "nowhere"`)
	expect(t, m.Covey("search", "--kookaburra"), 2, `put "--" before`)
	expect(t, m.Covey("search", "?!"), 0, "no letter or digit")

	expect(t, m.Covey("prune", "--older-than", "1ms"), 0, "Removed 1 tree")
	expect(t, m.Covey("search", "kookaburra"), 0, "Found nothing")
	expect(t, m.Run("grep", "-r", "ookaburra", string(m.State())), 1)
}
