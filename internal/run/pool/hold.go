package pool

import (
	"context"
	"slices"
	"time"

	"covey/internal/model"
)

// Hold keeps a worker from ending when its turn does: it rests, without a
// process, until it is told something or no holder is left.
func (p *Pool) Hold(runID, holder string, held bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if w := p.workers[runID]; w != nil {
		if w.holders = slices.DeleteFunc(w.holders, func(h string) bool { return h == holder }); held {
			w.holders = append(w.holders, holder)
		}
		w.roused.Notify()
	}
}

// Release ends a hold on a worker that has no other, and waits for the worker's end.
func (p *Pool) Release(ctx context.Context, runID, holder string) error {
	p.mu.Lock()
	w := p.workers[runID]
	p.mu.Unlock()
	if w == nil {
		return nil
	}
	p.Hold(runID, holder, false)
	return awaitEnds(ctx, []*worker{w})
}

// Resting reports whether a worker's turn is over and it has nothing to answer.
func (p *Pool) Resting(runID string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	w := p.workers[runID]
	return w != nil && w.resting && len(w.prompts) == 0 && w.ending == nil
}

// Tell gives a live worker a message of covey's own, and reports whether it took it.
func (p *Pool) Tell(runID, message string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	w := p.workers[runID]
	return w != nil && w.ending == nil && w.take(message) == nil
}

// rest waits for as long as a worker is held and has nothing to answer. A team's
// member lends out its slot meanwhile: it may be waiting for one that is queued.
func (p *Pool) rest(ctx context.Context, w *worker) {
	for len(w.holders) > 0 && len(w.prompts) == 0 && w.ending == nil {
		w.resting, w.run.Activity, w.run.UpdatedAt = true, "", time.Now()
		p.refresh(w)
		p.journal.putRun(w.run) // its holders watch the store, and its status may be the same
		if w.run.Role == model.RoleTeamWorker {
			p.freeSlot(w)
			p.dispatch()
		}
		p.awaitRouse(ctx, w)
	}
	w.resting = false
	for w.needsSlot() && !p.takeSlot(w) {
		p.setStatus(w, model.StatusPending, "")
		p.awaitRouse(ctx, w)
	}
}

func (p *Pool) awaitRouse(ctx context.Context, w *worker) {
	p.unlocked(func() {
		select {
		case <-w.roused:
		case <-ctx.Done():
		}
	})
}
