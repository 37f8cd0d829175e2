package gate

import (
	"context"
	"sync"
	"time"

	"covey/internal/config"
	"covey/internal/model"
	"covey/internal/policy/guard"
	"covey/internal/store"
)

// machine is how far the gate has followed the machine's own settings, and the store's figure for the day.
type machine struct {
	// mu is held while either is read. Take it before the gate's mutex.
	mu          sync.Mutex
	fingerprint string
	checkedAt   time.Time
	guard       model.Guard
	setAt       time.Time
	// stale is closed once the store has changed since the figure was read. It is nil if there is no figure.
	stale <-chan struct{}
	// staleQuota is the same for the quota's readings.
	staleQuota <-chan struct{}
}

// RefreshDay brings daily_cost and max_quota up to date with the settings and the store. It reads only what has changed.
func (g *Gate) RefreshDay(ctx context.Context) {
	m := &g.machine
	m.mu.Lock()
	defer m.mu.Unlock()
	now := time.Now()
	if fingerprint := (config.Loader{}).Fingerprint(g.config.Env, ""); fingerprint != m.fingerprint || m.checkedAt.IsZero() {
		m.fingerprint, m.setAt = fingerprint, within(config.UserFileTime(g.config.Env), m.checkedAt, now)
		if settings, err := (config.Loader{Harnesses: g.config.Harnesses}).Load(g.config.Env, ""); err == nil {
			m.guard = settings.Guard
		} else if m.checkedAt.IsZero() { // settings that cannot be read never lift a guard
			m.guard = g.day.Guard.Or(g.quota.Guard)
		}
	}
	m.checkedAt = now
	g.refreshQuotaLocked(ctx)

	day, restarted := g.applyDay(m.guard, m.setAt, now)
	if day.Limit == 0 {
		m.stale = nil
	} else if restarted || m.stale == nil || isClosed(m.stale) {
		m.stale = g.config.Store.Changed()
		used, err := g.config.Store.UsageSince(ctx, day.Since)
		g.warn(ctx, err)
		if err == nil {
			g.setDayUsage(used)
		}
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (g *Gate) applyDay(settings model.Guard, setAt, now time.Time) (_ model.DailyGuard, restarted bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.fallback = settings
	before := g.day.Guard
	restarted = g.day.Apply(settings, setAt, now)
	if restarted || g.day.Guard != before {
		for _, s := range g.sessions {
			if s.hold != nil && s.hold.breach.Limit == guard.DailyCost {
				s.hold.isOvernight = g.day.Guard == before
			}
		}
		g.saveDayLocked()
		g.announceLocked()
	}
	return g.day.Report(), restarted
}

func (g *Gate) setDayUsage(used model.Usage) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.day.Usage = used
	if warning := g.day.Warning(); warning != "" {
		g.audit(model.ActionWarn, "", warning)
		g.saveDayLocked()
	}
	g.limitWorkersLocked()
}

// saveDayLocked passes on a change of the day's record.
func (g *Gate) saveDayLocked() {
	record := g.day.Record
	g.journal.Add(func(tx *store.Tx) { tx.PutGuard("", record) })
	g.limitWorkersLocked()
}

// limitWorkersLocked has "ask" stop workers too, since not every harness lets their calls be held.
func (g *Gate) limitWorkersLocked() {
	day := g.day.Report()
	if g.day.Guard.Does() == model.GuardWarn {
		day.Limit = 0
	}
	g.config.LimitWorkers(day)
}
