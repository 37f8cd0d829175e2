package store

import (
	"time"

	"covey/internal/model"
)

// QueueMessage notes that a watched run is being sent a message. It is queued until the run's next prompt.
func (tx *Tx) QueueMessage(runID, label string, sentAt time.Time) {
	if run := tx.editRun(runID); run != nil {
		run.Queue(label, sentAt)
	}
}

// UnqueueMessage takes back the note of a message that could not be sent.
func (tx *Tx) UnqueueMessage(runID string, sentAt time.Time) {
	if run := tx.editRun(runID); run != nil {
		run.Dequeue(func(m model.QueuedMessage) bool { return millis(m.SentAt) == millis(sentAt) })
	}
}

// dequeuePrompted drops the messages that were sent before a prompt. Their text cannot tell: a harness may wrap or join them.
func dequeuePrompted(run *model.Run, steps []model.Step) {
	for i := range steps {
		if len(run.Queued) > 0 && steps[i].Kind == model.StepPrompt {
			run.DequeueUntil(steps[i].Time)
		}
	}
}
