package e2e

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/model"
)

func TestBatchAndTeamAreResumedAfterAKill(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.Claude)
	gate := scripted.NewGate()
	m.Model.Script("task one", scripted.Say("One."))
	m.Model.Script("task two", scripted.Shell("echo ran >> tally"), scripted.Say("Never said.").HeldBy(gate))
	m.Model.Script("task three", scripted.Say("Three."))
	m.Model.Script("You were stopped", scripted.Say("Two."))
	m.Model.Script("ship it", scripted.Covey("team_add", arguments{"subject": "pack it"}), scripted.Say("Planned."))
	m.Model.Script("yours: pack it", scripted.Say("Never said.").HeldBy(gate))
	batch := query[model.Batch](t, m, "run", "--detach", "--permissions", "allow", "--max-workers", "1", "task one", "task two", "task three")
	team := query[model.Team](t, m, "team", "run", "--detach", "--permissions", "allow", "--member", "coder", "ship it")
	m.WaitForModel(held("task two"))
	m.WaitForModel(held("yours: pack it"))
	killDaemon(t, m)
	m.WaitForModel(noneHeld)
	expect(t, m.Covey("wait", batch.ID), 1, `"covey resume `+model.ShortID(batch.ID)+`" goes on`)

	expect(t, m.Covey("resume", batch.ID), 0, "One.", "Two.", "Three.", "3 completed")

	ledger := m.Model.Ledger().Where(func(r scripted.Request) bool { return !r.Side })
	contains(t, strings.Join(ledger.For("You were stopped")[0].Texts(scripted.User), "\n"), "task two", model.ReasonDaemonDied)
	if calls, tally := len(ledger.For("task one")), m.Run("cat", "tally").Stdout; calls != 1 || tally != "ran\n" {
		t.Errorf("the finished task took %d calls, and the tool left %q", calls, tally)
	}

	m.Model.Script("Its goal: ship it", scripted.Say("Noted."))
	m.Model.Script("Repeat nothing that is done.\n\nTask 1 is yours", completeTask("Packed."))
	m.Model.Script("The board is done", scripted.Say("Shipped."))
	expectBoard(t, decode[model.Team](t, m.Covey("resume", "--json", team.ID), 0), model.StatusCompleted, "coder completed")
	expect(t, m.Covey("resume", team.ID), 2, "has completed")
}

func TestAnEarlyInterruptLeavesNothingRunning(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.Claude)
	m.Model.Script("go on for ever", scripted.Say("Never said.").HeldBy(scripted.NewGate()))
	expect(t, m.Covey("ps"), 0)
	for _, command := range [][]string{{"run"}, {"team", "run", "--member", "coder"}, {"workflow", "run", "research"}} {
		for delay := 5 * time.Millisecond; delay <= 65*time.Millisecond; delay += 20 * time.Millisecond {
			process := m.Start("covey", append(command, "go on for ever")...)
			time.Sleep(delay) // any moment will do: this only spreads them over the start
			process.Signal(syscall.SIGINT)
			result := process.Wait()
			if live := query[model.DaemonInfo](t, m, "daemon", "status").Workers; live > 0 {
				t.Fatalf("%s, interrupted after %s, left %d workers: %v", command, delay, live, result)
			}
		}
	}
}
