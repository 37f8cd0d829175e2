package model

import (
	"strings"
	"time"
)

// Waiting is something that waits for a person: an ask, or else an unread run.
type Waiting struct {
	Ask       *Ask      `json:"ask,omitempty" doc:"Absent for an unread run."`
	Run       Run       `json:"run" doc:"The run that asks, or that is unread. Its result is left empty."`
	Since     time.Time `json:"since"`
	LastLines []string  `json:"last_lines,omitempty" doc:"The end of an unread run's last reply, or of its last worker's."`
	Worker    *Run      `json:"worker,omitempty" doc:"Of an unread batch of one, the worker that it stands for."`
	// ProjectName is empty from an older daemon.
	ProjectName string `json:"project_name,omitempty" doc:"A short name that tells the run's project from the others that wait."`
}

// NextWaiting is where "covey next" goes.
type NextWaiting struct {
	Next   *Waiting `json:"next" required:"false" doc:"Null if nothing waits."`
	Others int      `json:"others" doc:"How many other things wait."`
}

// MarkedRead says how many runs were unread, and are no longer.
type MarkedRead struct {
	Count int `json:"marked_read"`
}

// HasUnreadTurn reports whether a watched session that a person attends has come to rest after they last looked.
func (r Run) HasUnreadTurn() bool {
	if r.ParentID != "" || r.ReadUntil.IsZero() || r.Turn.Time.UnixMilli() <= r.ReadUntil.UnixMilli() {
		return false
	}
	switch r.Turn.State {
	case TurnDone, TurnReplying:
		return r.Status == StatusIdle || r.Status.Ended()
	case TurnInterrupted:
		isByPerson := r.Turn.Reason == "" || strings.HasPrefix(r.Turn.Reason, CancelPrefix)
		return !isByPerson && (r.Status == StatusIdle || r.Status.Ended())
	}
	// In a live session an error is an ask, and a turn that is left open was cut off by a person.
	return r.Status.Ended()
}

// HasUnreadResult reports whether work that covey runs has ended after a person last looked.
// Only the top of such work is marked: a root, or a batch or a workflow under a watched session.
func (r Run) HasUnreadResult() bool {
	// An end in a crash is dated at the last sign of life, which may be before the last look.
	isNews := r.UpdatedAt.After(r.ReadUntil) || r.Reason == ReasonDaemonDied
	return isNews && r.Status.Ended() && !r.IsWatched()
}
