package store

import (
	"cmp"
	"slices"

	"covey/internal/model"
)

// billKey names a row of the bills table.
type billKey struct{ runID, model string }

func (tx *Tx) bill(key billKey) (bill model.Bill, exists bool) {
	exists = tx.get(asJSON(&bill), `SELECT bill FROM bills WHERE run_id = ? AND model = ?`, key.runID, key.model)
	return bill, exists
}

// putBill stores a harness's sum for a run and its subagents, unless a later one is known.
func (tx *Tx) putBill(runID string, bill model.Bill) {
	key := billKey{runID, bill.Model}
	stored, exists := tx.bill(key)
	storedIsLater := cmp.Or(stored.Time.Compare(bill.Time), cmp.Compare(stored.Total(), bill.Total())) > 0
	if exists && storedIsLater {
		return
	}
	tx.exec(`REPLACE INTO bills (run_id, model, bill) VALUES (?, ?, ?)`, runID, bill.Model, jsonColumn{&bill})
	tx.dueBills[key] = true
}

// reopenBill has the bill that covers a changed call applied again: a subagent's file may be read after its parent's.
func (tx *Tx) reopenBill(changed billKey, earliest int64) {
	for _, run := range tx.editLineage(changed.runID) {
		key := billKey{run.ID, changed.model}
		bill, exists := tx.bill(key)
		if exists && earliest <= millis(bill.Time) {
			tx.dueBills[key] = true
		}
		if exists || !run.IsWatched() {
			return
		}
	}
}

// withBilledRuns starts a query in which "billed" holds run ?1, and those below it that its bill for model ?2 covers.
const withBilledRuns = `WITH RECURSIVE billed (id) AS (
	SELECT ?1 UNION SELECT runs.id FROM runs JOIN billed ON runs.parent_id = billed.id
	WHERE kind = '' AND NOT ` + isGroup + ` AND NOT EXISTS (SELECT 1 FROM bills WHERE run_id = runs.id AND model = ?2)) `

// applyBill gives the calls that a bill covers their shares of it. The ledger and its sums must be written.
func (tx *Tx) applyBill(key billKey) {
	bill, _ := tx.bill(key)
	if tx.confirmsSpend(key, bill) {
		return
	}
	claims := tx.billedCalls(key, bill)
	calls := make([]model.Call, len(claims))
	for i, c := range claims {
		calls[i] = c.Call
	}
	tx.prices.Apportion(bill, calls)
	var rows []any
	for i, c := range claims {
		if calls[i] == c.Call {
			continue
		}
		tx.charge(c.entry, model.Usage.Sub)
		c.Call = calls[i]
		tx.charge(c.entry, model.Usage.Add)
		tx.correctCallStep(c.key, c.entry)
		rows = appendCallRow(rows, c.key, c.entry)
	}
	tx.insertCalls(rows)
}

// confirmsSpend reports whether a bill is sure to change nothing. Nearly all are, and this tells so without reading their calls.
func (tx *Tx) confirmsSpend(key billKey, bill model.Bill) bool {
	if !tx.prices.Agrees(bill) {
		return false
	}
	const rounding = model.Dollar / 1_000_000
	var spent model.USD
	tx.get(only(&spent), withBilledRuns+`SELECT coalesce(sum(cost), 0) FROM billed JOIN spend ON run_id = id WHERE model = ?2`, key.runID, key.model)
	return spent <= bill.Cost+rounding
}

// billedCalls returns the calls that a bill covers, in a fixed order. The ledger has no index by run, so traces lead to them.
func (tx *Tx) billedCalls(key billKey, bill model.Bill) (covered []claim) {
	for _, runID := range tx.texts(withBilledRuns+`SELECT id FROM billed`, key.runID, key.model) {
		for callKey, e := range tx.storedCalls(tx.trace(runID).callKeys()) {
			if e.runID == runID && e.Model == bill.Model && millis(e.Time) <= millis(bill.Time) {
				covered = append(covered, claim{key: callKey, entry: e})
			}
		}
	}
	slices.SortFunc(covered, func(a, b claim) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.key, b.key)) })
	return covered
}
