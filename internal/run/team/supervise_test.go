package team

import (
	"context"
	"database/sql"
	"encoding/json"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"covey/internal/config"
	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/run/delegate"
	"covey/internal/run/pool"
	"covey/internal/run/pool/pooltest"
	"covey/internal/run/tools"
	"covey/internal/store"
)

// idler is a harness whose workers end each turn at once, and whose sessions can be woken.
type idler struct {
	pooltest.Harness
	wakes atomic.Int32
}

func (*idler) Announce(context.Context, model.Env, string, []model.Run) error { return nil }
func (*idler) Show(context.Context, model.Env, string) (bool, error)          { return false, nil }
func (h *idler) Wake(context.Context, model.Env, string, string) (bool, error) {
	h.wakes.Add(1)
	return true, nil
}

func (*idler) Run(_ context.Context, spec harness.Spec, _ <-chan harness.Command, emit func(harness.Event)) error {
	emit(pooltest.Started(spec))
	return nil
}

// fixture is a team on fake time, with one task, led by a watched session that is at work.
type fixture struct {
	*testing.T
	service   *Service
	team      *team
	host      *idler
	lead      model.Run
	storePath string
	plan      pool.Plan
}

func ledFrom(t *testing.T, leadsHarness string, test func(f fixture)) {
	synctest.Test(t, func(t *testing.T) {
		f := fixture{T: t, host: &idler{}, lead: model.Run{ID: model.NewID(), Role: model.RoleSession, Harness: leadsHarness, SessionID: "s"}}
		m, ctx := pooltest.Open(t, f.host), t.Context()
		f.storePath = m.StorePath
		var err error
		f.service, err = Start(ctx, delegate.Start(ctx, delegate.Config{Store: m.Store, Pool: m.Pool, Harnesses: m.Harnesses, Log: m.Log}))
		f.check(err)
		defer f.service.Close()

		f.leadIs(model.StatusRunning)
		f.team = f.service.newTeam(model.TeamRequest{Name: "t", Goal: "goal"}, []string{leadName, "alice"})
		f.plan = pool.Plan{
			StartRequest: model.StartRequest{Dir: m.Dir, Env: m.Env}, Direct: true,
			Settings: &config.Settings{Limits: model.DefaultLimits, MaxProcesses: 1, Agents: []model.Agent{{Name: "coder"}}},
		}
		plan := f.team.seat(f.plan, seat{name: "alice", agent: "coder"})
		f.check(f.service.convene(ctx, f.team, f.lead, []pool.Plan{plan}))
		close(f.team.ready)
		_, err = f.team.add(ctx, model.TaskRequest{Subject: "one"})
		f.check(err)
		f.want(model.StatusRunning, 0)
		test(f)
	})
}

func (f fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) leadIs(status model.Status) {
	f.lead.Status = status
	f.check(f.service.Store.Write(f.Context(), func(tx *store.Tx) { tx.PutRun(f.lead) }))
}

// want checks the team's status, and how often its lead was woken, a second from now.
func (f fixture) want(status model.Status, wakes int32) {
	f.Helper()
	time.Sleep(time.Second)
	got, err := f.service.Store.Team(f.Context(), f.team.teamID)
	if err != nil || got.Status.Ended() != status.Ended() || status.Ended() && got.Status != status || f.host.wakes.Load() != wakes {
		f.Fatalf("the team is %s (%s, %v) after %d wakes, want %s after %d", got.Status, got.Reason, err, f.host.wakes.Load(), status, wakes)
	}
}

func TestStalledTeamFailsOnlyAfterItsLeadHadItsTurn(t *testing.T) {
	ledFrom(t, pooltest.Name, func(f fixture) {
		f.leadIs(model.StatusIdle)
		f.want(model.StatusRunning, 1)
		f.leadIs(model.StatusRunning)
		time.Sleep(2 * wakePatience)
		f.want(model.StatusRunning, 1)
		f.leadIs(model.StatusIdle)
		f.want(model.StatusFailed, 1)
	})
}

func TestStalledTeamFailsIfItsLeadIsNeverSeenAtWork(t *testing.T) {
	ledFrom(t, pooltest.Name, func(f fixture) {
		f.leadIs(model.StatusIdle)
		time.Sleep(wakePatience)
		f.want(model.StatusFailed, 1)
	})
}

func TestTeamCompletesUnderALeadThatCannotBeWoken(t *testing.T) {
	ledFrom(t, "other", func(f fixture) {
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
		job := f.plan
		job.Tasks, job.Agent, job.Direct, job.HeldBy = []string{"another job"}, "coder", false, "the test"
		other, err := f.service.Pool.Start(f.Context(), job)
		f.check(err)

		second := f.service.newTeam(model.TeamRequest{Name: "second", Goal: "goal"}, []string{leadName, "bob"})
		plan := second.seat(f.plan, seat{name: "bob", agent: "missing"})
		if err := f.service.convene(f.Context(), second, f.lead, []pool.Plan{plan}); err == nil {
			f.Fatal("a team started with an agent that does not exist")
		}

		f.want(model.StatusRunning, 0)
		batch, err := f.service.Store.Run(f.Context(), other.BatchID)
		if err != nil || batch.Status.Ended() {
			f.Fatalf("the other job is %s (%s, %v)", batch.Status, batch.Reason, err)
		}
	})
}

// refusing has the store refuse all writes to a table while something is done, and for a while after.
func (f fixture) refusing(table string, act func()) {
	db, err := sql.Open("sqlite", f.storePath)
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
		f.refusing("teams", func() { f.check(f.service.Cancel(f.Context(), f.team.teamID)) })
		f.want(model.StatusCancelled, 1)
	})
}
