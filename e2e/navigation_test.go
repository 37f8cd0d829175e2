package e2e

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"covey/e2e/history"
	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/model"
)

func TestWebKeepsOutcomesAndPlaces(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.Codex)
	if _, err := history.GenerateTiny(m.ClaudeProjects(), 130, 1); err != nil {
		t.Fatal(err)
	}
	browser := m.Browser()
	m.Model.Script("ship the export", scripted.Covey("team_add", arguments{"subject": "design the format", "owner": "alice"}), scripted.Say("Planned."))
	m.Model.Script("yours: design the format", completeTask("Use commas."))
	m.Model.Script("The board is done", scripted.Say("Shipped."))
	m.Model.Script("be refused", scripted.Fail(http.StatusBadRequest, "That tool is unknown"))
	m.Model.Script("take your time", scripted.Say("Done.").HeldBy(scripted.NewGate()))

	expect(t, m.Covey("team", "run", "--detach", "--member", "alice=coder", "--permissions", "allow", "ship the export"), 0)
	refused := decode[model.Batch](t, m.Covey("run", "--json", "be refused"), 1).Workers[0]
	if shown := m.Covey("show", "--full", refused.ID).Stdout; !strings.Contains(shown, "That tool is unknown") || strings.Contains(shown, "{") {
		t.Errorf("an error's body is shown as:\n%s", shown)
	}
	slow := decode[model.Batch](t, m.Covey("run", "--json", "--detach", "take your time"), 0).Workers[0]
	m.WaitForModel(func(l scripted.Ledger) bool { return len(l.For("take your time")) > 0 })
	expect(t, m.Covey("send", slow.ID, "and the tests"), 0)
	expect(t, m.Covey("show", slow.ID), 0, "queued: and the tests")

	if _, err := browser.Run(m.Context(), "navigation.ts", "SLOW="+slow.ID, "SCREENSHOTS="+os.Getenv("SCREENSHOTS")); err != nil {
		t.Fatal(err)
	}
	team := decode[[]model.Team](t, m.Covey("teams", "--all", "--json"), 0)[0]
	lead := decode[model.Run](t, m.Covey("show", "--json", team.Lead), 0)
	expect(t, m.Covey("show", lead.ParentID), 0, "Board", "design the format")
	expect(t, m.Covey("audit", lead.ParentID), 0, "alice: design the format")
	expect(t, m.Covey("cancel", slow.ID), 0)
}
