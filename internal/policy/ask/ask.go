// Package ask is the life of an ask, for workers, workflows and watched runs alike:
//
//	           ┌─ by rule or policy ─────┐
//	Raise ─────┤                         ├─► answered, and audited
//	           └─► open ─┬─ Decide ──────┤
//	                     ├─ InDialog ────┘
//	                     └─ Withdraw ──────► withdrawn
//
// It does no I/O. Each step returns a Change for its caller to store, and the
// caller carries a decision to whatever waits for it.
package ask

import (
	"time"

	"covey/internal/model"
)

// Change is one step in an ask's life.
type Change struct {
	// Ask is the ask after the step.
	Ask model.Ask
	// Decision is set if the step has answered the ask.
	Decision *Decision

	time time.Time
	// inDialog says that the ask was answered without covey, which does not learn how.
	inDialog bool
	// unseen says that the ask was never open, so only the audit log has it.
	unseen bool
}

// Raise starts the life of a run's ask. It is open for a person, unless its ruling or the policy decides it.
func Raise(runID string, request model.Ask, policy model.Policy, now time.Time) Change {
	request.ID, request.RunID, request.State, request.CreatedAt = model.NewID(), runID, model.AskOpen, now
	decision, isDecided := ByPolicy(request, policy)
	if !isDecided {
		return Change{Ask: request}
	}
	change := Decide(request, decision, now)
	change.unseen = true
	return change
}

// Revise gives an ask other content, such as the choices of a dialog that has since been drawn. It stays the same ask.
func Revise(open, request model.Ask) Change {
	request.ID, request.RunID, request.State, request.CreatedAt = open.ID, open.RunID, open.State, open.CreatedAt
	return Change{Ask: request}
}

// Decide answers an open ask.
func Decide(open model.Ask, decision Decision, now time.Time) Change {
	open.State = model.AskAnswered
	return Change{Ask: open, Decision: &decision, time: now}
}

// InDialog closes an open ask that has been answered in its harness's own dialog.
func InDialog(open model.Ask, now time.Time) Change {
	open.State = model.AskAnswered
	return Change{Ask: open, time: now, inDialog: true}
}

// Withdraw closes an open ask for which nothing waits any more.
func Withdraw(open model.Ask) Change {
	open.State = model.AskWithdrawn
	return Change{Ask: open}
}

// Recorder keeps asks and the audit log, as a write to the store does.
type Recorder interface {
	PutAsk(model.Ask)
	Audit(model.AuditEntry)
}

// Record stores the change. Every decision is audited.
func (c Change) Record(to Recorder) {
	if !c.unseen {
		to.PutAsk(c.Ask)
	}
	entry := model.AuditEntry{Time: c.time, Action: model.ActionAnswer, RunID: c.Ask.RunID}
	switch {
	case c.Decision != nil:
		entry.Detail = c.Decision.describe(c.Ask)
	case c.inDialog:
		entry.Detail = "answered in the harness's own dialog: " + c.Ask.Headline()
	default:
		return
	}
	to.Audit(entry)
}
