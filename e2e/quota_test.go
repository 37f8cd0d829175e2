package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/model"
)

func TestABatchWaitsOutAQuota(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.Claude)
	m.Env = rig.Subscription(m.Env)
	args := []string{"run", "--json", "--on-quota", "wait", "--max-workers", "2", "--permissions", "allow"}
	var want []string
	for i := range 20 {
		task := fmt.Sprintf("chore-%02d", i)
		m.Model.Script(task, scripted.Shell("echo "+task+" >> done.txt"), scripted.Say("finished"))
		args, want = append(args, task), append(want, task)
	}
	m.Model.Script("A usage limit interrupted you", scripted.Say("finished"))
	m.Model.ExhaustQuota(func(l scripted.Ledger) bool {
		return len(l.Where(func(r scripted.Request) bool { return r.Turn == 1 && r.Completed })) >= 5
	}, 4*time.Second)

	batch := decode[model.Batch](t, m.Covey(args...), 0)

	done := strings.Fields(contentOf(t, filepath.Join(m.Project, "done.txt")))
	if slices.Sort(done); !slices.Equal(done, want) {
		t.Errorf("the tasks that were done are %q", done)
	}
	ledger := m.Model.Ledger()
	refused := ledger.Where(func(r scripted.Request) bool { return r.Status == http.StatusTooManyRequests && !r.Side })
	if len(refused) < 1 || len(refused) > 2 {
		t.Errorf("%d calls were refused, want at most one of each worker that was at work", len(refused))
	}
	expectTotals(t, batch.TreeUsage, ledger)
}

func TestASessionThatWaitsForItsQuotaNeedsNobody(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.Claude)
	m.Env = rig.Subscription(m.Env)
	m.WriteFile(m.SettingsFile(), `{"notifications": {"command": "cat >> ~/notified"}}`)
	m.WriteFile(filepath.Join(m.Home, "notified"), "")
	notified := m.Start("tail", "-f", filepath.Join(m.Home, "notified"))
	expect(t, m.Covey("ps"), 0)
	expect(t, m.Covey("setup", "--yes", "claude"), 0)
	m.Model.Script("hit the wall", scripted.Exhausted(time.Now().Add(2*time.Hour)))
	s := startTUI(t, m, rig.Claude)

	s.say("hit the wall")
	s.awaitStatus(model.StatusRunning, model.ReasonQuotaUntil)

	s.pane.WaitFor("esc to cancel")
	s.pane.Press("Escape")
	s.awaitStatus(model.StatusBlocked, "cancelled")
	if all := notified.WaitFor("cancelled"); strings.Contains(all, model.ReasonQuotaUntil) {
		t.Errorf("a person was told of the wait:\n%s", all)
	}
}
