package gate

import (
	"cmp"
	"context"
	"slices"
	"time"

	"covey/internal/model"
	"covey/internal/policy/guard"
	"covey/internal/store"
)

// quotaRecord is what the store keeps max_quota's record under, in place of a run's id.
const quotaRecord = "quota"

// refreshQuotaLocked brings max_quota up to date with the settings, the store and the clock. It needs the machine's mutex.
func (g *Gate) refreshQuotaLocked(ctx context.Context) {
	m := &g.machine
	var readings []model.QuotaReading
	if m.guard.MaxQuota == 0 {
		m.staleQuota = nil
	} else if m.staleQuota == nil || isClosed(m.staleQuota) {
		m.staleQuota = g.config.Store.QuotaChanged()
		tracks, err := g.config.Store.QuotaTracks(ctx)
		g.warn(ctx, err)
		for _, track := range tracks {
			readings = append(readings, track.Latest)
		}
	}
	g.applyQuota(m.guard, readings)
}

func (g *Gate) applyQuota(settings model.Guard, readings []model.QuotaReading) {
	g.mu.Lock()
	defer g.mu.Unlock()
	now := time.Now()
	isChanged := g.quota.Apply(settings)
	g.quota.Observe(readings...)
	for _, warning := range g.quota.Warnings(now) {
		g.audit(model.ActionWarn, "", warning)
		isChanged = true
	}
	if isChanged {
		g.saveQuotaLocked()
	} else if len(readings) > 0 {
		g.config.LimitQuota(g.quota)
	}
	if reached := g.quota.Reached(now); isChanged || !slices.Equal(reached, g.reached) {
		g.reached = reached
		g.announceLocked()
	}
}

// saveQuotaLocked passes on a change of max_quota's record.
func (g *Gate) saveQuotaLocked() {
	record := g.quota.Record
	g.journal.Add(func(tx *store.Tx) { tx.PutGuard(quotaRecord, record) })
	g.config.LimitQuota(g.quota)
}

// sharedBreachLocked returns that of a limit which a session shares with other runs, if one leaves it no room.
func (g *Gate) sharedBreachLocked(s *session) guard.Breach {
	return cmp.Or(g.day.Breach(), g.quota.Breach(s.harness, time.Now()))
}
