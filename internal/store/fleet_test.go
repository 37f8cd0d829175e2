package store

import (
	"testing"

	"covey/internal/model"
)

func fleetRuns() (batch, done, waiting model.Run) {
	batch = model.Run{ID: "batch", Role: model.RoleBatch, Status: model.StatusRunning, CreatedAt: noon, UpdatedAt: noon}
	waiting = model.Run{ID: "waiting", ParentID: batch.ID, Role: model.RoleTask, Kind: model.KindServer, Status: model.StatusPending, CreatedAt: noon, UpdatedAt: noon}
	done = waiting
	done.ID, done.Status, done.Worktree = "done", model.StatusCompleted, &model.Worktree{Branch: "covey/fleet/batch/1-1", Pushed: &model.PushedWork{Commit: "tip"}}
	return batch, done, waiting
}

func TestFetchedWorkOutlivesTheFleetsPages(t *testing.T) {
	s := open(t)
	batch, done, _ := fleetRuns()
	page := model.Changes{Runs: []model.Run{batch, done}}
	receive(t, s, model.FleetHost, page)
	if local := must(s.WithWorktrees(t.Context())); len(local) > 0 {
		t.Errorf("work that is not fetched is this machine's: %+v", local)
	}

	fetched := *done.Worktree
	fetched.Path, fetched.Landing = "/worktrees/done", &model.Landing{Status: model.LandLanded}
	write(t, s, func(tx *Tx) { tx.PutFetched(done.ID, fetched, "/worktrees/done/api") })
	receive(t, s, model.FleetHost, page)
	if local := must(s.WithWorktrees(t.Context())); len(local) != 1 || !local[0].Worktree.HasLanded() || local[0].Cwd != "/worktrees/done/api" {
		t.Errorf("after the page has come again: %+v", local)
	}
}

func TestAForgottenBatchFailsAndIsUnreadOnce(t *testing.T) {
	s := open(t)
	batch, done, waiting := fleetRuns()
	receive(t, s, model.FleetHost, model.Changes{Runs: []model.Run{batch, done, waiting}})
	receive(t, s, model.FleetHost, model.Changes{Forgotten: map[string]string{batch.ID: "gone"}})
	for id, want := range map[string]string{batch.ID: "failed: gone", waiting.ID: "failed: gone", done.ID: "completed"} {
		if run := must(s.Run(t.Context(), id)); run.Outcome().String() != want || run.Unread != (id == batch.ID) {
			t.Errorf("%s is %s, unread %t", id, run.Outcome(), run.Unread)
		}
	}

	ended := must(s.Run(t.Context(), batch.ID)).Run
	must(s.MarkRead(t.Context(), batch.ID))
	receive(t, s, model.FleetHost, model.Changes{Runs: []model.Run{ended}})
	if must(s.Run(t.Context(), batch.ID)).Unread {
		t.Error("the same end is unread again")
	}
}
