package store

import (
	"math"
	"time"

	"covey/internal/model"
)

// quarter is the resolution of the spend table. Every time zone's day starts on one.
const quarter = 15 * time.Minute

// noQuarter is outside every period. Spend that is filed under it is in its run's usage, and in no report.
const noQuarter = math.MinInt64

// spendKey names a row of the spend table.
type spendKey struct {
	runID, model string
	quarter      int64
}

func (e entry) spendKey() spendKey {
	return spendKey{e.runID, e.Model, e.Time.Truncate(quarter).UnixMilli()}
}

const spendFigures = `input, output, cache_read, cache_write, calls, cost, unpriced_calls, partial_calls, estimated_cost, estimated_calls`

func spendFields(key *spendKey, u *model.Usage) []any {
	fields := []any{&key.runID, &key.model, (*integerColumn)(&key.quarter)}
	for _, figure := range figures(u) {
		fields = append(fields, (*integerColumn)(figure))
	}
	return fields
}

const addToSpend = ` ON CONFLICT DO UPDATE SET
	input = input + excluded.input, output = output + excluded.output,
	cache_read = cache_read + excluded.cache_read, cache_write = cache_write + excluded.cache_write,
	calls = calls + excluded.calls, cost = cost + excluded.cost,
	unpriced_calls = unpriced_calls + excluded.unpriced_calls, partial_calls = partial_calls + excluded.partial_calls,
	estimated_cost = estimated_cost + excluded.estimated_cost, estimated_calls = estimated_calls + excluded.estimated_calls`

// charge adds an entry to the sums, or takes it out of them.
func (tx *Tx) charge(e entry, apply func(sum, term model.Usage) model.Usage) {
	key := e.spendKey()
	tx.spend[key] = apply(tx.spend[key], tx.prices.Usage(e.Call))
}

// writeSpend carries the changes of the ledger into the spend table and the runs.
func (tx *Tx) writeSpend() {
	var rows []any
	for key, change := range tx.spend {
		if change == (model.Usage{}) {
			continue
		}
		rows = append(rows, key.runID, key.model, key.quarter)
		for _, figure := range figures(&change) {
			rows = append(rows, *figure)
		}
		for i, run := range tx.editLineage(key.runID) {
			if i == 0 {
				run.Usage = run.Usage.Add(change)
			}
			run.TreeUsage = run.TreeUsage.Add(change)
		}
	}
	tx.insertAll(`INSERT INTO spend`, `run_id, model, quarter, `+spendFigures, addToSpend, rows)
	clear(tx.spend)
}
