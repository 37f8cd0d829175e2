package pool

import (
	"cmp"
	"time"

	"covey/internal/model"
)

// setStatus moves a worker to a status, and its batch, workflow or lead to the one that follows.
func (p *Pool) setStatus(w *worker, to model.Status, reason string) {
	g, from, now := w.group, w.run.Status, time.Now()
	if !w.run.SetStatus(to, reason, now) {
		return
	}
	g.tally[from]--
	g.tally[to]++
	p.watchClock(w)
	p.journal.putRun(w.run)
	if g.lead != nil {
		p.refresh(g.lead)
	}
	if g.flow != nil {
		g.flow.refresh()
	}
	if g.run.Role != model.RoleBatch {
		return
	}
	status, reason := g.tally.Status()
	if status.Ended() && g.spent {
		status, reason = model.StatusFailed, g.limitReached(atLimit)
	}
	if g.run.Status.Ended() {
		g.run.SetStatus(model.StatusPending, "", now)
	}
	g.run.SetStatus(status, reason, now)
	p.journal.putRun(g.run)
}

// refresh gives a worker that has started the status that follows from its asks and its own workers.
func (p *Pool) refresh(w *worker) {
	if w.run.Status == model.StatusPending || w.run.Status.Ended() {
		return
	}
	status, reason := model.StatusRunning, ""
	if w.resting {
		status = model.StatusIdle
	}
	for _, g := range p.groupsUnder(w.run.ID) {
		isAtWork := g.flow != nil || g.tally[model.StatusRunning]+g.tally[model.StatusPending] > 0
		if blockage := g.blockage(); blockage != "" {
			status, reason = model.StatusBlocked, blockage
		} else if status == model.StatusIdle && isAtWork {
			status, reason = model.StatusRunning, model.ReasonSubagent
		}
	}
	if len(w.asks) > 0 {
		status, reason = model.StatusBlocked, w.asks[0].Reason()
	}
	if status != w.run.Status || reason != w.run.Reason {
		p.setStatus(w, status, reason)
	}
}

// refresh gives the run the status that follows from its pauses and its workers.
func (f *Flow) refresh() {
	g, now := f.group, time.Now()
	g.run.SetStatus(model.StatusRunning, "", now)
	if reason := g.blockage(); reason != "" {
		g.run.SetStatus(model.StatusBlocked, reason, now)
	}
	f.pool.journal.putRun(g.run)
	if g.lead != nil {
		f.pool.refresh(g.lead)
	}
}

// blockage says what in the group waits for a person, or returns "".
func (g *group) blockage() string {
	if g.flow != nil && len(g.flow.pauses) > 0 {
		return g.flow.pauses[0].Reason()
	}
	for _, w := range g.active {
		if w.run.Status == model.StatusBlocked {
			return cmp.Or(w.run.Handle, w.run.Title) + ": " + w.run.Reason
		}
	}
	return ""
}
