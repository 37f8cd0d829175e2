package store

import (
	"testing"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
)

func TestASessionsMessageIsQueuedUntilItsNextPrompt(t *testing.T) {
	s, id, sentAt := open(t), WatchedID("claude", "s"), time.Now()
	queuedAfter := func(step model.Step) []model.QueuedMessage {
		session := &harness.Session{Ref: harness.Ref{Key: "s", ID: "s"}, UpdatedAt: step.Time, Steps: []model.Step{step}}
		write(t, s, func(tx *Tx) { tx.PutSession("claude", "file", Folder{}, session) })
		return must(s.Run(t.Context(), id)).Queued
	}
	queuedAfter(model.Step{ID: "1", Kind: model.StepPrompt, Time: sentAt.Add(-time.Minute)})
	write(t, s, func(tx *Tx) {
		tx.QueueMessage(id, "lost", sentAt.Add(-time.Second))
		tx.QueueMessage(id, "go on", sentAt)
		tx.UnqueueMessage(id, sentAt.Add(-time.Second))
	})

	queuedAfter(model.Step{ID: "2", Kind: model.StepPrompt, Time: sentAt.Add(-time.Hour)})
	if got := queuedAfter(model.Step{ID: "3", Kind: model.StepMessage, Time: sentAt}); len(got) != 1 || got[0].Label != "go on" {
		t.Errorf("before a new prompt, %+v are queued", got)
	}
	if got := queuedAfter(model.Step{ID: "4", Kind: model.StepPrompt, Time: sentAt.Truncate(time.Millisecond)}); got != nil {
		t.Errorf("after it, %+v are queued", got)
	}
}
