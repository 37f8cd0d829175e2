package store

import (
	"slices"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
)

// A prune leaves the harnesses' files alone, so a write must drop what it reads of the pruned history.

// isPruned reports whether a time is known, and before that up to which history was removed.
func (tx *Tx) isPruned(t time.Time) bool { return !t.IsZero() && t.UnixMilli() < tx.prunedBefore }

// dropPruned takes out of a session what is as old as the pruned history, and reports whether anything is left to store.
func (tx *Tx) dropPruned(harnessName string, s *harness.Session) bool {
	if tx.prunedBefore == 0 {
		return true
	}
	run := tx.runOfSession(harnessName, s.Key)
	// A run that was kept may have had a call or a tool call under way.
	isKept := func(c model.Call) bool {
		return run != nil && tx.exists(`SELECT 1 FROM calls WHERE key = ? AND run_id = ?`, callKey(c.ID), run.ID)
	}
	s.Calls = slices.DeleteFunc(s.Calls, func(c model.Call) bool { return tx.isPruned(c.Time) && !isKept(c) })
	s.Steps = slices.DeleteFunc(s.Steps, func(step model.Step) bool {
		return tx.isPruned(step.EndedAt) || step.EndedAt.IsZero() && tx.isPruned(step.Time)
	})
	return s.UpdatedAt.UnixMilli() >= tx.prunedBefore || run != nil
}

// readsOnlyPruned reports whether every session so far of the source that is being stored was dropped.
func (tx *Tx) readsOnlyPruned() bool {
	return tx.prunedSource != "" && !tx.exists(`SELECT 1 FROM sessions WHERE source = ? LIMIT 1`, tx.prunedSource)
}
