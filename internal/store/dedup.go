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
		`SELECT claims.run_id, key, copy FROM claims JOIN calls USING (key)
		WHERE `+isPaid+` AND key IN (SELECT key FROM claims WHERE run_id = ?)`, runID)
}

// AddOriginals notes that the calls with some deduplication keys are counted, so that their copies are not.
func (tx *Tx) AddOriginals(dedupKeys ...string) {
	for _, dedupKey := range dedupKeys {
		tx.originals = append(tx.originals, callKey(dedupKey))
	}
}

// dropCopies removes the copies, reported now or before, of the calls whose originals are known, or pruned.
// The table likenesses holds the deduplication keys of those.
func (tx *Tx) dropCopies() {
	for _, c := range tx.calls {
		if !c.Copy && c.DedupKey != "" && c.DedupKey != c.ID {
			tx.AddOriginals(c.DedupKey)
		}
	}
	originals := slices.Compact(slices.Sorted(slices.Values(tx.originals)))
	tx.originals = nil
	tx.removeCopiedCalls(originals)
	for key, gone := range tx.storedCalls(originals) {
		if tx.isListed(key) {
			continue
		}
		tx.voidCall(key)
		tx.charge(gone, model.Usage.Sub)
		if !gone.Copy { // it stood for several calls, which an older reader took for one
			tx.correctCallStep(key, entry{runID: gone.runID})
		}
	}
	if len(originals) > 0 {
		tx.exec(`INSERT OR IGNORE INTO likenesses SELECT value FROM json_each(?) WHERE value NOTNULL`, keyList(originals))
	}
	tx.calls = slices.DeleteFunc(tx.calls, func(c *claim) bool {
		if !c.Copy {
			return false
		}
		_, hasOriginal := slices.BinarySearch(originals, c.key)
		mayBeListed := c.DedupKey != "" || tx.prunedBefore > 0
		return hasOriginal || mayBeListed && tx.isListed(c.key)
	})
}

func (tx *Tx) isListed(key int64) bool {
	return tx.exists(`SELECT 1 FROM likenesses WHERE key = ?`, key)
}
