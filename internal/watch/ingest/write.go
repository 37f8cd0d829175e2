package ingest

import (
	"context"
	"time"

	"covey/internal/store"
)

// A batch holds about batchSize calls and steps, or what was read within batchTimeout.
const (
	batchSize    = 36_000
	batchTimeout = 2 * time.Second
)

// batchUpdates joins updates into batches. A transaction rewrites much of each index however small it is, so they are few and large.
func batchUpdates(ctx context.Context, updates <-chan update, batches chan<- []update) error {
	defer close(batches)
	for {
		batch := nextBatch(updates)
		if len(batch) == 0 {
			return nil
		}
		select {
		case batches <- batch:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// nextBatch returns an empty batch only once updates is closed.
func nextBatch(updates <-chan update) []update {
	var batch []update
	start := time.Now()
	size := 0
	for u := range updates {
		batch = append(batch, u)
		for _, s := range u.Sessions {
			size += len(s.Calls) + len(s.Steps)
		}
		if size >= batchSize || time.Since(start) >= batchTimeout {
			break
		}
	}
	return batch
}

// write stores each batch in a transaction.
func (x *Index) write(ctx context.Context, batches <-chan []update) error {
	workdirs := workdirCache{}
	for batch := range batches {
		err := x.store.Write(ctx, func(tx *store.Tx) {
			for i := range batch {
				putUpdate(tx, batch[i], workdirs)
				batch[i] = update{} // its memory is needed for the next batch
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func putUpdate(tx *store.Tx, u update, workdirs workdirCache) {
	for i := range u.Sessions {
		s := &u.Sessions[i]
		tx.PutSession(u.source.Harness, u.source.Path, workdirs.of(s), s)
	}
	tx.AddOriginals(u.CountedKeys...)
	for _, link := range u.Links {
		tx.PutLink(u.source.Harness, link)
	}
	for _, fact := range u.TeamFacts {
		tx.AddTeamFact(u.source.Harness, fact)
	}
	tx.PutSource(u.source)
}
