package ingest

import (
	"context"
	"iter"
	"time"

	"golang.org/x/sync/semaphore"

	"covey/internal/harness"
	"covey/internal/store"
)

// These bound the memory of a reading. A weight of one is a call or a step, of some 300 bytes.
const (
	sourceWeight  = 4
	sessionWeight = 16
	// queueWeight is what the readers get through while a batch commits.
	queueWeight = 8_000
	// A transaction rewrites much of each index however small it is, so batches are few and large.
	batchWeight = 30_000
	// batchTimeout bounds how long a batch keeps other writers from the store while it waits for a reader.
	batchTimeout = 200 * time.Millisecond
)

// update is a chunk, and the state of its source after it.
type update struct {
	harness.Chunk
	source store.Source
}

func (u *update) weight() int64 {
	weight := sourceWeight
	for i := range u.Sessions {
		weight += sessionWeight + len(u.Sessions[i].Calls) + len(u.Sessions[i].Steps)
	}
	return int64(min(weight, queueWeight))
}

// updateQueue carries updates from the readers to the writer.
type updateQueue struct {
	updates chan *update
	room    *semaphore.Weighted
}

func newUpdateQueue() *updateQueue {
	return &updateQueue{updates: make(chan *update, queueWeight/sourceWeight), room: semaphore.NewWeighted(queueWeight)}
}

// put waits until there is room.
func (q *updateQueue) put(ctx context.Context, u *update) error {
	err := q.room.Acquire(ctx, u.weight())
	if err == nil {
		q.updates <- u
	}
	return err
}

func (q *updateQueue) close() { close(q.updates) }

// batches yields a batch whenever an update is ready. The batch takes in more as they come, so none is held for long.
func (q *updateQueue) batches() iter.Seq[iter.Seq[*update]] {
	return func(yield func(iter.Seq[*update]) bool) {
		for first := range q.updates {
			if !yield(q.batchFrom(first)) {
				return
			}
		}
	}
}

func (q *updateQueue) batchFrom(u *update) iter.Seq[*update] {
	return func(yield func(*update) bool) {
		timeout := time.After(batchTimeout)
		for total := int64(0); u != nil; {
			weight := u.weight()
			q.room.Release(weight)
			total += weight
			if !yield(u) || total >= batchWeight {
				return
			}
			select {
			case u = <-q.updates:
			case <-timeout:
				return
			}
		}
	}
}
