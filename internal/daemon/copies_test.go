package daemon_test

import (
	"os"
	"slices"
	"testing"
	"time"

	"covey/internal/daemon/daemontest"
	"covey/internal/model"
	"covey/internal/price"
	"covey/internal/store"
)

func TestAStartLeavesCopiesAsTheyAre(t *testing.T) {
	t.Parallel()
	m := daemontest.New(t)
	c, ctx := m.Client, m.Context()
	must(t, os.MkdirAll(string(m.Dir), 0o700))
	db, err := store.Open(ctx, m.Dir.Store(), price.New(nil))
	must(t, err)
	must(t, db.Write(ctx, func(tx *store.Tx) {
		for _, run := range []model.Run{
			{ID: "session", Role: model.RoleSession, Harness: "claude", SessionID: "s", PID: 1},
			{ID: "batch", Role: model.RoleBatch},
			{ID: "lead", ParentID: "batch", Role: model.RoleTeamLead, Kind: model.KindServer},
			{ID: "member", ParentID: "lead", Role: model.RoleTeamWorker, Kind: model.KindServer},
		} {
			run.Host, run.Status, run.UpdatedAt = "box", model.StatusRunning, time.Now().Add(-time.Hour)
			tx.PutRun(run)
		}
		tx.PutAsk(model.Ask{ID: "ask", RunID: "member", Host: "box", State: model.AskOpen})
		tx.PutTeam(model.Team{ID: "team", Lead: "lead", Host: "box", Own: true, Status: model.StatusRunning})
		tx.PutMember("team", "alice", "member")
	}))
	must(t, db.Close())

	m.StartDaemon()
	must(t, c.Look(ctx))
	if _, err := c.Cancel(ctx, "batch", ""); err == nil {
		t.Error("a batch was cancelled without its host")
	}
	m.StartWorker("a task", model.StatusCompleted) // which waits for the recovery
	runs, err := c.Runs(ctx, model.RunQuery{Status: []model.Status{model.StatusRunning}})
	must(t, err)
	runs = slices.DeleteFunc(runs, func(run model.Run) bool { return !run.IsRemote() })
	asks, err := c.Asks(ctx)
	must(t, err)
	teams, err := c.Teams(ctx, false)
	must(t, err)
	if len(runs) != 4 || len(asks) != 1 || len(teams) != 1 {
		t.Errorf("%d runs, %d asks and %d teams are still live", len(runs), len(asks), len(teams))
	}
	_, err = c.Stop(ctx, false) // it would refuse if it had workers
	must(t, err)
}
