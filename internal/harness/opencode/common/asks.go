package common

import (
	"maps"
	"slices"

	"covey/internal/harness"
	"covey/internal/model"
)

// What the model is told when a person gives no words.
const (
	DefaultRefusal = "This was not allowed. Go on without it."
	NoAnswer       = "Nobody can answer this. Use your own judgement."
)

// FileToolKind says what one of OpenCode's tools does to a path. One that is not known to read may change it.
func FileToolKind(tool string) model.ToolKind {
	if slices.Contains([]string{"read", "glob", "grep", "list"}, tool) {
		return model.ToolRead
	}
	return model.ToolEdit
}

// Asks holds the requests of a worker's session for a person.
type Asks struct {
	emit func(harness.Event)
	open map[string]model.Ask
	// refusals wait until no permission is open: OpenCode extends one rejection to all the requests of the session.
	refusals []Answered
}

// Answered is an ask with its answer.
type Answered struct {
	Ask    model.Ask
	Answer model.Answer
}

// NewAsks returns those of a session that has asked nothing yet.
func NewAsks(emit func(harness.Event)) *Asks { return &Asks{emit: emit, open: map[string]model.Ask{}} }

// Raise reports a new ask.
func (a *Asks) Raise(ask model.Ask) {
	a.open[ask.ID] = ask
	a.emit(harness.Event{Ask: &ask})
}

// Withdraw reports that an ask no longer waits, if it did.
func (a *Asks) Withdraw(id string) {
	if _, open := a.open[id]; open {
		delete(a.open, id)
		a.emit(harness.Event{Withdrawn: id})
	}
}

// WithdrawAll withdraws every open ask.
func (a *Asks) WithdrawAll() {
	for _, id := range slices.Sorted(maps.Keys(a.open)) {
		a.Withdraw(id)
	}
}

// Answer closes an ask, and reports whether to tell OpenCode now. A refusal is kept for TakeRefusals.
func (a *Asks) Answer(reply harness.Reply) (answered Answered, isDue bool) {
	ask, open := a.open[reply.AskID]
	if !open {
		return Answered{}, false
	}
	delete(a.open, ask.ID)
	answered = Answered{ask, reply.Answer}
	if ask.Kind == model.AskPermission && !reply.Answer.Allow {
		a.refusals = append(a.refusals, answered)
		return Answered{}, false
	}
	return answered, true
}

// TakeRefusals returns the refusals, once they can no longer take an open ask with them.
func (a *Asks) TakeRefusals() (due []Answered) {
	for _, ask := range a.open {
		if ask.Kind == model.AskPermission {
			return nil
		}
	}
	due, a.refusals = a.refusals, nil
	return due
}
