package pool

import (
	"context"
	"errors"
	"time"

	"covey/internal/model"
	"covey/internal/store"
)

// WorkflowSpec is all that the pool needs to run a workflow.
type WorkflowSpec struct {
	// Run is new, or has ended and is to be resumed.
	Run model.Run
	// Session is the conversation that starts it, as its caller saw that, or nil.
	Session *model.Run
	// Raised holds the limits on tokens and dollars that replace those of the run's tree.
	Raised model.Limits
	Env    model.Env
	// AlsoStore is written along with the run.
	AlsoStore func(*store.Tx)
	// RunSteps starts workers under the run until the work is over or ctx ends.
	RunSteps stepsFunc
}

type stepsFunc = func(ctx context.Context, w *Workflow) (outcome model.Outcome, result string)

// Workflow is the live run of a workflow, which stays open between its workers. It is safe for concurrent use.
type Workflow struct {
	pool *Pool
	node *node
	id   string
	env  model.Env

	// The pool's mutex guards the rest.
	cancel context.CancelCauseFunc
	// ending is set once it has been told to stop.
	ending *ending
	// steps counts those that are under way.
	steps int
	// isSuspended says that no goroutine runs it, until it is stopped or another pool goes on with it.
	isSuspended bool
}

// StartWorkflow makes a workflow's run live. If it returns an error, it has started nothing.
func (p *Pool) StartWorkflow(ctx context.Context, spec WorkflowSpec) error {
	release, err := p.acquireLinking(ctx)
	if err != nil {
		return err
	}
	defer release()
	n, err := p.link(ctx, spec.Run)
	if err != nil {
		return err
	}
	p.withLock(func() { err = p.admitWorkflowLocked(n, spec) })
	if err != nil {
		return err
	}
	// The node is not live, and linking keeps it so.
	n.run.SetStatus(model.StatusPending, "", time.Now())
	n.run.Result, n.outcome = "", nil
	err = p.store.Write(ctx, func(tx *store.Tx) {
		tx.PutRun(n.run)
		tx.RemoveAssignment(n.run.ID) // an earlier outcome no longer stands
		spec.AlsoStore(tx)
	})
	if err != nil {
		return err
	}
	p.withLock(func() { p.launchWorkflowLocked(n, spec) })
	return nil
}

// admitWorkflowLocked gives a node the run that its caller has prepared, unless that cannot go on.
func (p *Pool) admitWorkflowLocked(n *node, spec WorkflowSpec) error {
	if p.closed {
		return model.ErrStopping()
	}
	if id := model.ShortID(spec.Run.ID); p.isLiveLocked(n) || !n.run.UpdatedAt.Equal(spec.Run.UpdatedAt) {
		return model.Conflict("workflow %s has been resumed already", id).WithFix(`"covey wait %s" follows it.`, id)
	}
	if err := p.checkUnclaimedLocked(n.run.Cwd); err != nil {
		return err
	}
	if err := p.checkDayLocked(); err != nil {
		return err
	}
	used := n.run.TreeUsage
	n.run = withTreeLimits(spec.Run, spec.Raised)
	n.run.TreeUsage = used
	n.defaultSessionLimits(n.run.Limits)
	if err := n.exhaustedWith(spec.Raised).CheckRoom("the workflow"); err != nil {
		return err
	}
	p.setTreeLimitsLocked(n, spec.Raised)
	return nil
}

func (p *Pool) launchWorkflowLocked(n *node, spec WorkflowSpec) {
	why, isTooLate := p.lateEndingLocked(n, spec.Session)
	n.workflow = &Workflow{pool: p, node: n, id: n.run.ID, env: spec.Env, isSuspended: true}
	p.attachLocked(n)
	p.audit(model.ActionStart, n.run.ID, "workflow "+n.run.Handle+": "+n.run.Title)
	p.refreshLocked(n)
	if !p.isSuspended {
		n.workflow.startLocked(spec.RunSteps)
	}
	if isTooLate {
		p.stopLocked(n, why)
	}
}

func (w *Workflow) startLocked(runSteps stepsFunc) {
	ctx, cancel := context.WithCancelCause(context.Background())
	w.cancel, w.isSuspended = cancel, false
	w.pool.goroutines.Go(func() {
		defer cancel(nil)
		w.run(ctx, runSteps)
	})
}

