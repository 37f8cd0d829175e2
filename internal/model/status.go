package model

import (
	"fmt"
	"slices"
	"strings"
)

// Status is where a run stands. A run's reason says why.
type Status string

// The statuses.
const (
	StatusPending   Status = "pending"
	StatusRunning   Status = "running"
	StatusBlocked   Status = "blocked" // needs a person
	StatusIdle      Status = "idle"    // alive, and its turn is over
	StatusCompleted Status = "completed"
	StatusFailed    Status = "failed"
	StatusCancelled Status = "cancelled"
)

// Statuses lists every status, the live ones first.
var Statuses = []Status{
	StatusPending, StatusRunning, StatusBlocked, StatusIdle,
	StatusCompleted, StatusFailed, StatusCancelled,
}

// The reasons of the runs and teams that end with the daemon.
const (
	ReasonDaemonStopped = "the daemon was stopped"
	ReasonDaemonDied    = "interrupted: the daemon died"
)

// ReasonParentEnded is that of a worker that is cancelled because the run that it works for has ended.
const ReasonParentEnded = "its parent has ended"

// Ended reports whether nothing more happens to a run unless it is reopened.
func (s Status) Ended() bool {
	return s == StatusCompleted || s == StatusFailed || s == StatusCancelled
}

// Outcome is how a run or a team has ended.
type Outcome struct {
	Status Status `json:"status"`
	Reason string `json:"reason,omitempty"`
}

func (o Outcome) String() string {
	if o.Reason == "" {
		return string(o.Status)
	}
	return string(o.Status) + ": " + o.Reason
}

// Tally counts runs by status.
type Tally map[Status]int

// Total returns the number of runs.
func (count Tally) Total() (total int) {
	for _, n := range count {
		total += n
	}
	return total
}

// Status gives the status of a batch whose workers these are.
func (count Tally) Status() (status Status, reason string) {
	share := func(s Status) string { return fmt.Sprintf("%d of %d %s", count[s], count.Total(), s) }
	switch {
	case count[StatusBlocked] > 0:
		return StatusBlocked, share(StatusBlocked)
	case count[StatusPending] == count.Total():
		return StatusPending, ""
	case count[StatusRunning]+count[StatusPending]+count[StatusIdle] > 0:
		return StatusRunning, ""
	}
	status = StatusCompleted
	var reasons []string
	for _, s := range []Status{StatusCancelled, StatusFailed} {
		if count[s] > 0 {
			status = s
			reasons = slices.Insert(reasons, 0, share(s))
		}
	}
	return status, strings.Join(reasons, ", ")
}
