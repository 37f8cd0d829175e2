package team

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"covey/internal/config"
	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/run/delegate"
	"covey/internal/run/plan"
	"covey/internal/run/pool/pooltest"
	"covey/internal/run/tools"
	"covey/internal/store"
	"covey/internal/watch/monitor"
)

// idler is a harness whose workers do nothing in a turn, and whose sessions can be woken.
type idler struct {
	pooltest.Harness
	delegate.Sessions
	turnTime     time.Duration
	wakes        atomic.Int32
	isOutOfReach atomic.Bool
}

func (h *idler) Send(context.Context, string, string, monitor.Sender) (string, error) {
	if h.isOutOfReach.Load() {
		return "", &monitor.UnreachableError{Err: errors.New("out of reach")}
	}
	h.wakes.Add(1)
	return "", nil
}

func (h *idler) Run(_ context.Context, spec harness.Spec, _ <-chan harness.Command, emit func(harness.Event)) error {
	emit(pooltest.Started(spec))
	time.Sleep(h.turnTime)
	return nil
}

// fixture is a service on fake time.
type fixture struct {
	*testing.T
	service *Service
	machine *pooltest.Machine
	host    *idler
	request plan.Request
	// team and lead are set by ledFrom.
	team *team
	lead model.Run
}

func withService(t *testing.T, test func(f fixture)) {
	synctest.Test(t, func(t *testing.T) {
		f := fixture{T: t, host: &idler{}}
		m, ctx := pooltest.Open(t, f.host), t.Context()
		delegation := delegate.Start(ctx, delegate.Config{Store: m.Store, Pool: m.Pool, Planner: m.Planner, Sessions: f.host, Trace: pooltest.Untraced, Log: m.Log})
		defer delegation.Close()
		f.machine, f.service = m, Start(ctx, Config{Store: m.Store, Pool: m.Pool, Planner: m.Planner, Delegation: delegation, Log: m.Log})
		defer f.service.Close()
		f.request = plan.Request{
			StartRequest: model.StartRequest{Dir: m.Dir, Env: m.Env},
			Settings:     &config.Settings{Limits: model.DefaultLimits, MaxProcesses: 1, Agents: []model.Agent{{Name: "coder"}, {Name: "lead"}}},
		}
		test(f)
	})
}

// ledFrom gives a test a team with one task, led by a watched session that is at work.
func ledFrom(t *testing.T, leadsHarness string, test func(f fixture)) {
	withService(t, func(f fixture) {
		f.lead = model.Run{ID: model.NewID(), Role: model.RoleSession, Harness: leadsHarness, SessionID: "s"}
		f.leadIs(model.StatusRunning)
		var err error
		f.team, err = f.launch("alice", f.lead)
		f.check(err)
		close(f.team.ready)
		_, err = f.team.state.add(f.Context(), model.TaskRequest{Subject: "one"})
		f.check(err)
		f.want(model.StatusRunning, 0)
		test(f)
	})
}

func (f fixture) launch(name string, lead model.Run) (*team, error) {
	member := memberSpec{name: name, agent: "coder"}
	t := f.service.newTeam(model.TeamRequest{Name: "t", Goal: "goal"}, []memberSpec{member})
	planned, err := f.machine.Planner.Plan(f.Context(), plan.Under(lead), t.requestFor(member, f.request))
	f.check(err)
	return t, f.service.launch(f.Context(), t, lead.ID, []plan.Plan{planned})
}

// run returns a run as it is a second from now.
func (f fixture) run(id string) model.RunDetail {
	f.Helper()
	time.Sleep(time.Second)
	run, err := f.machine.Store.Run(f.Context(), id)
	f.check(err)
	return run
}

func (f fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) leadIs(status model.Status) {
	f.lead.Status = status
	f.check(f.machine.Store.Write(f.Context(), func(tx *store.Tx) { tx.PutRun(f.lead) }))
}

// want checks the team's status, and how often its lead was woken, a second from now.
func (f fixture) want(status model.Status, wakes int32) {
	f.Helper()
	time.Sleep(time.Second)
	got, err := f.machine.Store.Team(f.Context(), f.team.header.ID)
	if err != nil || got.Status.Ended() != status.Ended() || status.Ended() && got.Status != status || f.host.wakes.Load() != wakes {
		f.Fatalf("the team is %s (%s, %v) after %d wakes, want %s after %d", got.Status, got.Reason, err, f.host.wakes.Load(), status, wakes)
	}
}

func TestStalledTeamFailsOnlyAfterItsLeadHadItsTurn(t *testing.T) {
	ledFrom(t, pooltest.Name, func(f fixture) {
		f.leadIs(model.StatusIdle)
		f.want(model.StatusRunning, 1)
		f.leadIs(model.StatusRunning)
		time.Sleep(2 * wakeTimeout)
		f.want(model.StatusRunning, 1)
		f.leadIs(model.StatusIdle)
		f.want(model.StatusFailed, 1)
	})
}

