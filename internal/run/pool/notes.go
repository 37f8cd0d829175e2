package pool

import (
	"time"

	"covey/internal/model"
	"covey/internal/store"
)

// warn tells the user some things, each once: on a worker's batch or workflow, or else on the worker.
func (p *Pool) warn(w *worker, warnings ...string) {
	run := &w.run
	for _, g := range []*group{w.group, w.group.payer} {
		if g.run.IsGroup() {
			run = &g.run
		}
	}
	p.addWarnings(run, warnings...)
}

// warnLive warns of some things on a worker, unless it has ended.
func (p *Pool) warnLive(runID string, warnings []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if w := p.workers[runID]; w != nil {
		p.warn(w, warnings...)
	}
}

func (p *Pool) addWarnings(run *model.Run, warnings ...string) {
	if run.Warn(warnings...) {
		p.journal.putRun(*run)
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
	p.journal.add(func(tx *store.Tx) { tx.AddSteps(runID, step) })
}

func (p *Pool) audit(action model.Action, runID, detail string) {
	entry := model.AuditEntry{Time: time.Now(), Action: action, RunID: runID, Detail: detail}
	p.journal.add(func(tx *store.Tx) { tx.Audit(entry) })
}
