package store

import (
	"context"
	"slices"

	"covey/internal/model"
	"covey/internal/watch/merge"
)

// FillClocks works out from their traces when the runs that an earlier release stored were at work.
// It must come before more of those traces is stored. It sends no events, since nothing has happened to the runs.
func (s *Store) FillClocks(ctx context.Context) error {
	const runsPerWrite = 100 // others wait for the writer
	ids, err := collect(ctx, s.reader, only[string], `SELECT id FROM runs WHERE (clock IS NULL OR kind != '' AND NOT instr(clock, '"spans"'))
		AND (kind = '' OR ended_at IS NOT NULL) AND NOT `+isGroup+` AND id IN (SELECT run_id FROM step_pages)`)
	if err != nil {
		return err
	}
	for some := range slices.Chunk(ids, runsPerWrite) {
		err := s.Write(ctx, func(tx *Tx) {
			for _, id := range some {
				tx.fillClock(id)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (tx *Tx) fillClock(id string) {
	run := tx.readRun(id)
	if run == nil || len(run.Clock.Spans) > 0 {
		return
	}
	traced := model.Run{CreatedAt: run.CreatedAt}
	merge.Work(&traced, tx.trace(id).priced(tx.prices), nil)
	if run.IsWorker() { // covey has timed it
		traced.Clock.ElapsedMS = run.Clock.ElapsedMS
	}
	tx.exec(`UPDATE runs SET clock = ? WHERE id = ?`, jsonColumn{&traced.Clock}, id)
}
