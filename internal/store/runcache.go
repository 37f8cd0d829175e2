package store

import (
	"cmp"
	"maps"
	"slices"

	"covey/internal/model"
	"covey/internal/watch/merge"
)

// A write caches the runs that it touches, and writes each that has changed once, at its end.

// readRun returns a run for reading, or nil if there is none.
func (tx *Tx) readRun(id string) *model.Run {
	run, known := tx.cachedRuns[id]
	if !known && id != "" {
		run = new(model.Run)
		if !tx.get(runFields(run), selectRuns+`WHERE id = ?`, id) {
			run = nil
		}
		tx.cachedRuns[id] = run
	}
	return run
}

// readLocalRun is readRun, and takes a copy for none.
func (tx *Tx) readLocalRun(id string) *model.Run {
	if run := tx.readRun(id); run != nil && !run.IsRemote() {
		return run
	}
	return nil
}

// editRun returns a run for changing, or nil if there is none.
func (tx *Tx) editRun(id string) *model.Run {
	run := tx.readRun(id)
	if run != nil {
		tx.dirtyRuns[id] = run
	}
	return run
}

// addRun stores a run, which can still be changed through the pointer.
func (tx *Tx) addRun(run *model.Run) {
	tx.cachedRuns[run.ID] = run
	tx.dirtyRuns[run.ID] = run
}

func (tx *Tx) removeRun(id string) {
	delete(tx.dirtyRuns, id)
	tx.cachedRuns[id] = nil
	tx.exec(`DELETE FROM runs WHERE id = ?`, id)
	tx.exec(`INSERT INTO removed_runs (seq, id) VALUES (?, ?)`, tx.nextSeq(), id)
}

// editLineage returns a run and its ancestors, for changing.
func (tx *Tx) editLineage(id string) []*model.Run {
	var line []*model.Run
	for run := tx.editRun(id); run != nil && !slices.Contains(line, run); run = tx.editRun(run.ParentID) {
		line = append(line, run)
	}
	return line
}

// writeRuns writes the changed runs and their ancestors, the deepest first, so
// a reader that has seen a run's state has seen that of its descendants.
func (tx *Tx) writeRuns() {
	depth := map[string]int{}
	for _, id := range slices.Collect(maps.Keys(tx.dirtyRuns)) {
		line := tx.editLineage(id)
		for i, run := range line {
			depth[run.ID] = len(line) - i
		}
	}
	deepestFirst := func(a, b *model.Run) int {
		return cmp.Or(depth[b.ID]-depth[a.ID], a.Position-b.Position, cmp.Compare(a.ID, b.ID))
	}
	for _, run := range slices.SortedFunc(maps.Values(tx.dirtyRuns), deepestFirst) {
		if run.EndedAt != nil {
			run.StatusSince = *run.EndedAt
		}
		if run.IsWatched() && !run.IsRemote() {
			merge.Status(run)
		}
		tx.seq++
		tx.exec(replaceRun, append(runFields(run), tx.seq)...)
		if tx.runEvents != nil {
			tx.runEvents[run.ID] = model.Event{Seq: tx.seq, Run: asStored(*run)}
		}
	}
	clear(tx.dirtyRuns)
}
