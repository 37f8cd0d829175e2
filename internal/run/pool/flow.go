package pool

import (
	"cmp"
	"context"
	"slices"
	"time"

	"covey/internal/model"
	"covey/internal/store"
)

// Flow is the live run of a workflow: a group that stays open between its
// workers, under one set of limits, for as long as its conductor goes on.
type Flow struct {
	pool  *Pool
	group *group
	env   model.Env
	ended chan struct{}

	// The pool's lock guards these.
	interrupt context.CancelFunc
	ending    *ending
	pauses    []pause
}

// Outcome is how a workflow ends.
type Outcome struct {
	Status         model.Status
	Reason, Result string
}

// A Conductor starts a flow's workers, with Plan.Flow, until the work is over or ctx ends.
type Conductor func(ctx context.Context, flow *Flow) Outcome

// Conduct makes a workflow's run live, whether it is new or has ended, and stores it along with record.
// The limits on tokens and dollars that raised sets replace those of the run's tree.
func (p *Pool) Conduct(ctx context.Context, run model.Run, raised model.Limits, env model.Env, record func(*store.Tx), conductor Conductor) error {
	p.reopening.Lock()
	defer p.reopening.Unlock()
	g := newGroup(run)
	var err error
	if run.Status.Ended() {
		g, err = p.loadGroup(ctx, run.ID, run.Limits)
	} else {
		err = p.link(ctx, g, run.Limits)
	}
	if err != nil {
		return err
	}
	if err := p.admit(g, run, raised); err != nil {
		return err
	}
	defer p.working.Done()
	traceparent, untraced := p.traceFlow(ctx, run, env)
	run.Warn(untraced...)
	run.SetStatus(model.StatusPending, "", time.Now())
	run.Result = ""
	err = p.store.Write(ctx, func(tx *store.Tx) {
		tx.PutRun(run)
		tx.PutTraceparent(run.ID, traceparent)
		record(tx)
	})
	if err != nil {
		return err
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	run.TreeUsage = g.run.TreeUsage
	g.run = run
	p.open(&Flow{pool: p, group: g, env: env, ended: make(chan struct{})}, conductor)
	return nil
}

// admit refuses a workflow that cannot go on. Unless it does, the pool waits for the caller's working.Done.
func (p *Pool) admit(g *group, asRead model.Run, raised model.Limits) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	payer, trial := g.payer, newGroup(g.payer.run)
	trial.run.Limits = model.Limits{MaxTotalTokens: raised.MaxTotalTokens, MaxCost: raised.MaxCost}.Or(payer.run.Limits)
	switch reason := trial.limitReached(atLimit); {
	case p.closed:
		return model.ErrStopping()
	case g.flow != nil || !g.run.UpdatedAt.Equal(asRead.UpdatedAt):
		return model.Conflict("workflow %s has been resumed already", model.ShortID(g.run.ID)).
			WithFix(`"covey wait %s" follows it.`, model.ShortID(g.run.ID))
	case reason != "":
		return model.Conflict("the workflow has no room to go on (%s)", reason).
			WithFix("Raise the limit with --max-total-tokens or --max-cost. It covers what has been used already.")
	}
	if payer.run.Limits, payer.spent = trial.run.Limits, false; payer != g && payer.run.IsGroup() {
		p.journal.putRun(payer.run)
	}
	p.working.Add(1)
	return nil
}

func (p *Pool) open(f *Flow, conductor Conductor) {
	ctx, interrupt := context.WithCancel(context.Background())
	g := f.group
	f.interrupt, g.flow = interrupt, f
	p.keep(g)
	p.audit(model.ActionStart, g.run.ID, "workflow "+g.run.Handle+": "+g.run.Title)
	f.refresh()
	if p.closed {
		f.stop(cancelled(model.ReasonDaemonStopped))
	} else if g.hasLostLead() {
		p.stopChildren(g.lead)
	}
	p.working.Go(func() {
		defer interrupt()
		p.mu.Lock()
		defer p.mu.Unlock()
		var outcome Outcome
		if err := p.makeWorktree(ctx, &g.run, f.env); err != nil {
			outcome = Outcome{Status: model.StatusFailed, Reason: err.Error()}
		} else {
			p.unlocked(func() { outcome = conductor(ctx, f) })
		}
		f.finish(outcome)
	})
}

// stop interrupts the conductor. The first reason stands.
func (f *Flow) stop(why ending) {
	f.ending = cmp.Or(f.ending, &why)
	f.interrupt()
}

// finish ends the run, once its last workers have.
func (f *Flow) finish(outcome Outcome) {
	p, g := f.pool, f.group
	if f.ending != nil {
		outcome = Outcome{Status: f.ending.status, Reason: f.ending.reason()}
	}
	for len(g.active)+len(g.queue) > 0 {
		if outcome.Status != model.StatusCompleted {
			p.stopGroup(g, cancelled("its workflow has ended"))
		}
		left := slices.Concat(g.active, g.queue) // a person may have continued one
		p.unlocked(func() { _ = awaitEnds(context.Background(), left) })
	}
	if last := g.run.Worktree; last != nil {
		now, err := p.settle(*last, f.env, nil)
		if g.run.Worktree = &now; err != nil {
			p.addWarnings(&g.run, unsettled(now, err))
		}
	}
	g.flow, g.run.Result = nil, outcome.Result
	g.run.SetStatus(outcome.Status, outcome.Reason, time.Now())
	p.journal.putRun(g.run)
	p.audit(model.ActionStop, g.run.ID, describeEnd(outcome.Status, outcome.Reason))
	p.letGo(g)
	if g.lead != nil {
		p.refresh(g.lead)
	}
	close(f.ended)
}

// SetActivity says what the run is doing now.
func (f *Flow) SetActivity(activity string) {
	f.pool.mu.Lock()
	defer f.pool.mu.Unlock()
	f.group.run.Activity = activity
	f.refresh()
}

// Warn tells the user some things, each once.
func (f *Flow) Warn(warnings ...string) {
	f.pool.mu.Lock()
	defer f.pool.mu.Unlock()
	f.pool.addWarnings(&f.group.run, warnings...)
}

// Note adds what has happened to the run's trace.
func (f *Flow) Note(label string, isFailure bool) { f.pool.note(f.group.run.ID, label, isFailure) }

// Spent names the limit that leaves the tree no room for another worker, or returns "".
func (f *Flow) Spent() string {
	f.pool.mu.Lock()
	defer f.pool.mu.Unlock()
	return f.group.payer.limitReached(atLimit)
}
