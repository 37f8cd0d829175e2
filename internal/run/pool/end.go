package pool

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"covey/internal/model"
	"covey/internal/text"
)

// ending is how a worker is to end, or with no status, that it ends by itself.
// The reason is worked out last, when its figures are final.
type ending struct {
	status model.Status
	reason func() string
}

func cancelled(reason string) ending {
	return ending{model.StatusCancelled, func() string { return reason }}
}

func failed(reason string) ending {
	return ending{model.StatusFailed, func() string { return reason }}
}

// Cancel stops a worker, or all workers under any other run, and returns when
// they are gone. A run that has ended stays as it is.
func (p *Pool) Cancel(ctx context.Context, runID, reason string) error {
	return p.end(ctx, runID, cancelled(reason))
}

// Fail is like Cancel, but the workers fail.
func (p *Pool) Fail(ctx context.Context, runID, reason string) error {
	return p.end(ctx, runID, failed(reason))
}

func (p *Pool) end(ctx context.Context, runID string, why ending) error {
	p.mu.Lock()
	w, groups := p.workers[runID], p.groupsUnder(runID)
	if w != nil || len(groups) > 0 {
		p.audit(model.ActionCancel, runID, why.reason())
	}
	var stopping []*worker
	if w != nil {
		stopping = append(stopping, w)
		p.stop(w, why)
	}
	var flows []*Flow
	for _, g := range groups {
		if stopping = append(stopping, p.stopGroup(g, why)...); g.flow != nil {
			flows = append(flows, g.flow)
		}
	}
	p.mu.Unlock()
	if err := cmp.Or(awaitEnds(ctx, stopping), awaitEnds(ctx, flows)); err != nil {
		return err
	}
	return p.acknowledge(ctx)
}

// stop ends a queued worker, and interrupts an active one. The first reason stands.
func (p *Pool) stop(w *worker, why ending) {
	if w.ending != nil {
		return
	}
	w.ending = &why
	p.stopChildren(w)
	if w.interrupt != nil {
		w.interrupt()
	} else {
		p.finish(w, nil)
	}
}

// stopGroup stops all workers of a group for one reason, and returns those that have yet to end.
func (p *Pool) stopGroup(g *group, why ending) []*worker {
	if g.flow != nil {
		g.flow.stop(why)
	}
	p.stopQueued(g, why)
	for _, w := range g.active {
		p.stop(w, why)
	}
	return slices.Clone(g.active)
}

func (p *Pool) stopQueued(g *group, why ending) {
	queue := g.queue
	g.queue = nil
	for _, w := range queue {
		p.stop(w, why)
	}
}

// stopChildren stops a worker's own workers, and returns those that have yet to end.
func (p *Pool) stopChildren(w *worker) (stopping []*worker) {
	for _, g := range p.groupsUnder(w.run.ID) {
		stopping = append(stopping, p.stopGroup(g, cancelled("its parent has ended"))...)
	}
	return stopping
}

// finish ends a worker of which nothing runs any more.
func (p *Pool) finish(w *worker, err error) {
	status, reason := model.StatusCompleted, ""
	if w.ending != nil && w.ending.status != "" {
		status, reason = w.ending.status, w.ending.reason()
	} else if err != nil {
		status, reason = model.StatusFailed, text.Line(err.Error(), reasonLength)
	}
	if status != model.StatusCompleted {
		w.run.Result = cmp.Or(w.run.Result, w.earlierResult)
		for _, label := range w.followUps() {
			p.note(w.run.ID, "not delivered: "+label, true)
		}
	}
	if w.run.Attempts == 0 {
		w.run.Worktree = neverMade(w.run)
	}
	p.setStatus(w, status, reason)
	outcome := describeEnd(status, reason)
	if status != model.StatusCompleted {
		p.note(w.run.ID, outcome, status == model.StatusFailed)
	}
	p.audit(model.ActionStop, w.run.ID, outcome)
	p.release(w)
	close(w.ended)
}

func describeEnd(status model.Status, reason string) string {
	return strings.TrimSuffix(string(status)+": "+reason, ": ")
}

// Await returns a worker once it has ended. It reports false for one that was never started.
func (p *Pool) Await(ctx context.Context, runID string) (run model.Run, exists bool, err error) {
	if runID == "" { // a flush of the journal would only delay that answer
		return run, false, nil
	}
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
		if model.IsNotFound(err) {
			return run, false, nil
		}
		if err != nil || detail.Status.Ended() || w == nil {
			return detail.Run, err == nil, err
		}
	}
}

func (w *worker) done() <-chan struct{} { return w.ended }

func (f *Flow) done() <-chan struct{} { return f.ended }

func awaitEnds[T interface{ done() <-chan struct{} }](ctx context.Context, all []T) error {
	for _, each := range all {
		select {
		case <-each.done():
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}
