package e2e

import (
	"maps"
	"slices"
	"testing"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/model"
)

// When OpenCode 2's service starts, it takes up every root session that looks unfinished.
func TestOpenCodesServiceRevivesNoWorker(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.OpenCode2)
	const killed, cancelled, running, plain = "die with the daemon", "be cancelled", "keep running", "be no worker"
	gate, workers := scripted.NewGate(), map[string]model.Run{}
	start := func(task string) {
		m.Model.Script(task, scripted.Shell("true"), scripted.Say("So far.").HeldBy(gate))
		workers[task] = query[model.Batch](t, m, "run", "--detach", "--permissions", "allow", task).Workers[0]
		m.WaitForModel(held(task))
	}
	start(killed)
	killDaemon(t, m)
	m.WaitForModel(noneHeld)
	start(running)
	start(cancelled)
	expect(t, m.Covey("cancel", workers[cancelled].ID), 0)

	// A session that is no worker shows when the service has looked for unfinished ones.
	m.Model.Script(plain, scripted.Say("Revived.").HeldBy(scripted.NewGate()))
	m.Start("opencode", "run", "--standalone", "--title", "Plain", plain)
	m.WaitForModel(held(plain))
	expect(t, m.Run("opencode", "service", "start"), 0)
	ledger := m.WaitForModel(func(l scripted.Ledger) bool { return len(l.For(plain)) == 2 })

	active := decode[struct{ Data map[string]any }](t, m.Run("opencode", "api", "GET", "/api/session/active"), 0).Data
	if got, want := slices.Collect(maps.Keys(active)), ledger.For(plain).Sessions(); !slices.Equal(got, want) {
		t.Errorf("the service runs the sessions %q, want only %q", got, want)
	}
	gate.Release()
	expect(t, m.Covey("wait", workers[running].ID), 0, "So far.")
	m.Model.Script("pick it up", scripted.Say("Picked up."))
	expect(t, m.Covey("send", "--wait", workers[killed].ID, "pick it up"), 0, "Picked up.")
	for task := range workers {
		if calls := len(m.Model.Ledger().For(task)); calls != 2 {
			t.Errorf("the worker that was to %s made %d model calls, want 2", task, calls)
		}
	}

	expectTotals(t, query[model.UsageReport](t, m, "usage").Total, m.Model.Ledger())
	for _, run := range query[[]model.Run](t, m, "ps", "--all") {
		if run.Role == model.RoleSession && run.SessionID != ledger.For(plain)[0].Session {
			t.Errorf("a worker's session shows as a watched run: %+v", run)
		}
	}
}

func TestAWorkerOfOpenCode1TakesNoFollowUpOnOpenCode2(t *testing.T) {
	t.Parallel()
	m := rigtest.NewUntuned(t, rig.OpenCode) // so that a worker of each version meets the whole catalog
	m.Model.Script("take a note", scripted.Say("Noted."))
	worker := query[model.Batch](t, m, "run", "take a note").Workers[0]
	if err := m.UpgradeOpenCode(); err != nil {
		t.Fatal(err)
	}

	expect(t, m.Covey("send", "--wait", worker.ID, "take a note again"), 1, "began on OpenCode 1.x", "opencode --session "+worker.SessionID)

	expect(t, m.Covey("run", "take a note"), 0, "Noted.")
	expectTotals(t, query[model.UsageReport](t, m, "usage").Total, m.Model.Ledger())
}
