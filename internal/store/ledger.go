package store

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"time"

	"covey/internal/model"
	"covey/internal/price"
)

// quarter is the grain of the spend table. Every time zone's day starts on one.
const quarter = 15 * time.Minute

// entry is a row of the ledger. It keeps the hash of its call's id, not the id.
type entry struct {
	runID string
	model.Call
}

const callColumns = `run_id, model, time, input, output, cache_read, cache_write, cache_write_1h, reported_cost, partial`

func callFields(e *entry) []any {
	return []any{
		&e.runID, &e.Model,
		timeColumn{&e.Time},
		&e.Input, &e.Output, &e.CacheRead, &e.CacheWrite, &e.CacheWrite1h, &e.ReportedCost, &e.Partial,
	}
}

var replaceCall = insertInto(`REPLACE INTO calls`, callColumns+`, key`)

// callKey shortens a call's id to a rowid. Among ten million calls, the chance
// that any two share one is 3 in a million.
func callKey(id string) int64 {
	sum := sha256.Sum256([]byte(id))
	return int64(binary.BigEndian.Uint64(sum[:]))
}

// AddCall enters a report of a call in the ledger. However often a call is
// reported, it counts once, at its largest usage.
func (tx *Tx) AddCall(runID string, call model.Call) {
	key := callKey(call.ID)
	now := entry{runID, call}
	before := entry{Call: model.Call{ID: call.ID}}
	if tx.get(callFields(&before), `SELECT `+callColumns+` FROM calls WHERE key = ?`, key) {
		now = entry{before.runID, before.Merge(call)}
		tx.charge(before, model.Usage.Sub)
	}
	tx.charge(now, model.Usage.Add)
	tx.exec(replaceCall, append(callFields(&now), key)...)
}

// spendKey names a row of the spend table.
type spendKey struct {
	runID, model string
	quarter      int64
}

func (e entry) spendKey() spendKey {
	return spendKey{e.runID, e.Model, e.Time.Truncate(quarter).UnixMilli()}
}

const spendFigures = `input, output, cache_read, cache_write, calls, cost, unpriced_calls, partial_calls`

func spendFields(key *spendKey, u *model.Usage) []any {
	fields := []any{&key.runID, &key.model, &key.quarter}
	for _, figure := range figures(u) {
		fields = append(fields, figure)
	}
	return fields
}

var addSpend = insertInto(`INSERT INTO spend`, `run_id, model, quarter, `+spendFigures) + ` ON CONFLICT DO UPDATE SET
	input = input + excluded.input, output = output + excluded.output,
	cache_read = cache_read + excluded.cache_read, cache_write = cache_write + excluded.cache_write,
	calls = calls + excluded.calls, cost = cost + excluded.cost,
	unpriced_calls = unpriced_calls + excluded.unpriced_calls, partial_calls = partial_calls + excluded.partial_calls`

// charge adds an entry to the sums, or takes it out of them.
func (tx *Tx) charge(e entry, apply func(sum, term model.Usage) model.Usage) {
	key := e.spendKey()
	tx.spend[key] = apply(tx.spend[key], e.Usage(tx.prices.Cost(e.Call)))
}

// writeSpend carries the changes of the ledger into the spend table and the runs.
func (tx *Tx) writeSpend() {
	for key, change := range tx.spend {
		if change == (model.Usage{}) {
			continue
		}
		tx.exec(addSpend, spendFields(&key, &change)...)
		for i, run := range tx.lineage(key.runID) {
			if i == 0 {
				run.Usage = run.Usage.Add(change)
			}
			run.TreeUsage = run.TreeUsage.Add(change)
		}
	}
}

// Prices returns the table that the ledger is priced with.
func (s *Store) Prices() *price.Table { return s.prices.Load() }

// SetPrices prices the ledger with a table, past calls included.
func (s *Store) SetPrices(ctx context.Context, prices *price.Table) error {
	if current := s.prices.Load(); current != nil && current.Fingerprint() == prices.Fingerprint() {
		return nil
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	err := s.write(ctx, prices, func(tx *Tx) {
		if tx.exec(`UPDATE state SET prices = ?1 WHERE prices != ?1`, prices.Fingerprint()) > 0 {
			tx.reprice()
		}
	})
	if err == nil {
		s.prices.Store(prices)
	}
	return err
}

// reprice takes out all that was charged, and charges every call anew.
func (tx *Tx) reprice() {
	var (
		key   spendKey
		spent model.Usage
		e     entry
	)
	tx.fail(each(tx.ctx, tx.sql, spendFields(&key, &spent), func() { tx.spend[key] = tx.spend[key].Sub(spent) },
		`SELECT run_id, model, quarter, `+spendFigures+` FROM spend`))
	tx.fail(each(tx.ctx, tx.sql, callFields(&e), func() { tx.charge(e, model.Usage.Add) },
		`SELECT `+callColumns+` FROM calls`))
}
