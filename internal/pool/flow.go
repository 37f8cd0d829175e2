package pool

import (
	"cmp"
	"context"
	"errors"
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

// pause is an ask of a flow's own.
type pause struct {
	model.Ask
	answer chan model.Answer
	record func(*store.Tx, model.Answer)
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
	for _, warning := range untraced {
		if !slices.Contains(run.Warnings, warning) {
			run.Warnings = append(slices.Clip(run.Warnings), warning)
		}
	}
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
	} else if g.lead != nil && (g.lead.ending != nil || g.lead.run.Status.Ended()) {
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
			p.addWarning(&g.run, unsettled(now, err))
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

// refresh gives the run the status that follows from its pauses and its workers.
func (f *Flow) refresh() {
	g, now := f.group, time.Now()
	g.run.SetStatus(model.StatusRunning, "", now)
	if reason := g.blockage(); reason != "" {
		g.run.SetStatus(model.StatusBlocked, reason, now)
	}
	f.pool.journal.putRun(g.run)
	if g.lead != nil {
		f.pool.refresh(g.lead)
	}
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
	for _, warning := range warnings {
		f.pool.addWarning(&f.group.run, warning)
	}
}

// Note adds what has happened to the run's trace.
func (f *Flow) Note(label string, failed bool) { f.pool.note(f.group.run.ID, label, failed) }

// Spent names the limit that leaves the tree no room for another worker, or returns "".
func (f *Flow) Spent() string {
	f.pool.mu.Lock()
	defer f.pool.mu.Unlock()
	return f.group.payer.limitReached(atLimit)
}

// Pause blocks the run on an ask until a person answers it or ctx ends. What record stores
// of the answer is stored before either the person or the caller goes on.
func (f *Flow) Pause(ctx context.Context, ask model.Ask, record func(*store.Tx, model.Answer)) (answer model.Answer, err error) {
	p := f.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	ask.ID, ask.RunID, ask.State, ask.CreatedAt = model.NewID(), f.group.run.ID, model.AskOpen, time.Now()
	open := pause{ask, make(chan model.Answer, 1), record}
	f.pauses = append(f.pauses, open)
	f.putAsk(ask)
	p.unlocked(func() {
		select {
		case answer = <-open.answer:
			err = p.journal.flush(ctx)
		case <-ctx.Done():
		}
	})
	f.closePause(ask.ID, model.AskWithdrawn) // unless it was answered
	return answer, cmp.Or(ctx.Err(), err)
}

func (f *Flow) answer(ask model.Ask, answer model.Answer) bool {
	if f.ending != nil {
		return false
	}
	open, wasOpen := f.closePause(ask.ID, model.AskAnswered)
	if wasOpen {
		f.pool.journal.add(func(tx *store.Tx) { open.record(tx, answer) })
		open.answer <- answer
		f.pool.auditAnswer(ask, answer, byPerson)
	}
	return wasOpen
}

func (f *Flow) closePause(askID string, state model.AskState) (closed pause, wasOpen bool) {
	i := slices.IndexFunc(f.pauses, func(open pause) bool { return open.ID == askID })
	if i < 0 {
		return closed, false
	}
	closed, f.pauses = f.pauses[i], slices.Concat(f.pauses[:i], f.pauses[i+1:])
	closed.State = state
	f.putAsk(closed.Ask)
	return closed, true
}

func (f *Flow) putAsk(ask model.Ask) {
	f.pool.journal.add(func(tx *store.Tx) { tx.PutAsk(ask) })
	f.refresh()
}

// Await returns a worker once it has ended. It reports false for one that was never started.
func (p *Pool) Await(ctx context.Context, runID string) (run model.Run, exists bool, err error) {
	for {
		p.mu.Lock()
		w := p.workers[runID]
		p.mu.Unlock()
		if w != nil {
			if err := awaitEnds(ctx, []*worker{w}); err != nil {
				return run, false, err
			}
		}
		detail, err := p.storedRun(ctx, runID)
		if problem, ok := errors.AsType[*model.Error](err); ok && problem.Code == model.CodeNotFound {
			return run, false, nil
		}
		if err != nil || detail.Status.Ended() || w == nil {
			return detail.Run, err == nil, err
		}
	}
}
