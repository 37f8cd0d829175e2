package api_test

import (
	"slices"
	"testing"

	"covey/internal/daemon/daemontest"
	"covey/internal/model"
)

func TestNextGoesThroughTheAsksAndThenWhatIsUnread(t *testing.T) {
	t.Parallel()
	m := daemontest.Start(t)
	c, ctx := m.Client, m.Context()
	finish := func(task string) model.Run {
		return m.AwaitStatus(m.StartWorker(task, model.StatusCompleted).ParentID, model.StatusCompleted)
	}
	older, seen, newer := finish("older"), finish("seen"), finish("newer\n\nof two lines")
	first, second := m.StartWorker(daemontest.TaskAsk, model.StatusBlocked), m.StartWorker(daemontest.TaskAsk, model.StatusBlocked)
	must(t, errorOf(c.Cancel(ctx, m.StartWorker(daemontest.TaskHang, model.StatusRunning).ParentID, "")))
	must(t, errorOf(c.Steps(ctx, older.ID, true)))
	must(t, c.MarkRead(ctx, seen.ID))

	waiting, err := c.Waiting(ctx)
	must(t, err)
	if len(waiting) != 4 || !slices.Equal(waiting[3].LastLines, []string{"Done: newer", "of two lines"}) || !waiting[3].Since.Equal(*newer.EndedAt) {
		t.Fatalf("what waits is %+v", waiting)
	}
	if worker := waiting[3].Worker; worker == nil || worker.ParentID != newer.ID {
		t.Errorf("a batch of one stands for %+v", worker)
	}
	for i, want := range []model.Run{first, second, older, newer, first, second, first} {
		if got, err := c.Next(ctx, ""); err != nil || got.Next.Run.ID != want.ID {
			t.Fatalf("call %d goes to %+v (%v), want %q", i+1, got.Next, err, want.Title)
		}
	}

	workers, err := c.Runs(ctx, model.RunQuery{Parent: older.ID})
	must(t, err)
	must(t, errorOf(c.Send(ctx, workers[0].ID, model.SendRequest{Message: "more", Env: m.Env})))
	m.AwaitStatus(older.ID, model.StatusCompleted)
	if marked, err := c.MarkAllRead(ctx); err != nil || marked.Count != 1 {
		t.Errorf("after a follow-up, %+v were unread (%v)", marked, err)
	}
}

func TestATeamThatAPersonStopsIsNotUnread(t *testing.T) {
	t.Parallel()
	m := daemontest.Start(t)
	c, ctx := m.Client, m.Context()
	req := m.Request()
	team, err := c.StartTeam(ctx, model.TeamRequest{Goal: daemontest.TaskHang, Members: []string{"coder"}, Dir: req.Dir, Env: req.Env})
	must(t, err)
	lead := m.AwaitStatus(team.Lead, model.StatusRunning)
	must(t, errorOf(c.StopTeam(ctx, team.ID)))
	if top := m.AwaitStatus(lead.ParentID, model.StatusCancelled); top.Unread {
		t.Error("it waits for a look")
	}
}
