package team

import (
	"encoding/json"
	"testing"
	"time"

	"covey/internal/model"
	"covey/internal/run/pool/pooltest"
)

// handOver gives the teams to another service, which the caller must Close.
func (f fixture) handOver() *Service {
	f.Helper()
	wire, err := json.Marshal(f.service.HandOver())
	f.check(err)
	var handed []Handover
	f.check(json.Unmarshal(wire, &handed))
	m := f.machine
	next := Start(f.Context(), Config{Store: m.Store, Pool: m.Pool, Planner: m.Planner, Delegation: f.service.delegation, Log: m.Log})
	goOn, err := next.TakeOver(f.Context(), handed)
	f.check(err)
	goOn()
	return next
}

func TestALeadThatWasJustWokenKeepsItsTimeAcrossARestart(t *testing.T) {
	ledFrom(t, pooltest.Name, func(f fixture) {
		f.leadIs(model.StatusIdle)
		f.want(model.StatusRunning, 1)

		defer f.handOver().Close()

		f.want(model.StatusRunning, 1)
		time.Sleep(wakeTimeout)
		f.want(model.StatusFailed, 1)
	})
}

func TestATeamThatIsBeingWoundUpEndsAfterARestart(t *testing.T) {
	ledFrom(t, pooltest.Name, func(f fixture) {
		f.host.turnTime = time.Minute
		member := f.team.runs["alice"]
		f.machine.Pool.Tell(member, "a turn that is slow to end")
		f.run(member)
		f.team.stop(errCancelled)
		f.run(member)

		next := f.handOver()
		defer next.Close()

		time.Sleep(time.Minute)
		f.want(model.StatusCancelled, 0)
		if run := f.run(member); run.Status != model.StatusCancelled || len(next.HandOver()) > 0 {
			t.Errorf("the member is %s, or its team is still live", run.Status)
		}
	})
}
