package store

import (
	"cmp"
	"slices"

	"covey/internal/model"
)

// Forks and resumed sessions repeat calls. The code here sees to it that one run owns each.

// compareOwners orders two runs that hold a call by their right to it: the
// original before a copy, a worker before the rest, the older before its fork,
// and a parent before its child. A fork that nothing marks is told from its
// source by going on for longer, and so that order is not final.
func (tx *Tx) compareOwners(a, b entry) (order int, isFinal bool) {
	switch {
	case a.runID == "":
		return 1, true
	case a.Copy != b.Copy || a.runID == b.runID:
		return int(bit(a.Copy) - bit(b.Copy)), true
	}
	x, y := tx.readRun(a.runID), tx.readRun(b.runID)
	if x == nil || y == nil {
		return 0, true
	}
	order = cmp.Or(
		int(bit(y.IsWorker())-bit(x.IsWorker())),
		cmp.Compare(millis(x.CreatedAt), millis(y.CreatedAt)),
		int(bit(x.ParentID != "")-bit(y.ParentID != "")),
	)
	return cmp.Or(order, cmp.Compare(millis(x.UpdatedAt), millis(y.UpdatedAt)), cmp.Compare(x.ID, y.ID)), order != 0
}

// reopenClaims has the owners of a run's contested calls decided again.
func (tx *Tx) reopenClaims(runID string) {
	c := claim{entry: entry{Call: model.Call{Partial: true}}} // it adds nothing to a call
	tx.each([]any{&c.runID, &c.key, &c.Copy}, func() { tx.calls = append(tx.calls, new(c)) },
		`SELECT claims.run_id, key, copy FROM claims JOIN calls USING (key) WHERE key IN (SELECT key FROM claims WHERE run_id = ?)`, runID)
}

// dropCopies removes the copies, reported now or before, of the calls whose originals are known, or pruned.
// The table likenesses holds the deduplication keys of those.
func (tx *Tx) dropCopies() {
	dropped := map[int64]bool{}
	for _, c := range tx.calls {
		if c.Copy || c.DedupKey == "" || c.DedupKey == c.ID {
			continue
		}
		key := callKey(c.DedupKey)
		var gone entry
		if tx.exec(`INSERT OR IGNORE INTO likenesses VALUES (?)`, key) > 0 &&
			tx.get(callFields(&gone), `DELETE FROM calls WHERE key = ? RETURNING `+callColumns, key) {
			tx.charge(gone, model.Usage.Sub)
			if !gone.Copy { // it stood for several calls, which an older reader took for one
				tx.correctCallStep(key, entry{runID: gone.runID})
			}
		}
		dropped[key] = true
	}
	tx.calls = slices.DeleteFunc(tx.calls, func(c *claim) bool {
		mayBeListed := c.DedupKey != "" || tx.prunedBefore > 0
		return c.Copy && (dropped[c.key] || mayBeListed && tx.exists(`SELECT 1 FROM likenesses WHERE key = ?`, c.key))
	})
}
