package pool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"covey/internal/model"
	"covey/internal/policy/budget"
	"covey/internal/run/check"
	"covey/internal/text"
)

// checking is what a worker that has a check keeps for it.
type checking struct {
	// definition is the files that define the check, as the worker found them. It is nil until its first attempt.
	definition check.Definition
	// touchedEarlier are those that it had changed before a follow-up.
	touchedEarlier []string
	// failures counts the failed checks that have gone back to it since a person's last message.
	failures int
}

// needsCheck reports whether a worker's work has yet to be checked as it is now.
func (n *node) needsCheck() bool {
	return n.run.Check != nil && n.run.Check.Status != model.CheckPassed && n.run.Attempts > 0
}

// resetCheck takes back the verdict on a worker that goes on.
func (n *node) resetCheck() {
	if n.run.Check != nil {
		n.run.Check = n.run.Check.With(model.CheckPending)
	}
}

// readCheckDefinition notes what defines a worker's check, before the worker can change that.
func (p *Pool) readCheckDefinition(n *node) {
	var run model.Run
	var isRead bool
	p.withLock(func() { run, isRead = n.run, n.worker.checking.definition != nil })
	if run.Check == nil || isRead {
		return
	}
	definition := check.ReadDefinition(*run.Check, run.Cwd)
	p.withLock(func() { n.worker.checking.definition, n.worker.checking.touchedEarlier = definition, run.Check.Touched })
}

// startCheckLocked has a goroutine run a worker's check.
func (p *Pool) startCheckLocked(n *node) {
	w := n.worker
	if p.isSuspended {
		p.setPhaseLocked(n, phaseSuspended)
		return
	}
	n.run.Check, n.run.Activity = n.run.Check.With(model.CheckRunning), text.Line("Checking: "+n.run.Check.Command, reasonLength)
	p.setPhaseLocked(n, phaseChecking)

	ctx, interrupt := context.WithCancelCause(context.Background())
	w.interrupt = interrupt
	run, before, env := n.run, w.checking, w.terms.Env.With(model.RunVariable, n.run.ID)
	p.goroutines.Go(func() {
		defer interrupt(nil)
		started := *run.Check
		touched := slices.Concat(before.touchedEarlier, check.ReadDefinition(started, run.Cwd).Changes(before.definition))
		started.Touched = slices.Compact(slices.Sorted(slices.Values(touched)))
		var checked *model.Check
		var err error
		p.withByproducts(n, env, func() {
			checked, err = check.Run(ctx, started, run.Cwd, env, func(step model.Step) { p.addStep(run.ID, step) })
		})
		p.withLock(func() { p.endCheckLocked(n, checked, err, errors.Is(context.Cause(ctx), errSuspended)) })
	})
}

// endCheckLocked decides what follows a check: the worker's end, or another turn.
func (p *Pool) endCheckLocked(n *node, checked *model.Check, err error, isCutShort bool) {
	w := n.worker
	n.run.Check, n.run.Activity = checked, ""
	switch exhausted := cmp.Or(budget.OfWorker(n.run, time.Now()).Reason(), p.exhaustedLimitLocked(n)); {
	case err != nil && isCutShort: // it is still pending, and so runs again
	case err != nil:
		p.finishLocked(n, failedWith(fmt.Errorf("run the check: %w", err)))
		return
	case checked.Status == model.CheckPassed, w.ending != nil:
	case len(w.prompts) > 0: // a person has had more to say meanwhile
		w.prompts = slices.Insert(w.prompts, 0, check.Feedback(*checked))
	case w.checking.failures >= checked.Retries:
		p.finishLocked(n, failed(check.Reason(*checked)))
		return
	case exhausted != "":
		p.finishLocked(n, failed(check.Reason(*checked)+"; "+exhausted))
		return
	default:
		w.checking.failures++
		w.prompts, w.isMidAttempt = []string{check.Feedback(*checked)}, false
	}
	p.advanceLocked(n)
}
