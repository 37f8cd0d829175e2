package model

import (
	"slices"
	"time"
)

// QueuedMessage is a follow-up that a run has been sent, and has yet to take up.
type QueuedMessage struct {
	Label  string    `json:"label" doc:"The start of its text."`
	SentAt time.Time `json:"sent_at"`
}

// Queue adds a message to those that wait for the run. Copies of the run keep theirs.
func (r *Run) Queue(label string, sentAt time.Time) {
	// A harness dates a prompt to the millisecond.
	r.Queued = append(slices.Clip(r.Queued), QueuedMessage{label, sentAt.Truncate(time.Millisecond).UTC()})
}

// Dequeue drops the queued messages that match. Copies of the run keep theirs.
func (r *Run) Dequeue(match func(QueuedMessage) bool) {
	r.Queued = slices.DeleteFunc(slices.Clone(r.Queued), match)
	if len(r.Queued) == 0 {
		r.Queued = nil
	}
}

// DequeueUntil drops the queued messages that were sent by some time.
func (r *Run) DequeueUntil(t time.Time) {
	r.Dequeue(func(m QueuedMessage) bool { return !m.SentAt.After(t) })
}
