package pool

import (
	"cmp"
	"context"
	"slices"

	"covey/internal/config"
	"covey/internal/harness"
	"covey/internal/model"
)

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
