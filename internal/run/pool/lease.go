package pool

import (
	"cmp"
	"context"
	"slices"
	"time"

	"covey/internal/model"
)

// lease ties a batch to a caller that keeps renewing it, so that its workers do not outlive that caller.
type lease struct {
	length model.Duration
	expiry *time.Timer
}

// RenewLease starts a live batch's lease anew, and gives its tree the limits that the request sets.
// Work that is already ending keeps the limits that it ends by.
func (p *Pool) RenewLease(ctx context.Context, batchID string, req model.LeaseRequest) (err error) {
	if err := req.Validate(); err != nil {
		return err
	}
	p.withLock(func() {
		n := p.nodes[batchID]
		if n == nil || n.lease.length == 0 {
			err = model.Conflict("run %s is not a live batch with a lease", model.ShortID(batchID)).WithFix("Give a lease when you start or resume it.")
			return
		}
		p.leaseLocked(n, req.Lease)
		if n.exhausted || slices.ContainsFunc(n.children(), (*node).isEnding) {
			return
		}
		p.setTreeLimitsLocked(n, req.Limits)
		if n.budget().Exceeded() {
			p.enforceBudgetLocked(n)
		}
	})
	return cmp.Or(err, p.journal.Acknowledge(ctx))
}

// leaseLocked has a batch cancelled after some time, unless that is zero.
func (p *Pool) leaseLocked(n *node, length model.Duration) {
	stopTimer(n.lease.expiry)
	n.lease = lease{length: length}
	if length == 0 {
		return
	}
	var expiry *time.Timer
	expiry = time.AfterFunc(time.Duration(length), func() {
		p.withLock(func() {
			if p.isLiveLocked(n) && n.lease.expiry == expiry {
				p.audit(model.ActionCancel, n.run.ID, model.ReasonLeaseExpired)
				p.stopLocked(n, cancelled(model.ReasonLeaseExpired))
			}
		})
	})
	n.lease.expiry = expiry
}
