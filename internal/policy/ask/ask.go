// Package ask is the life of an ask, for workers, workflows and watched runs alike:
//
//	           ┌─ by policy ─────────────┐
//	Raise ─────┤                         ├─► answered, and audited
//	           └─► open ─┬─ Decide ──────┘
//	                     └─ Withdraw ──────► withdrawn
//
// It does no I/O. Each step returns a Change for its caller to store, and the
// caller carries a decision to whatever waits for it.
package ask

import (
	"fmt"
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
	// unseen says that the ask was never open, so only the audit log has it.
	unseen bool
}

// Raise starts the life of a run's ask. It is open for a person, unless the policy decides it.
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
	if d := c.Decision; d != nil {
		detail := fmt.Sprintf("%s by %s: %s", c.Ask.Describe(d.Answer), d.source(), c.Ask.Summary)
		to.Audit(model.AuditEntry{Time: c.time, Action: model.ActionAnswer, RunID: c.Ask.RunID, Detail: detail})
	}
}
