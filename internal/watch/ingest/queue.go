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
	batchWeight = 30_000
	// batchTimeout bounds how long a batch keeps other writers from the store while it waits for a reader.
	batchTimeout = 200 * time.Millisecond
	// A transaction rewrites much of each index however small it is. So the batches of a long reading
	// grow with the indexes: by their first size for each weightPerScale that is stored, up to maxScale times.
	weightPerScale, maxScale = 10 * batchWeight, 3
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

// batch yields an update, and then more as they come, so none is held for long. weightStored is that of the reading so far.
func (q *updateQueue) batch(u *update, weightStored int64) iter.Seq[*update] {
	scale := min(1+weightStored/weightPerScale, maxScale)
	return func(yield func(*update) bool) {
		timeout := time.After(batchTimeout * time.Duration(scale))
		for total := int64(0); u != nil; {
			weight := u.weight()
			q.room.Release(weight)
			total += weight
			if !yield(u) || total >= batchWeight*scale {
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
