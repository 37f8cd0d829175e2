package store

import (
	"context"

	"covey/internal/model"
	"covey/internal/price"
)

// Prices returns the table that the ledger is priced with.
func (s *Store) Prices() *price.Table { return s.prices.Load() }

// SetPrices prices the ledger with a table, past calls included.
func (s *Store) SetPrices(ctx context.Context, prices *price.Table) error {
	if current := s.prices.Load(); current != nil && current.Fingerprint() == prices.Fingerprint() {
		return nil
	}
	s.writeMu.Lock()
	defer s.writeMu.Unlock()
	err := s.writeLocked(ctx, prices, func(tx *Tx) {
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
		bill  billKey
	)
	tx.each(spendFields(&key, &spent), func() { tx.spend[key] = tx.spend[key].Sub(spent) },
		`SELECT run_id, model, quarter, `+spendFigures+` FROM spend`)
	tx.each(callFields(&e), func() { tx.charge(e, model.Usage.Add) },
		`SELECT `+callColumns+` FROM calls`)
	for _, c := range tx.copiedCalls(`TRUE`) {
		tx.chargeCopied(c, model.Usage.Add)
	}
	tx.each([]any{&bill.runID, &bill.model}, func() { tx.dueBills[bill] = true }, `SELECT run_id, model FROM bills`)
}

// ModelPrices says how each model in the ledger is priced, the costliest first.
func (s *Store) ModelPrices(ctx context.Context) ([]model.Price, error) {
	report, err := s.Usage(ctx, UsageQuery{By: model.ByModel})
	if err != nil {
		return nil, err
	}
	var call model.Call
	var revision int64
	prices, reported := s.Prices(), map[string]int64{}
	err = each(ctx, s.reader, []any{callColumn{&call, &revision}}, func() {
		if _, source := prices.Cost(call); source == model.PriceHarness && call.Total() > 0 {
			reported[call.Model] += call.Count()
		}
	}, `SELECT call FROM `+allCalls)

	models := []model.Price{}
	for _, row := range report.Rows {
		if row.Calls == 0 {
			continue
		}
		described := prices.Describe(row.Key)
		if reported[row.Key] >= row.Calls {
			described = model.Price{Model: row.Key, Source: model.PriceHarness}
		}
		described.Usage, described.ReportedCalls = row.Usage, reported[row.Key]
		models = append(models, described)
	}
	return models, err
}
