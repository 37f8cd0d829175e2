package pool

import (
	"cmp"
	"fmt"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/store"
	"covey/internal/text"
)

// maxStepsPerCall has the token limit bound the size of a trace.
const maxStepsPerCall = 5000

// observeLocked takes in an event from a worker's driver. It never waits for the store, which would hold up the next call's count.
func (p *Pool) observeLocked(n *node, event harness.Event) {
	w := n.worker
	switch {
	case event.Reserved != "":
		p.reserveSessionLocked(n, event.Reserved)
	case event.Started != nil:
		p.reserveSessionLocked(n, event.Started.SessionID)
		n.run.SessionID, n.run.Activity = event.Started.SessionID, ""
		n.dequeueAllBut(w.prompts[w.given:]) // the others are in its first prompt
		if w.phase == phaseStarting {
			p.setPhaseLocked(n, phaseWorking)
		}
		p.passProbeLocked(n, harness.CauseUpgrade)
	case event.Call != nil:
		if n.run.Model == w.profile().Model {
			n.run.Model = cmp.Or(event.Call.Model, n.run.Model)
		}
		p.chargeLocked(n, *event.Call)
		if n.run.Usage.Counted() > w.tokensBefore {
			p.passProbeLocked(n, harness.CauseQuota)
		}
	case event.Bill != nil:
		p.chargeLocked(n, w.meter.Bill(*event.Bill, p.store.Prices())...)
	case event.Context != nil:
		n.run.Context = n.run.Context.Then(*event.Context).OrListed(p.store.Prices().Window(n.run.Model))
	case event.Quota != nil:
		p.observeQuotaLocked(event.Quota)
	case event.Step != nil:
		w.hasCalledTool = w.hasCalledTool || event.Step.Kind == model.StepTool
		n.dequeuePrompted(*event.Step)
		p.keepStepLocked(n, *event.Step)
	case event.Activity != "":
		n.run.Activity = harness.Label(event.Activity)
	case event.Result != "":
		n.run.Result = text.Head(event.Result, model.MaxResultSize)
	case event.Ask != nil:
		w.hasCalledTool = true
		p.raiseWorkerAskLocked(n, *event.Ask)
	case event.Withdrawn != "":
		p.withdrawAsksLocked(n, func(open openAsk) bool { return open.driverID == event.Withdrawn })
	}
	n.run.UpdatedAt = time.Now()
	p.journal.PutRun(n.run)
}

// reserveSessionLocked keeps a worker's session from passing for a watched run. A harness
// that the settings add may be a built-in one under another name, and write to that one's history.
func (p *Pool) reserveSessionLocked(n *node, sessionID string) {
	p.store.ReserveSession(n.run.Harness, sessionID, n.run.ID)
	if n.worker.profile().IsAdded() {
		for _, h := range p.planner.Harnesses {
			p.store.ReserveSession(h.Info().Name, sessionID, n.run.ID)
		}
	}
}

// keepStepLocked adds a step to a worker's trace, unless its harness floods it.
func (p *Pool) keepStepLocked(n *node, step model.Step) {
	n.worker.stepsSinceCall++
	switch steps := n.worker.stepsSinceCall; {
	case steps <= maxStepsPerCall:
		p.addStep(n.run.ID, step)
	case steps == maxStepsPerCall+1:
		p.warnLocked(n, fmt.Sprintf("%s reported over %s steps without a model call, so a trace leaves some out", n.run.Harness, text.Count(maxStepsPerCall)))
	}
}

// moveToBranchLocked takes in the branch that a worker's folder is on, if any.
func (p *Pool) moveToBranchLocked(n *node, branch string) {
	runID, left, now := n.run.ID, n.run.Branch, time.Now()
	if branch == "" || branch == left {
		return
	}
	if left != "" {
		p.journal.Add(func(tx *store.Tx) { tx.LeaveBranch(runID, left, now) })
	}
	n.run.Branch = branch
}
