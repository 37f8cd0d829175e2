package pool

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"covey/internal/config"
	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/run/plan"
)

const (
	// startTimeout bounds the start of a harness, during which the worker's own clock stands still.
	startTimeout = 3 * time.Minute
	// sessionWriteTimeout bounds the one wait of a driver for the store.
	sessionWriteTimeout = 250 * time.Millisecond
)

// startAttemptLocked has a goroutine run a worker's driver once.
func (p *Pool) startAttemptLocked(n *node) {
	w, profile := n.worker, n.worker.profile()
	if p.isSuspended {
		p.setPhaseLocked(n, phaseSuspended)
		return
	}
	if !w.isMidAttempt {
		n.run.Attempts++
	}
	w.tokensBefore, w.hasCalledTool, w.isMidAttempt = n.run.Usage.Counted(), false, false
	n.run.Activity = "Starting " + profile.Harness
	n.resetCheck()
	p.setPhaseLocked(n, phaseStarting)
	p.audit(model.ActionStart, n.run.ID,
		fmt.Sprintf("agent %s on %s, permissions %s: %s", profile.Name, profile.Harness, profile.Permissions, n.run.Title))

	ctx, interrupt := context.WithCancelCause(context.Background())
	w.interrupt = interrupt
	env := w.terms.Env
	p.goroutines.Go(func() {
		defer interrupt(nil)
		err := p.addWorktree(ctx, n, env)
		if err != nil {
			err = cmp.Or(context.Cause(ctx), err)
		} else {
			p.readCheckDefinition(n)
			err = harness.Contain(func() error { return p.runDriver(ctx, n, profile) })
			p.commitWork(n, env)
		}
		p.withLock(func() { p.endAttemptLocked(n, err) })
	})
}

// runDriver gives a worker's prompts to its driver, and returns when that does.
func (p *Pool) runDriver(ctx context.Context, n *node, profile plan.Profile) error {
	var spec harness.Spec
	var subject config.Subject
	var isSuspended bool
	var noQuota *harness.Fault
	commands := make(chan harness.Command, commandBuffer)
	p.withLock(func() {
		w := n.worker
		spec, subject = w.terms.Spec(n.run), n.subject()
		spec.Prompt, spec.Resume = strings.Join(w.prompts, "\n\n"), w.resume
		w.commands, w.given, isSuspended = commands, len(w.prompts), p.isSuspended
		noQuota = p.quotaFaultLocked(profile.Harness)
	})
	if isSuspended { // while its worktree was being made
		return errSuspended
	}
	if noQuota != nil {
		return noQuota
	}
	if err := plan.CheckDir(spec.Dir); err != nil { // it may have gone while the worker waited
		return err
	}
	program, found := profile.FindProgram(spec.Env) // an upgrade may have moved it
	if !found {
		return missingProgram(profile.Harness)
	}
	spec.Program = program.Path

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	overdue := time.AfterFunc(startTimeout, func() {
		cancel(harness.Faultf(harness.CauseTransient, "%s did not start within %s", profile.Harness, model.Duration(startTimeout)))
	})
	defer overdue.Stop()

	hasSession := spec.Resume != ""
	err := profile.Driver.Run(ctx, spec, commands, func(event harness.Event) {
		if event.Started != nil {
			overdue.Stop()
			p.withLock(func() { p.startedPrograms[profile.Harness] = program })
		}
		if event.Ask != nil { // outside the mutex, since it reads files
			judged := *event.Ask
			judged.Ruling = p.rules.Judge(ctx, subject, judged)
			event.Ask = &judged
		}
		var branch string
		if event.Started != nil || event.Step != nil && !event.Step.EndedAt.IsZero() { // a tool may have changed it
			branch = config.CheckoutBranch(spec.Dir)
		}
		p.withLock(func() {
			p.moveToBranchLocked(n, branch)
			p.observeLocked(n, event)
		})
		if !hasSession && (event.Reserved != "" || event.Started != nil) {
			hasSession = true
			p.awaitSessionWrite(ctx)
		}
	})
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil && overdue.Stop() { // it never started
		return p.blameUpgrade(profile, spec.Env, err)
	}
	return err
}

// awaitSessionWrite holds a driver that has just named a new session, and has yet to prompt it. Were the daemon killed
// before the store has the session, its transcript would pass for a watched run's. A busy store is not waited for.
func (p *Pool) awaitSessionWrite(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, sessionWriteTimeout)
	defer cancel()
	_ = p.journal.Flush(ctx) // the reservation stands either way
}

// endAttemptLocked decides what follows an attempt: another, a rest, or the worker's end.
func (p *Pool) endAttemptLocked(n *node, err error) {
	w := n.worker
	unread := w.closeCommands()
	taken := len(w.prompts) - len(unread)
	p.withdrawAsksLocked(n, func(open openAsk) bool { return !open.isParked })
	if unseen, isCut := n.cutShort(err, w.prompts[:taken]); isCut && w.ending == nil {
		p.suspendAttemptLocked(n, slices.Concat(unseen, unread))
		return
	}
	p.withdrawAsksLocked(n, everyAsk)
	if !p.isSuspended {
		n.earlyAnswers = nil // it has had its chance to ask again
	}
	if err == nil {
		p.passProbeLocked(n, harness.CauseQuota)
		hadFollowUps := len(w.followUps()) > 0
		w.prompts, w.resume, w.retries, w.isMidAttempt = unread, n.run.SessionID, 0, true
		n.dequeueAllBut(unread)
		if hadFollowUps {
			p.putAssignmentLocked(n)
		}
		p.advanceLocked(n)
		return
	}

	tookFollowUp := taken > w.given && n.run.SessionID != "" // those that it began with are one prompt
	if tookFollowUp {
		// The earlier prompts may have been answered, so their work must not start over.
		w.prompts, w.resume = w.prompts[taken-1:], n.run.SessionID
	}
	if w.ending == nil && p.retryLocked(n, err, tookFollowUp) {
		return
	}
	w.prompts = unread
	p.finishLocked(n, failedWith(err))
	p.spareQueueLocked(n, err)
}

// closeCommands returns the prompts that the attempt's driver has not taken.
func (w *worker) closeCommands() (unread []string) {
	if w.commands == nil { // it was never called
		return w.prompts
	}
	for len(w.commands) > 0 {
		if command := <-w.commands; command.Message != "" {
			unread = append(unread, command.Message)
		}
	}
	unread = append(unread, w.prompts[len(w.prompts)-w.withheld:]...)
	w.commands, w.withheld = nil, 0
	return unread
}

// advanceLocked moves on a worker that is between turns, by what it has to answer and who holds it.
func (p *Pool) advanceLocked(n *node) {
	w := n.worker
	hasPrompts := len(w.prompts) > 0
	isDone := !hasPrompts && len(w.holders) == 0
	switch {
	case w.ending == nil && isDone && n.needsCheck():
		p.startCheckLocked(n)
	case w.ending != nil || isDone:
		p.finishLocked(n, completed())
	case hasPrompts && w.phase == phaseResting:
		p.setPhaseLocked(n, phaseQueued)
	case hasPrompts:
		p.startAttemptLocked(n)
	case w.phase != phaseResting:
		n.run.Activity = ""
		p.setPhaseLocked(n, phaseResting)
	}
}
