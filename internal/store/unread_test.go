package store

import (
	"slices"
	"testing"
	"time"

	"covey/internal/model"
)

func TestWorkThatEndsIsUnreadUntilItIsSeen(t *testing.T) {
	s, ctx, start := open(t), t.Context(), time.Now().Add(-time.Hour)
	put := func(id, parent string, role model.Role, status model.Status, reason string) {
		run := model.Run{ID: id, ParentID: parent, Role: role, CreatedAt: start}
		if role == model.RoleTask {
			run.Kind = model.KindServer
		}
		run.SetStatus(status, reason, start.Add(time.Minute))
		write(t, s, func(tx *Tx) { tx.PutRun(run) })
	}
	expect := func(after string, want ...string) {
		t.Helper()
		var ids []string
		for _, waiting := range must(s.Waiting(ctx)) {
			ids = append(ids, waiting.Run.ID)
		}
		if !slices.Equal(ids, want) {
			t.Fatalf("after %s, %q are unread, want %q", after, ids, want)
		}
	}

	put("session", "", model.RoleSession, model.StatusIdle, "")
	put("delegate", "session", model.RoleTask, model.StatusCompleted, "")
	put("flow1", "session", model.RoleWorkflow, model.StatusFailed, "")
	put("step", "flow1", model.RoleTask, model.StatusFailed, "")
	put("flow2", "session", model.RoleWorkflow, model.StatusCompleted, "")
	put("batch", "", model.RoleBatch, model.StatusCancelled, "daily cost limit")
	put("worker1", "batch", model.RoleTask, model.StatusCompleted, "")
	put("worker2", "batch", model.RoleTask, model.StatusCancelled, "")
	put("inner", "worker1", model.RoleWorkflow, model.StatusCompleted, "")
	expect("their ends", "batch", "flow1", "flow2")

	must(0, s.MarkCancelRead(ctx, must(s.Run(ctx, "worker2"))))
	must(s.MarkRead(ctx, "delegate"))
	expect("a cancel of one worker, and a look at a sibling", "batch", "flow1", "flow2")
	must(0, s.MarkCancelRead(ctx, must(s.Run(ctx, "batch"))))
	must(s.MarkRead(ctx, "step"))
	expect("a cancel of the batch, and a look at a step", "flow2")
	must(s.MarkRead(ctx, "session"))
	expect("a look at the session")

	put("flow3", "session", model.RoleWorkflow, model.StatusCompleted, "")
	readUntil := func(until time.Time) {
		write(t, s, func(tx *Tx) { tx.PutLiveStatus(model.Run{ID: "session", Status: model.StatusIdle, ReadUntil: until}) })
	}
	readUntil(start)
	readUntil(start.Add(time.Second))
	expect("a turn that was seen before its end", "flow3")
	readUntil(time.Now())
	expect("a turn that was seen after its end")

	put("crashed", "", model.RoleBatch, model.StatusRunning, "")
	must(s.MarkRead(ctx, "crashed"))
	put("crashed", "", model.RoleBatch, model.StatusFailed, model.ReasonDaemonDied)
	expect("a crash that followed a look", "crashed")
}
