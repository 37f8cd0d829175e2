package pool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/store"
	"covey/internal/text"
)

const (
	firstBackOff, longestBackOff = time.Second, 30 * time.Second
	// startLimit bounds the start of a harness, during which the worker's own clock stands still.
	startLimit = 3 * time.Minute
	// maxStepsPerCall has the token limit bound the size of a trace.
	maxStepsPerCall = 5000
)

// work takes a worker that has a slot through its attempts, to its end.
func (p *Pool) work(ctx context.Context, w *worker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	defer w.interrupt()

	var err error
	if len(w.prompts) == 0 {
		p.setStatus(w, model.StatusRunning, "")
		p.rest(ctx, w)
	}
	for retries := 0; w.ending == nil && len(w.prompts) > 0; {
		var unread []string
		if unread, err = p.attempt(ctx, w); err == nil {
			hadFollowUps := len(w.followUps()) > 0
			w.prompts, w.resume, retries = unread, w.run.SessionID, 0
			if hadFollowUps {
				p.putAssignment(w)
			}
			p.rest(ctx, w)
			continue
		}
		if taken := len(w.prompts) - len(unread); taken > 1 && w.run.SessionID != "" {
			// The earlier prompts may have been answered, so their work must not start over.
			w.prompts, w.resume = w.prompts[taken-1:], w.run.SessionID
		}
		if !p.recover(ctx, w, err, &retries) {
			w.prompts = unread
			break
		}
	}
	if children := p.stopChildren(w); len(children) > 0 {
		w.ending = cmp.Or(w.ending, &ending{}) // it takes no more messages
		p.unlocked(func() { _ = awaitEnds(context.Background(), children) })
	}
	p.settleWorktree(w)
	p.finish(w, err)
	p.spareQueue(w.group, err)
	p.dispatch()
}

// attempt runs a worker's driver once, and returns the messages that it did not take.
func (p *Pool) attempt(ctx context.Context, w *worker) (unread []string, err error) {
	with, commands := w.chain[0], make(chan harness.Command, commandRoom)
	w.run.Attempts++
	w.run.Activity = "Starting " + with.Harness
	p.setStatus(w, model.StatusPending, "")
	p.audit(model.ActionStart, w.run.ID, fmt.Sprintf("agent %s on %s, permissions %s: %s", with.Name, with.Harness, with.Permissions, w.run.Title))
	if err := p.makeWorktree(ctx, &w.run, w.env); err != nil {
		return w.prompts, err
	}
	spec := w.spec(with)
	w.commands = commands

	ctx, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	overdue := time.AfterFunc(startLimit, func() {
		abandon(harness.Faultf(harness.CauseTransient, "%s did not start within %s", with.Harness, model.Duration(startLimit)))
	})
	defer overdue.Stop()

	p.unlocked(func() {
		if err = checkDir(spec.Dir); err != nil { // it may have gone while the worker waited
			return
		}
		err = with.driver.Run(ctx, spec, commands, func(event harness.Event) {
			p.mu.Lock()
			p.observe(w, event)
			p.mu.Unlock()
			if event.Started != nil {
				overdue.Stop()
			}
			if event.Started != nil || event.Reserved != "" {
				// The session must be known for the worker's before its transcript can be read.
				_ = p.journal.flush(ctx) // while the store cannot be written, nothing is read into it
			}
		})
	})
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	p.measureWorktree(ctx, w)

	w.commands = nil
	for len(w.asks) > 0 {
		p.closeAsk(w, w.asks[0], model.AskWithdrawn)
	}
	for len(commands) > 0 {
		if command := <-commands; command.Message != "" {
			unread = append(unread, command.Message)
		}
	}
	return unread, err
}

// observe takes in news from a worker's driver.
func (p *Pool) observe(w *worker, event harness.Event) {
	switch {
	case event.Reserved != "":
		p.bind(w, event.Reserved)
	case event.Started != nil:
		p.bind(w, event.Started.SessionID)
		w.run.SessionID, w.run.Activity = event.Started.SessionID, ""
		p.setStatus(w, model.StatusRunning, "")
		p.refresh(w)
	case event.Call != nil:
		if w.run.Model == w.chain[0].Model {
			w.run.Model = cmp.Or(event.Call.Model, w.run.Model)
		}
		p.meter(w, *event.Call)
	case event.Bill != nil:
		p.applyBill(w, *event.Bill)
	case event.Step != nil:
		p.keepStep(w, *event.Step)
	case event.Activity != "":
		w.run.Activity = harness.Label(event.Activity)
	case event.Result != "":
		w.run.Result = text.Head(event.Result, model.MaxResultSize)
	case event.Ask != nil:
		p.raise(w, *event.Ask)
	case event.Withdrawn != "":
		p.withdraw(w, event.Withdrawn)
	}
	w.run.UpdatedAt = time.Now()
	p.journal.putRun(w.run)
}

// keepStep adds a step to a worker's trace, unless its harness floods it.
func (p *Pool) keepStep(w *worker, step model.Step) {
	if w.stepsSinceCall++; w.stepsSinceCall <= maxStepsPerCall {
		p.addStep(w.run.ID, step)
	} else if w.stepsSinceCall == maxStepsPerCall+1 {
		p.warn(w, fmt.Sprintf("%s reported over %s steps without a model call, so a trace leaves some out", w.run.Harness, text.Count(maxStepsPerCall)))
	}
}

func (p *Pool) bind(w *worker, sessionID string) {
	name, runID := w.run.Harness, w.run.ID
	p.journal.add(func(tx *store.Tx) { tx.BindSession(name, sessionID, runID) })
}

// recover prepares another attempt after a fault that may pass: a retry after a
// pause, or else one by the fallback agent. It reports whether there is one.
func (p *Pool) recover(ctx context.Context, w *worker, err error, retries *int) bool {
	fault, ok := errors.AsType[*harness.Fault](err)
	if !ok || fault.Cause != harness.CauseTransient || w.ending != nil {
		return false
	}
	if w.limitReached(atLimit)+w.group.payer.limitReached(atLimit) != "" {
		return false
	}
	cause := text.Line(fault.Reason, reasonLength)
	switch allowed := w.chain[0].Retries; {
	case *retries < allowed:
		pause := backOff(*retries)
		*retries++
		p.postpone(w, fmt.Sprintf("retry %d of %d in %s, after: %s", *retries, allowed, text.Duration(pause), cause))
		p.unlocked(func() {
			select {
			case <-time.After(pause):
			case <-ctx.Done():
			}
		})
	case len(w.chain) > 1 && w.resume == "": // no other agent can continue a conversation
		w.chain, *retries = w.chain[1:], 0
		next := w.chain[0]
		w.run.Agent, w.run.Harness, w.run.Kind, w.run.Model, w.run.SessionID = next.Name, next.Harness, next.Kind, next.Model, ""
		p.putAssignment(w)
		p.postpone(w, fmt.Sprintf("agent %s takes over, after: %s", next.Name, cause))
	default:
		return false
	}
	return true
}

func (p *Pool) postpone(w *worker, reason string) {
	w.run.Activity = ""
	p.setStatus(w, model.StatusPending, reason)
	p.note(w.run.ID, reason, true)
}

// backOff doubles with each retry, and varies so that workers that failed together do not return together.
func backOff(earlierRetries int) time.Duration {
	const mostDoublings = 16 // well past the longest pause, and short of an overflow
	pause := min(firstBackOff<<min(earlierRetries, mostDoublings), longestBackOff)
	return pause + rand.N(pause/4)
}
