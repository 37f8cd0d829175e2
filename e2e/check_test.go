package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/model"
)

// checkedProject gives the project a check, which wants the greeting in French.
func checkedProject(t *testing.T, m *rigtest.Machine) {
	m.WriteFile("Makefile", "test:\n\t@touch coverage.out; grep -qx bonjour src/greeting.txt || { echo \"not French: $$(cat src/greeting.txt)\"; exit 1; }\n")
	m.WriteFile(".covey/covey.json", `{"worktree": {"check": "make test"}}`)
	firstCommit(t, m)
}

func TestAWrongChangeIsCheckedMendedAndLanded(t *testing.T) {
	rigtest.EachInParallel(t, rig.Harnesses, func(t *testing.T, m *rigtest.Machine, _ rig.Harness) {
		checkedProject(t, m)
		expect(t, m.Covey("trust"), 0, "worktree.check")
		m.Model.Script("Greet in French", scripted.Shell("echo hallo > greeting.txt"), scripted.Say("Greeted."))
		m.Model.Script("not French: hallo", scripted.Shell("echo bonjour > greeting.txt"), scripted.Say("Now in French."))

		batch := decode[model.Batch](t, m.Run("sh", "-c", `cd src && covey run --json --worktree --permissions allow "Greet in French"`), 0)
		worker := batch.Workers[0]
		if check := worker.Check; check.Status != model.CheckPassed || check.Attempts != 2 || worker.Result != "Now in French." || worker.Worktree.Files != 1 {
			t.Errorf("got %+v, with %+v and %+v", worker, check, worker.Worktree)
		}
		contains(t, strings.Join(m.Model.Ledger().For("not French: hallo")[0].Texts(scripted.User), ""), "Greet in French")
		expectTotals(t, batch.TreeUsage, m.Model.Ledger())
		expect(t, m.Covey("show", worker.ID), 0, "passed (run 2) · make test", "✗ check: make test", "▸ check: make test")

		landed := query[model.LandReport](t, m, "land", batch.ID)
		want := landed.Commit + " Test Greet in French\n\nsrc/greeting.txt\nbonjour"
		if got := shell(t, m, "git log -1 --format='%H %an %s' --name-only; git status --porcelain; cat src/greeting.txt"); got != want {
			t.Errorf("after %+v the checkout has:\n%s", landed, got)
		}
	})
}

func TestBestOfTwoHarnesses(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.Claude, rig.Codex)
	checkedProject(t, m)
	m.WriteFile(m.SettingsFile(), `{"permissions": "allow", "worktree": {"check": "make test", "check_retries": 0}}`)
	m.Model.Script("Greet in French", scripted.Shell(`if [ -n "$CLAUDECODE" ]; then echo hallo; else echo bonjour; fi > src/greeting.txt`), scripted.Say("Greeted."))

	batch := query[model.Batch](t, m, "run", "--best-of", "2", "--harness", "claude,codex", "Greet in French")
	expectRun(t, batch.Run, model.StatusCompleted, "1 of 2 failed")
	expectRun(t, batch.Workers[0], model.StatusFailed, "its check fails (exit status 2): make test")
	expectTotals(t, batch.TreeUsage, m.Model.Ledger())
	table := strings.Join(strings.Fields(m.Covey("wait", batch.ID).Stdout), " ")
	contains(t, table, "STATUS CHECK CHANGE COST TIME", "✗ failed failed 1 file +1 −1 $", "✓ completed passed 1 file +1 −1 ~$")

	expect(t, m.Covey("land", batch.ID), 2, "--pick")
	expect(t, m.Covey("land", batch.ID, "--pick", "2"), 0)
	contains(t, contentOf(t, filepath.Join(m.Project, "src/greeting.txt")), "bonjour")
}
