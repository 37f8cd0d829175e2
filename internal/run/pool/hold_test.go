package pool

import (
	"testing"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/run/plan"
)

// member starts a team's member under a run.
func (f *fixture) member(parent string, limits model.Limits) string {
	f.Helper()
	req := f.request(model.StartRequest{Limits: limits}, "goal")
	req.Role, req.HeldBy, req.Dormant = model.RoleTeamWorker, "team", true
	return f.startUnder(plan.Under(f.run(parent).Run), req)[0]
}

func TestRestingMembersLeaveTheirSlotsToOthers(t *testing.T) {
	inPool(t, func(f *fixture) {
		two := model.Limits{MaxWorkers: 2}
		_, leads := f.start(model.StartRequest{}, "lead")
		alice, bob := f.member(leads[0], two), f.member(leads[0], two)
		f.delegate(leads[0], two, "task")
		f.started(2)

		f.pool.Tell(alice, "for alice")
		f.started(3)
		f.pool.Tell(bob, "for bob")
		f.expect(bob, model.StatusPending, "")
		f.started(3)["for alice"].end(nil)
		f.started(4)
		f.expect(alice, model.StatusIdle, "")

		f.pool.Tell(alice, "more")
		f.started(4)
		f.check(f.pool.Cancel(f.Context(), alice, "enough"))
		f.delegate(leads[0], two, "late")
		f.started(4)["task"].end(nil)
		f.started(5)
	})
}

func TestEachCallsMaxWorkersBindsItsOwnWorkers(t *testing.T) {
	inPool(t, func(f *fixture) {
		_, leads := f.start(model.StartRequest{}, "lead")
		f.delegate(leads[0], model.Limits{MaxWorkers: 1}, "a")
		f.delegate(leads[0], model.Limits{MaxWorkers: 3}, "b")
		f.started(3)
		f.delegate(leads[0], model.Limits{MaxWorkers: 1}, "c", "d")
		f.started(3)["a"].end(nil)
		f.started(3)["b"].end(nil)
		f.started(4)
	})
}

func TestBlockedLeadsRestIsStored(t *testing.T) {
	inPool(t, func(f *fixture) {
		_, leads := f.start(model.StartRequest{}, "lead")
		f.pool.Hold(leads[0], "test")
		f.delegate(leads[0], model.Limits{}, "a")
		f.started(2)["a"].emit(harness.Event{Ask: &model.Ask{Kind: model.AskPermission, Summary: "rm x"}})
		f.started(2)["lead"].emit(harness.Event{Activity: "Thinking"})
		f.started(2)["lead"].end(nil)
		if lead := f.expect(leads[0], model.StatusBlocked, "rm x"); lead.Activity != "" {
			f.Errorf("nobody can see that the lead rests: it is %q", lead.Activity)
		}
	})
}

func TestReopenedLeadPaysForAllItsWorkers(t *testing.T) {
	inPool(t, func(f *fixture) {
		_, leads := f.start(model.StartRequest{Limits: model.Limits{MaxTotalTokens: 100}}, "lead")
		old := f.delegate(leads[0], model.Limits{}, "a")
		f.started(2)["lead"].end(nil)
		f.expect(leads[0], model.StatusCompleted, "")
		f.check(f.send(old[0], "go on", model.Limits{}))
		f.check(f.send(leads[0], "again", model.Limits{}))
		workers := f.delegate(leads[0], model.Limits{}, "b")
		f.started(5)["b"].call("1", 101)
		f.expect(workers[0], model.StatusFailed, "of 100 tokens")
	})
}