func TestStalledTeamFailsIfItsLeadIsNeverSeenAtWork(t *testing.T) {
	ledFrom(t, pooltest.Name, func(f fixture) {
		f.leadIs(model.StatusIdle)
		time.Sleep(wakeTimeout)
		f.want(model.StatusFailed, 1)
	})
}

func TestTeamCompletesUnderALeadThatCannotBeWoken(t *testing.T) {
	ledFrom(t, "other", func(f fixture) {
		f.host.isOutOfReach.Store(true)
		f.leadIs(model.StatusIdle)
		f.want(model.StatusRunning, 0)
		_, err := f.team.complete(f.Context(), "alice", "1", "Heron.")
		f.check(err)
		f.want(model.StatusCompleted, 0)

		past, err := f.service.afterTeam(f.Context(), &delegate.Caller{RunDetail: model.RunDetail{Run: f.lead}}, tools.TeamBoard)
		f.check(err)
		if words, err := json.Marshal(past); !strings.Contains(string(words), `"result":"Heron."`) {
			f.Errorf("the lead reads %s (%v)", words, err)
		}
	})
}

func TestTeamThatFailsToStartLeavesOtherTreesAlone(t *testing.T) {
	ledFrom(t, pooltest.Name, func(f fixture) {
		job := f.request
		job.Tasks, job.HeldBy = []string{"another job"}, "the test"
		other, err := f.machine.Planner.Plan(f.Context(), plan.NewTree(), job)
		f.check(err)
		f.check(f.machine.Pool.Start(f.Context(), other))

		if _, err := f.launch("bob", model.Run{ID: "pruned"}); err == nil {
			f.Fatal("a team started under a lead that does not exist")
		}

		f.want(model.StatusRunning, 0)
		if batch := f.run(other.Parent.Run.ID); batch.Status.Ended() {
			f.Fatalf("the other job is %s", batch.Outcome())
		}
	})
}

func TestFollowUpKeepsAnEndedTeamsTreeLiveAndItsOutcome(t *testing.T) {
	withService(t, func(f fixture) {
		req := model.TeamRequest{Goal: "goal", Members: []string{"coder"}, Dir: f.machine.Dir, Env: f.machine.Env}
		f.host.turnTime = time.Minute
		id, err := f.service.Run(f.Context(), req, f.request.Settings)
		f.check(err)
		_, err = f.service.AddTask(f.Context(), id, model.TaskRequest{Subject: "never completed"})
		f.check(err)
		time.Sleep(time.Hour)
		team, err := f.machine.Store.Team(f.Context(), id)
		f.check(err)
		lead := f.run(team.Lead)
		if team.Status != model.StatusFailed {
			f.Fatalf("the team is %s", team.Status)
		}

		for _, worker := range []model.Run{lead.Children[0], lead.Run} {
			f.check(f.machine.Pool.Send(f.Context(), worker.ID, model.SendRequest{Message: "more", Env: f.machine.Env}, model.DefaultLimits))
			if batch := f.run(lead.ParentID); batch.Status != model.StatusRunning {
				f.Errorf("during a follow-up to the %s, the batch is %s", worker.Role, batch.Status)
			}
			time.Sleep(time.Hour)
			if got, batch := f.run(worker.ID), f.run(lead.ParentID); got.Status != model.StatusCompleted || batch.Status != model.StatusFailed {
				f.Errorf("after a follow-up, the %s is %s and the batch %s", worker.Role, got.Status, batch.Status)
			}
		}
	})
}

// refusing has the store refuse all writes to a table while something is done, and for a while after.
func (f fixture) refusing(table string, act func()) {
	db, err := sql.Open("sqlite", f.machine.StorePath)
	f.check(err)
	defer db.Close()
	_, err = db.Exec(`CREATE TRIGGER refuse BEFORE INSERT ON ` + table + ` BEGIN SELECT RAISE(FAIL, 'no room'); END`)
	f.check(err)
	act()
	time.Sleep(5*storeRetry + storeRetry/2)
	_, err = db.Exec(`DROP TRIGGER refuse`)
	f.check(err)
}

func TestTeamGoesOnOnceTheStoreCanBeWrittenAgain(t *testing.T) {
	ledFrom(t, pooltest.Name, func(f fixture) {
		f.refusing("team_messages", func() { f.leadIs(model.StatusIdle) })
		f.want(model.StatusRunning, 1)
		f.refusing("teams", func() { f.check(f.service.Cancel(f.Context(), f.team.header.ID)) })
		f.want(model.StatusCancelled, 1)
	})
}