// run takes the workflow through its steps, and ends it unless it is suspended.
func (w *Workflow) run(ctx context.Context, runSteps stepsFunc) {
	p, n := w.pool, w.node
	var outcome model.Outcome
	var result string
	if err := p.addWorktree(ctx, n, w.env); err != nil {
		outcome = model.Outcome{Status: model.StatusFailed, Reason: err.Error()}
	} else {
		outcome, result = runSteps(ctx, w)
	}
	if outcome.Status == model.StatusCompleted {
		p.awaitChildren(ctx, n, nil) // a person may have continued one
	}
	isSuspended := false
	p.withLock(func() {
		if w.ending != nil {
			outcome, result = w.ending.outcome(), ""
		} else if errors.Is(context.Cause(ctx), errSuspended) {
			isSuspended, w.isSuspended = true, true
		}
	})
	if !isSuspended {
		w.end(outcome, result)
	}
}

// end ends the workflow once its last workers have.
func (w *Workflow) end(outcome model.Outcome, result string) {
	p, n := w.pool, w.node
	p.awaitChildren(context.Background(), n, new(cancelled("its workflow has ended")))
	p.cleanUpWorktree(n, w.env)
	p.withLock(func() {
		p.withdrawAsksLocked(n, everyAsk)
		n.workflow, n.outcome, n.run.Result, n.run.Activity = nil, &outcome, result, ""
		p.audit(model.ActionStop, w.id, outcome.String())
		p.refreshLocked(n)
	})
}

// interruptLocked stops the steps. The first reason stands.
func (w *Workflow) interruptLocked(why ending) {
	switch {
	case w.ending != nil:
	case w.isSuspended:
		w.ending, w.isSuspended = &why, false
		outcome := why.outcome()
		w.pool.goroutines.Go(func() { w.end(outcome, "") })
	default:
		w.ending = &why
		w.cancel(nil)
	}
}

// Pause blocks the run on an ask until a person answers it or ctx ends. What alsoStore
// writes of the answer is stored before either the person or the caller goes on.
func (w *Workflow) Pause(ctx context.Context, request model.Ask, alsoStore func(*store.Tx, model.Answer)) (model.Answer, error) {
	p, n := w.pool, w.node
	answers := make(chan model.Answer, 1)
	open := openAsk{driverID: model.NewID(), deliverLocked: func(answer model.Answer) bool {
		p.journal.Add(func(tx *store.Tx) { alsoStore(tx, answer) })
		answers <- answer
		return true
	}}
	p.withLock(func() { p.raiseAskLocked(n, open, request, model.PolicyAsk) })
	select {
	case answer := <-answers:
		return answer, p.journal.Flush(ctx)
	case <-ctx.Done():
		p.withLock(func() { p.withdrawAsksLocked(n, func(other openAsk) bool { return other.driverID == open.driverID }) })
		return model.Answer{}, ctx.Err()
	}
}

// isPaused reports whether the run is a workflow whose steps under way all wait for a person.
func (n *node) isPaused() bool {
	return n.workflow != nil && len(n.asks) > 0 && len(n.asks) >= n.workflow.steps && !n.hasLiveChildren()
}

// SetActivity says what the run is doing now, and in how many steps.
func (w *Workflow) SetActivity(activity string, steps int) {
	w.pool.withLock(func() {
		w.node.run.Activity, w.steps = activity, steps
		w.pool.refreshLocked(w.node)
	})
}

// SetCheck replaces the run's check.
func (w *Workflow) SetCheck(check *model.Check) {
	w.pool.withLock(func() {
		w.node.run.Check = check
		w.pool.refreshLocked(w.node)
	})
}

// Check returns the run's check as it stands, or nil if it has none.
func (w *Workflow) Check() (check *model.Check) {
	w.pool.withLock(func() { check = w.node.run.Check })
	return check
}

// ResetCheck takes back the verdict on work that is about to change.
func (w *Workflow) ResetCheck() {
	w.pool.withLock(func() {
		w.node.resetCheck()
		w.pool.refreshLocked(w.node)
	})
}

// AddStep adds a step to the run's trace, or replaces the one that has its id.
func (w *Workflow) AddStep(step model.Step) { w.pool.addStep(w.id, step) }

// Warn tells the user some things, each once.
func (w *Workflow) Warn(warnings ...string) {
	w.pool.withLock(func() { w.pool.addWarningsLocked(w.node, warnings...) })
}

// Note adds what has happened to the run's trace.
func (w *Workflow) Note(label string, isFailure bool) { w.pool.note(w.id, label, isFailure) }

// ExhaustedLimit names the limit that leaves the tree no room for another worker, or returns "".
func (w *Workflow) ExhaustedLimit() (reason string) {
	w.pool.withLock(func() { reason = w.pool.exhaustedLimitLocked(w.node) })
	return reason
}
