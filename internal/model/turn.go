package model

import (
	"cmp"
	"slices"
	"time"
)

// TurnState is how a watched run's transcript leaves its latest turn.
type TurnState string

// The turn states.
const (
	TurnWorking     TurnState = "working"  // a prompt or a tool call is unanswered
	TurnAsking      TurnState = "asking"   // a question to a person is unanswered
	TurnReplying    TurnState = "replying" // the last entry is a reply that is not marked as complete
	TurnDone        TurnState = "done"
	TurnInterrupted TurnState = "interrupted" // by a person, or by a hook that gave the reason
	TurnFailed      TurnState = "failed"
)

var turnStates = []TurnState{TurnWorking, TurnAsking, TurnReplying, TurnDone, TurnInterrupted, TurnFailed}

// CancelPrefix starts the reason that a hook gives when it ends a turn for "covey cancel".
const CancelPrefix = "covey: "

// Turn is what a watched run's transcript says of its state. It cannot tell
// whether the run is still alive.
type Turn struct {
	State  TurnState `json:"state"`
	Reason string    `json:"reason,omitempty" doc:"The error, the question or the activity."`
	Time   time.Time `json:"time"`
}

// Open reports whether the turn has yet to end.
func (t Turn) Open() bool {
	return t.State == TurnWorking || t.State == TurnAsking || t.State == TurnReplying
}

// Latest returns the later of two reports, or the more final if they are of the same time.
func (t Turn) Latest(other Turn) Turn {
	rank := func(t Turn) int { return slices.Index(turnStates, t.State) }
	if cmp.Or(other.Time.Compare(t.Time), rank(other)-rank(t)) > 0 {
		return other
	}
	return t
}

// Outcome gives the status of a run that has ended with this turn.
func (t Turn) Outcome() (status Status, reason string) {
	switch t.State {
	case TurnWorking, TurnAsking:
		return StatusCancelled, "ended in mid-turn"
	case TurnInterrupted:
		return StatusCancelled, cmp.Or(t.Reason, "interrupted")
	case TurnFailed:
		return StatusFailed, t.Reason
	case "":
		return StatusCompleted, "its transcript was not found"
	}
	return StatusCompleted, ""
}

// EndAtLastTurn ends a watched run as its transcript leaves it.
func (r *Run) EndAtLastTurn() {
	r.Status, r.Reason = r.Turn.Outcome()
	r.EndedAt = new(r.UpdatedAt)
	r.Activity, r.Evidence = "", ""
	r.PID, r.Pane = 0, Pane{}
}
