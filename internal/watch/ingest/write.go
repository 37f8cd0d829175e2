package ingest

import (
	"context"

	"covey/internal/store"
)

// write stores the updates of a queue, a batch to a transaction.
func (x *Index) write(ctx context.Context, queue *updateQueue) error {
	workdirs := workdirCache{}
	for first := range queue.updates {
		err := x.store.Write(ctx, func(tx *store.Tx) {
			for u := range queue.batch(first, x.weightStored) {
				putUpdate(tx, u, workdirs)
				x.weightStored += u.weight()
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func putUpdate(tx *store.Tx, u *update, workdirs workdirCache) {
	for i := range u.Sessions {
		s := &u.Sessions[i]
		addCheckoutBranch(s)
		tx.PutSession(u.source.Harness, u.source.Path, workdirs.of(s), s)
	}
	tx.PutQuota(u.Quota...)
	tx.AddOriginals(u.CountedKeys...)
	for _, link := range u.Links {
		tx.PutLink(u.source.Harness, link)
	}
	for _, fact := range u.TeamFacts {
		tx.AddTeamFact(u.source.Harness, fact)
	}
	tx.PutSource(u.source)
}
