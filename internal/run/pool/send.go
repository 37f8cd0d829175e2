package pool

import (
	"cmp"
	"context"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/policy/budget"
	"covey/internal/run/plan"
)

// Send gives a worker a message. One that has ended is queued again, to go on with its
// conversation. The limits in defaults are for a watched session whose workers have all ended.
func (p *Pool) Send(ctx context.Context, runID string, req model.SendRequest, defaults model.Limits) error {
	if err := req.Validate(); err != nil {
		return err
	}
	for {
		sent, err := p.sendToLive(ctx, runID, req)
		if !sent && err == nil {
			sent, err = p.reopen(ctx, runID, req, req.Limits.Or(defaults))
		}
		if err != nil {
			return err
		}
		if sent {
			return p.journal.Acknowledge(ctx)
		}
	}
}

// sendToLive gives a message to a worker, unless it has ended. It waits for the end of one that is ending.
func (p *Pool) sendToLive(ctx context.Context, runID string, req model.SendRequest) (sent bool, err error) {
	var ends []<-chan struct{}
	p.withLock(func() {
		switch n := p.workerLocked(runID); {
		case n == nil:
		case n.isEnding():
			ends = append(ends, n.done)
		default:
			sent, err = true, cmp.Or(n.worker.profile().CheckLimits(req.Limits), p.checkDayLocked(), n.checkRoomToGoOn(req.Limits), n.checkRoomForMessage())
			if err == nil {
				p.sendLocked(n, req)
			}
		}
	})
	return sent, cmp.Or(err, awaitAll(ctx, ends...))
}

// reopen makes an ended worker live again, with a message. It reports false if another message has just done so.
func (p *Pool) reopen(ctx context.Context, runID string, req model.SendRequest, limits model.Limits) (sent bool, err error) {
	terms, err := p.planFollowUp(ctx, runID, req.Env)
	if err == nil {
		err = terms.Profiles[0].CheckLimits(req.Limits)
	}
	if err != nil {
		return false, err
	}
	release, err := p.acquireLinking(ctx)
	if err != nil {
		return false, err
	}
	defer release()
	n, err := p.linkStored(ctx, runID)
	if err != nil {
		return false, err
	}
	p.withLock(func() {
		if n.worker == nil {
			sent, err = true, p.reopenLocked(n, terms, req, limits)
		}
	})
	return sent, err
}

func (p *Pool) planFollowUp(ctx context.Context, runID string, env model.Env) (plan.Terms, error) {
	stored, err := p.storedRun(ctx, runID)
	if err != nil {
		return plan.Terms{}, err
	}
	if !stored.IsWorker() {
		return plan.Terms{}, model.Invalid("run %s is a %s, not a worker", model.ShortID(runID), stored.Role).
			WithFix(`Messages go to covey's own workers; "covey show %s" lists this run's.`, model.ShortID(runID))
	}
	assignment, err := p.store.Assignment(ctx, runID)
	if err != nil {
		return plan.Terms{}, err
	}
	return p.planner.Continue(ctx, stored.Run, assignment, env)
}

func (p *Pool) reopenLocked(n *node, terms plan.Terms, req model.SendRequest, limits model.Limits) error {
	if p.closed {
		return model.ErrStopping()
	}
	n.defaultSessionLimits(limits)
	if err := cmp.Or(p.checkDayLocked(), n.checkRoomToGoOn(req.Limits), p.checkUnclaimedLocked(n.run.Cwd)); err != nil {
		return err
	}
	w := newWorker(terms, n.run.Role, limits.MaxWorkers)
	w.resume, w.earlierResult, w.isMidAttempt = n.run.SessionID, n.run.Result, n.run.Attempts > 0
	if w.resume == "" {
		w.prompts = []string{terms.Assignment.Task} // it never started
	}
	n.worker, n.outcome, n.run.Result = w, nil, ""
	p.attachLocked(n)
	p.setPhaseLocked(n, phaseQueued)
	p.sendLocked(n, req)
	return nil
}

// checkRoomToGoOn refuses new limits that would leave a worker or its tree no room.
func (n *node) checkRoomToGoOn(to model.Limits) error {
	worker, own := "worker "+model.ShortID(n.run.ID), budget.OfWorker(withWorkerLimits(n.run, to), time.Now())
	return cmp.Or(own.CheckRoom(worker), n.exhaustedWith(to).CheckRoom(worker))
}

func (n *node) checkRoomForMessage() error {
	w := n.worker
	if len(w.prompts) <= maxWaitingMessages && len(w.commands) < commandBuffer {
		return nil
	}
	return model.Conflict("worker %s has %d messages yet to answer", model.ShortID(n.run.ID), len(w.prompts)).
		WithFix(`Wait for it with "covey wait", then send again.`)
}

func withWorkerLimits(run model.Run, to model.Limits) model.Run {
	run.Limits = model.Limits{MaxTokens: to.MaxTokens, Timeout: to.Timeout}.Or(run.Limits)
	return run
}

// sendLocked applies a request that has been checked to a live worker.
func (p *Pool) sendLocked(n *node, req model.SendRequest) {
	w := n.worker
	n.run = withWorkerLimits(n.run, req.Limits)
	p.setTreeLimitsLocked(n, req.Limits)
	if limit := req.Limits.MaxWorkers; limit > 0 {
		w.maxWorkers = limit
		if n.parent.run.IsGroup() {
			n.parent.run.Limits.MaxWorkers = limit
			p.journal.PutRun(n.parent.run)
		}
	}
	w.setPermissions(req.Permissions)
	w.checking.failures = 0
	n.run.FollowUps++
	n.run.Queue(harness.Label(req.Message), time.Now())
	p.deliverMessageLocked(n, req.Message)
	p.applyPolicyLocked(n)
	p.putAssignmentLocked(n)
	p.audit(model.ActionSend, n.run.ID, harness.Label(req.Message))
	p.refreshLocked(n) // stores the limits, and sets the deadline by them
}

// deliverMessageLocked adds a message to what a worker has to answer.
func (p *Pool) deliverMessageLocked(n *node, message string) {
	w := n.worker
	w.prompts = append(w.prompts, message)
	if w.commands != nil && p.isSuspended {
		w.withheld++
	} else if w.commands != nil {
		w.commands <- harness.Command{Message: message}
	}
	if w.phase == phaseResting {
		p.advanceLocked(n)
	}
}
