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
	told, err := p.tellLive(ctx, runID, req)
	if err == nil && !told {
		err = p.reopen(ctx, runID, req, settings)
	}
	if err != nil {
		return err
	}
	return p.journal.flush(ctx)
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
	p.unlocked(func() {
		select {
		case <-w.ended:
		case <-ctx.Done():
			err = ctx.Err()
		}
	})
	return false, err
}

// tell applies a request to a worker that is live, or about to be.
func (p *Pool) tell(w *worker, req model.SendRequest) error {
	if len(w.prompts) > maxWaitingMessages || len(w.commands) == commandRoom {
		return model.Conflict("worker %s has %d messages yet to answer", model.ShortID(w.run.ID), len(w.prompts)).
			WithFix(`Wait for it with "covey wait", then send again.`)
	}
	if err := w.setLimits(req.Limits); err != nil {
		return err
	}
	for i := range w.chain {
		w.chain[i].Permissions = cmp.Or(req.Permissions, w.chain[i].Permissions)
	}
	w.prompts = append(w.prompts, req.Message)
	if w.commands != nil {
		w.commands <- harness.Command{Message: req.Message}
	}
	for _, open := range slices.Clone(w.asks) {
		if p.answerByPolicy(w, open) {
			p.closeAsk(w, open, model.AskAnswered)
		}
	}
	p.putAssignment(w)
	p.audit(model.ActionSend, w.run.ID, harness.Label(req.Message))
	if w.run.Status.Ended() {
		w.earlierResult, w.run.Result = w.run.Result, ""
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
	t := w.tree
	own, shared := w.run.Limits, t.run.Limits
	w.run.Limits = model.Limits{MaxTokens: to.MaxTokens, Timeout: to.Timeout}.Or(own)
	t.run.Limits = model.Limits{MaxWorkers: to.MaxWorkers, MaxTotalTokens: to.MaxTotalTokens, MaxCost: to.MaxCost}.Or(shared)
	reason, flags := w.limitReached(atLimit), "--max-tokens or --timeout"
	if reason == "" {
		reason, flags = t.limitReached(atLimit), "--max-total-tokens or --max-cost"
	}
	if reason == "" {
		t.spent = false
		return nil
	}
	w.run.Limits, t.run.Limits = own, shared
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
	w, err := p.load(ctx, runID, req.Env)
	if err != nil {
		return err
	}
	if err := w.chain[0].driver.Check(ctx, w.spec(w.chain[0])); err != nil {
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

func (p *Pool) load(ctx context.Context, runID string, env model.Env) (*worker, error) {
	detail, err := p.storedRun(ctx, runID)
	if err != nil {
		return nil, err
	}
	if !detail.IsWorker() {
		return nil, model.Invalid("run %s is a %s, not a worker", model.ShortID(runID), detail.Role).
			WithFix(`Messages go to covey's own workers; "covey show %s" lists those of a batch.`, model.ShortID(runID))
	}
	if err := checkDir(detail.Cwd); err != nil {
		return nil, err
	}
	assignment, err := p.store.Assignment(ctx, runID)
	if err != nil {
		return nil, err
	}
	with, err := p.resolve(assignment.Agent, env)
	if err != nil {
		return nil, err
	}
	t, err := p.loadTree(ctx, detail.ParentID)
	if err != nil {
		return nil, err
	}
	w := newWorker(t, detail.Run, assignment.Task, []profile{with}, p.workerEnv(env, detail.Cwd))
	if w.resume = w.run.SessionID; w.resume == "" {
		w.prompts = []string{w.task} // it never started
	}
	return w, nil
}

func (p *Pool) loadTree(ctx context.Context, id string) (*tree, error) {
	p.mu.Lock()
	t := p.tree(id)
	p.mu.Unlock()
	if t != nil {
		return t, nil
	}
	batch, err := p.storedRun(ctx, id)
	t = &tree{run: batch.Run, tally: model.Tally{}}
	for _, child := range batch.Children {
		t.tally[child.Status]++
	}
	return t, err
}

// storedRun reads a run with all the changes that the pool has made to it.
func (p *Pool) storedRun(ctx context.Context, id string) (model.RunDetail, error) {
	if err := p.journal.flush(ctx); err != nil {
		return model.RunDetail{}, err
	}
	return p.store.Run(ctx, id)
}
