package pool

import (
	"cmp"
	"context"
	"slices"

	"covey/internal/config"
	"covey/internal/harness"
	"covey/internal/model"
)

// maxWaitingMessages bounds the messages that a worker has yet to answer.
const maxWaitingMessages = 100

// Send gives a worker a message. One that has ended is queued again, to go on
// with its conversation.
func (p *Pool) Send(ctx context.Context, runID string, req model.SendRequest, settings *config.Settings) error {
	if err := req.Validate(); err != nil {
		return err
	}
	_, untraced := p.trace(ctx, req.Env, runID)
	told, err := p.tellLive(ctx, runID, req)
	if err == nil && !told {
		err = p.reopen(ctx, runID, req, settings)
	}
	if err != nil {
		return err
	}
	p.warnLive(runID, untraced)
	return p.acknowledge(ctx)
}

// tellLive gives a message to a worker, unless it has ended. It waits for the end of one that is being stopped.
func (p *Pool) tellLive(ctx context.Context, runID string, req model.SendRequest) (told bool, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	w := p.workers[runID]
	if w == nil {
		return false, nil
	}
	if w.ending == nil {
		return true, p.tell(w, req)
	}
	p.unlocked(func() { err = awaitEnds(ctx, []*worker{w}) })
	return false, err
}

// tell applies a request to a worker that is live, or about to be.
func (p *Pool) tell(w *worker, req model.SendRequest) error {
	if err := w.setLimits(req.Limits); err != nil {
		return err
	}
	if err := w.take(req.Message); err != nil {
		return err
	}
	for i := range w.chain {
		w.chain[i].Permissions = cmp.Or(req.Permissions, w.chain[i].Permissions)
	}
	for _, open := range slices.Clone(w.asks) {
		if p.answerByPolicy(w, open) {
			p.closeAsk(w, open, model.AskAnswered)
		}
	}
	if w.run.Status.Ended() {
		w.earlierResult, w.run.Result = w.run.Result, ""
	}
	p.putAssignment(w)
	p.audit(model.ActionSend, w.run.ID, harness.Label(req.Message))
	if w.run.Status.Ended() {
		p.enqueue(w)
		p.setStatus(w, model.StatusPending, "")
	} else {
		p.setStatus(w, w.run.Status, w.run.Reason) // stores the limits, and sets the alarm by them
	}
	p.dispatch()
	return nil
}

// setLimits replaces the limits of a worker and its tree that are set, unless that leaves no room.
func (w *worker) setLimits(to model.Limits) error {
	g := w.group.payer
	own, shared := w.run.Limits, g.run.Limits
	w.run.Limits = model.Limits{MaxTokens: to.MaxTokens, Timeout: to.Timeout}.Or(own)
	g.run.Limits = model.Limits{MaxWorkers: to.MaxWorkers, MaxTotalTokens: to.MaxTotalTokens, MaxCost: to.MaxCost}.Or(shared)
	reason, flags := w.limitReached(atLimit), "--max-tokens or --timeout"
	if reason == "" {
		reason, flags = g.limitReached(atLimit), "--max-total-tokens or --max-cost"
	}
	if reason == "" {
		g.spent = false
		return nil
	}
	w.run.Limits, g.run.Limits = own, shared
	return model.Conflict("worker %s has no room to go on (%s)", model.ShortID(w.run.ID), reason).
		WithFix("Raise the limit with %s. It covers what has been used already.", flags)
}

// reopen reads an ended worker back from the store, and tells it a message.
func (p *Pool) reopen(ctx context.Context, runID string, req model.SendRequest, settings *config.Settings) error {
	p.reopening.Lock()
	defer p.reopening.Unlock()
	if told, err := p.tellLive(ctx, runID, req); told || err != nil { // another message has just reopened it
		return err
	}
	w, err := p.load(ctx, runID, req.Env, req.Limits.Or(settings.Limits))
	if err != nil {
		return err
	}
	dir, err := workplace(w.run, w.terms)
	if err == nil {
		err = w.check(ctx, dir)
	}
	if err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return model.ErrStopping()
	}
	p.maxProcesses = settings.MaxProcesses
	return p.tell(w, req)
}

func (p *Pool) load(ctx context.Context, runID string, env model.Env, limits model.Limits) (*worker, error) {
	detail, err := p.storedRun(ctx, runID)
	if err != nil {
		return nil, err
	}
	if !detail.IsWorker() {
		return nil, model.Invalid("run %s is a %s, not a worker", model.ShortID(runID), detail.Role).
			WithFix(`Messages go to covey's own workers; "covey show %s" lists this run's.`, model.ShortID(runID))
	}
	assignment, err := p.store.Assignment(ctx, runID)
	if err != nil {
		return nil, err
	}
	with, err := p.resolve(assignment.Agent, env)
	if err != nil {
		return nil, err
	}
	g, err := p.loadGroup(ctx, detail.ParentID, limits)
	if err != nil {
		return nil, err
	}
	w := newWorker(g, detail.Run, assignment, []profile{with}, p.workerEnv(env, detail.Cwd))
	if w.resume = w.run.SessionID; w.resume == "" {
		w.prompts = []string{assignment.Task} // it never started
	}
	return w, nil
}

// loadGroup returns a parent's group. A new one, unless it is a batch or a workflow, gets the given limits.
func (p *Pool) loadGroup(ctx context.Context, id string, limits model.Limits) (*group, error) {
	p.mu.Lock()
	g, lead := p.group(id), p.workers[id]
	if g != nil && lead != nil { // the group may be from before its lead was reopened
		g.lead, g.payer = lead, lead.group.payer
	}
	p.mu.Unlock()
	if g != nil {
		return g, nil
	}
	parent, err := p.storedRun(ctx, id)
	if g = newGroup(parent.Run); !g.run.IsGroup() {
		g.run.Limits, g.run.TreeUsage = limits, model.Usage{}
	}
	for _, child := range parent.Children {
		if child.IsWorker() {
			g.tally[child.Status]++
		}
		if !g.run.IsGroup() && !child.IsWatched() { // a watched session's own spend is not covey's to limit
			g.run.TreeUsage = g.run.TreeUsage.Add(child.TreeUsage)
		}
	}
	if lead != nil {
		g.lead, g.payer = lead, lead.group.payer
	} else if err == nil {
		err = p.link(ctx, g, limits)
	}
	return g, err
}

// storedRun reads a run with all the changes that the pool has made to it.
func (p *Pool) storedRun(ctx context.Context, id string) (model.RunDetail, error) {
	if err := p.journal.flush(ctx); err != nil {
		return model.RunDetail{}, err
	}
	return p.store.Run(ctx, id)
}
