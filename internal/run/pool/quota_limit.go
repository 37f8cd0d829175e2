package pool

import (
	"slices"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/policy/guard"
	"covey/internal/store"
)

// SetQuota gives the pool the guard's max_quota, and the store's readings.
// The pool adds its workers' own as they come, so the limit holds however far the store is behind.
func (p *Pool) SetQuota(quota guard.Quota) {
	p.withLock(func() {
		quota.Observe(p.quota.Readings...)
		before := p.quota
		p.quota = quota
		p.enforceQuotaLocked()
		for _, parent := range p.nodes {
			for _, o := range slices.Clone(parent.outages) {
				if _, wasReached := before.Binding(o.harness, time.Now()); wasReached && o.cause == harness.CauseQuota && p.quotaFaultLocked(o.harness) == nil {
					o.until = wallClock() // the limit has been lifted
					p.watchOutageLocked(parent, o)
				}
			}
		}
	})
}

func (p *Pool) observeQuotaLocked(readings []model.QuotaReading) {
	p.journal.Add(func(tx *store.Tx) { tx.PutQuota(readings...) })
	p.quota.Observe(readings...)
	p.enforceQuotaLocked()
}

// enforceQuotaLocked interrupts the workers whose harness is past max_quota. They fail, fall back or wait, as if it were used up.
func (p *Pool) enforceQuotaLocked() {
	for _, r := range p.quota.Reached(time.Now()) {
		fault := p.quotaFaultLocked(r.Harness)
		if fault == nil || r.UsedPercent == float64(p.quota.Guard.MaxQuota) { // work that is under way may use a limit to the full
			continue
		}
		for _, n := range p.nodes {
			if n.worker != nil && n.worker.phase == phaseWorking && n.run.Harness == r.Harness {
				n.worker.interrupt(fault)
			}
		}
	}
}

// quotaFaultLocked returns that of a harness's workers while max_quota leaves them no room, or else nil.
// A guard that asks stops them too, since not every harness lets their calls be held.
func (p *Pool) quotaFaultLocked(harnessName string) *harness.Fault {
	r, isReached := p.quota.Binding(harnessName, time.Now())
	if !isReached || p.quota.Guard.Does() == model.GuardWarn {
		return nil
	}
	fault := harness.Faultf(harness.CauseQuota, "%s. Resume the run then, resume it now and have it wait for the quota, or raise the guard's quota limit.", p.quota.BreachOf(r).Reason)
	fault.Reset = r.ResetsAt
	return fault
}
