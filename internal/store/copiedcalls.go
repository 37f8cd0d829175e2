package store

import "covey/internal/model"

// A call is in one ledger only: this machine's if it is there, and otherwise that of the host that sent it first.

// allCalls holds the entries of all machines that count in reports.
const allCalls = `(SELECT run_id, time, call FROM calls UNION ALL SELECT run_id, time, call FROM copied_calls WHERE NOT covered)`

// copiedCall is a row of the table copied_calls.
type copiedCall struct {
	key int64
	entry
	worker    string
	isCovered bool
}

const hasKeyInList = `key IN (SELECT value FROM json_each(?))`

func (tx *Tx) copiedCalls(condition string, args ...any) (all []copiedCall) {
	var c copiedCall
	tx.each(append(callFields(&c.entry), &c.key, &c.worker, &c.isCovered), func() { all = append(all, c) },
		`SELECT `+callColumns+`, key, worker, covered FROM copied_calls WHERE `+condition, args...)
	return all
}

func (tx *Tx) chargeCopied(c copiedCall, apply func(sum, term model.Usage) model.Usage) {
	key := c.spendKey()
	if c.isCovered {
		key.quarter = noQuarter
	}
	tx.spend[key] = apply(tx.spend[key], tx.prices.Usage(c.Call))
}

// removeCopiedCalls makes way for calls that this machine has read itself.
func (tx *Tx) removeCopiedCalls(keys []int64) {
	if !tx.hasHosts || len(keys) == 0 {
		return
	}
	for _, c := range tx.copiedCalls(hasKeyInList, keyList(keys)) {
		tx.removeCopiedCall(c)
	}
}

func (tx *Tx) removeCopiedCall(c copiedCall) {
	tx.chargeCopied(c, model.Usage.Sub)
	tx.exec(`DELETE FROM copied_calls WHERE key = ?`, c.key)
}

// coverSums takes the sums of a worker's calls out of the reports when its own run arrives, and puts them back when that goes.
func (tx *Tx) coverSums(workers []string, isCovered bool) {
	if len(workers) == 0 {
		return
	}
	const ofWorkers = `worker != '' AND worker != run_id AND worker IN (SELECT value FROM json_each(?)) AND covered != ?`
	for _, c := range tx.copiedCalls(ofWorkers, jsonList(workers), isCovered) {
		tx.chargeCopied(c, model.Usage.Sub)
		c.isCovered = isCovered
		tx.chargeCopied(c, model.Usage.Add)
		tx.exec(`UPDATE copied_calls SET covered = ? WHERE key = ?`, isCovered, c.key)
	}
}

func (c copier) putCalls(entries []model.LedgerEntry) {
	if len(entries) == 0 {
		return
	}
	tx := c.tx
	keys, pending := make([]int64, len(entries)), make(map[int64]model.LedgerEntry, len(entries))
	for i, e := range entries {
		keys[i], pending[e.Key] = e.Key, e
	}
	list := keyList(keys)
	var key int64
	tx.each(only(&key), func() { delete(pending, key) }, `SELECT key FROM calls WHERE `+isPaid+` AND `+hasKeyInList+`
		UNION ALL SELECT key FROM likenesses WHERE `+hasKeyInList, list, list)
	for _, stored := range tx.copiedCalls(hasKeyInList, list) {
		if run := tx.readRun(stored.runID); run == nil || c.isOwner(run.Host) {
			tx.removeCopiedCall(stored)
		} else {
			delete(pending, stored.key)
		}
	}

	var rows []any
	for _, key := range keys {
		e, isPending := pending[key]
		delete(pending, key)
		if !isPending || tx.readCopy(c.host, e.RunID) == nil {
			continue
		}
		e.Call.Time = storedTime(e.Call.Time)
		isCovered := e.Worker != e.RunID && tx.readRun(e.Worker) != nil
		call := copiedCall{key: key, entry: entry{runID: e.RunID, Call: e.Call}, isCovered: isCovered}
		tx.chargeCopied(call, model.Usage.Add)
		rows = append(appendCallRow(rows, key, call.entry), e.Worker, isCovered)
	}
	tx.insertAll(`INSERT INTO copied_calls`, `key, run_id, time, call, worker, covered`, ``, rows)
}
