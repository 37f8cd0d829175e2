package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/model"
)

// copyHistory gives a machine the transcripts of subagents, a fork, teams and Codex, in folders of some name.
func copyHistory(t *testing.T, m *rigtest.Machine, name string) {
	t.Helper()
	for _, fixture := range []string{"subagents", "fork", "team-tmux", "team-inprocess"} {
		copyFixture(t, "claude/testdata/"+fixture, filepath.Join(m.ClaudeProjects(), name+fixture))
	}
	copyFixture(t, "codex/testdata/sessions", filepath.Join(m.Home, ".codex/sessions", name))
}

func TestPrune(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.Claude)
	m.Model.Script("confidential", scripted.Say("A confidential reply."))
	m.Model.Script("go on", scripted.Say("Going on."))
	copyHistory(t, m, "first")
	worker := query[model.Batch](t, m, "run", "a confidential task").Workers[0]
	before := query[model.UsageReport](t, m, "usage").Total

	expect(t, m.Covey("prune"), 2, "--older-than 90d")
	expect(t, m.Covey("prune", "--older-than", "2999-01-01"), 2, "in the future")
	expect(t, m.Covey("prune", "--older-than", "0s", "--dry-run"), 0, "Would remove")
	refusal := m.CoveyInTerminal(120, 10, "prune", "--older-than", "0s")
	refusal.WaitFor("for good? [y/N]")
	refusal.Press("Enter")
	refusal.WaitFor("Nothing was changed")
	if removed := query[model.PruneReport](t, m, "prune", "--older-than", "0s"); removed.Usage != before || before.Calls < 30 {
		t.Errorf("it removed %+v of %+v", removed, before)
	}

	expect(t, m.Covey("daemon", "stop"), 0)
	copyHistory(t, m, "again")
	runs, teams := query[[]model.Run](t, m, "ps", "--all"), query[[]model.Team](t, m, "teams", "--all")
	if total := query[model.UsageReport](t, m, "usage").Total; len(runs)+len(teams) > 0 || total != (model.Usage{}) {
		t.Errorf("these are back: %+v, %+v, %+v", runs, teams, total)
	}
	expect(t, m.Covey("daemon", "stop"), 0)
	data, err := os.ReadFile(m.State().Store())
	for _, text := range []string{"confidential", "Level 3", "Survey the", `"alice"`} {
		if err != nil || strings.Contains(string(data), text) {
			t.Errorf("the store still holds %q (%v)", text, err)
		}
	}

	expect(t, m.Run("claude", "-p", "--resume", worker.SessionID, "go on"), 0, "Going on.")
	expectTotals(t, query[model.UsageReport](t, m, "usage").Total, m.Model.Ledger().For("go on"))
}

func TestADamagedStoreIsSetAside(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t)
	m.InstallCovey()
	copyHistory(t, m, "first")
	before := query[model.UsageReport](t, m, "usage").Total
	expect(t, m.Covey("daemon", "stop"), 0)
	if err := os.Truncate(m.State().Store(), 20_000); err != nil {
		t.Fatal(err)
	}

	for range 2 {
		result := m.Covey("usage", "--json")
		contains(t, result.Stderr, "store was damaged", "covey.db.damaged-")
		if after := decode[model.UsageReport](t, result, 0).Total; after != before {
			t.Errorf("the new store counts %+v, and the old one %+v", after, before)
		}
	}
	aside := query[model.DaemonInfo](t, m, "daemon", "status").Damaged[0]
	if info, err := os.Stat(aside); err != nil || info.Size() != 20_000 {
		t.Errorf("set aside: %v, %v", info, err)
	}
	expect(t, m.Run("rm", aside), 0)
	if result := m.Covey("ps"); strings.Contains(result.Stderr, "damaged") {
		t.Error(result)
	}
}
