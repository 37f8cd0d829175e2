package pool

import (
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/store"
)

// Warn tells the user some things about a worker, each once, unless it has ended.
func (p *Pool) Warn(runID string, warnings ...string) {
	p.withLock(func() {
		if n := p.workerLocked(runID); n != nil {
			p.warnLocked(n, warnings...)
		}
	})
}

// Retitle gives a worker a new title, unless it has ended.
func (p *Pool) Retitle(runID, title string) {
	p.withLock(func() {
		if n := p.workerLocked(runID); n != nil {
			n.run.Title = harness.Label(title)
			p.journal.PutRun(n.run)
		}
	})
}

// warnLocked puts warnings about a worker where its caller looks: on the nearest
// batch or workflow that has a budget, or else on its workflow, or else on itself.
func (p *Pool) warnLocked(n *node, warnings ...string) {
	target := n
	if n.parent.run.IsGroup() {
		target = n.parent
	}
	for owner := range n.budgetOwners() {
		if owner.run.IsGroup() {
			target = owner
			break
		}
	}
	p.addWarningsLocked(target, warnings...)
}

func (p *Pool) addWarningsLocked(n *node, warnings ...string) {
	if n.run.Warn(warnings...) {
		p.journal.PutRun(n.run)
	}
}

// note adds what happened to a run to its trace.
func (p *Pool) note(runID, label string, isFailure bool) {
	p.addStep(runID, newNote(label, isFailure))
}

func newNote(label string, isFailure bool) model.Step {
	return model.Step{ID: model.NewID(), Kind: model.StepNote, Label: label, Failed: isFailure, Time: time.Now()}
}

func (p *Pool) addStep(runID string, step model.Step) {
	p.journal.Add(func(tx *store.Tx) { tx.AddSteps(runID, step) })
}

func (p *Pool) audit(action model.Action, runID, detail string) {
	entry := model.AuditEntry{Time: time.Now(), Action: action, RunID: runID, Detail: detail}
	p.journal.Add(func(tx *store.Tx) { tx.Audit(entry) })
}
