// Package guard says whether a watched session may go on. It does no I/O, and stops nothing itself.
//
// A Tree is one session with its subagents, and the Day and the Quota are all runs together.
// Each has a Record, which is all that has to outlive the daemon: usage can be counted again.
package guard

import (
	"slices"
	"time"

	"covey/internal/model"
)

// Limit names one of a guard's limits by its key in the settings.
type Limit string

// The limits.
const (
	MaxTokens        Limit = "max_tokens"
	MaxCost          Limit = "max_cost"
	MaxSubagents     Limit = "max_subagents"
	MaxLiveSubagents Limit = "max_live_subagents"
	MaxDepth         Limit = "max_depth"
	MaxRepeats       Limit = "max_repeats"
	DailyCost        Limit = "daily_cost"
	MaxQuota         Limit = "max_quota"
)

// Breach is a limit that leaves no room. Its zero value is none.
type Breach struct {
	Limit  Limit
	Action model.GuardAction
	// Reason names the limit, with its figures.
	Reason string
}

// Record is a guard as it was set, and what has come of it since. Its JSON names are part of what is stored.
type Record struct {
	Guard model.Guard `json:"guard"`
	Since time.Time   `json:"since"`
	// Own lies over the settings' guard, for this session alone. Without a limit or an action, it leaves the session unguarded.
	Own *model.Guard `json:"own,omitempty"`
	// User is the settings' guard without a project's part.
	User model.Guard `json:"user,omitzero"`
	// Raised holds the limits as a person has raised them by going on.
	Raised    model.Guard `json:"raised,omitzero"`
	Warned    []Limit     `json:"warned,omitempty"`
	Subagents int         `json:"subagents,omitempty"`
	// Passed are the quota's windows that max_quota leaves alone until their resets: a person has gone on, or has been warned.
	Passed []model.QuotaReading `json:"passed,omitempty"`
}

// InForce returns the guard with its raised limits.
func (r Record) InForce() model.Guard { return r.Raised.Or(r.Guard) }

// IsExempt reports whether a person has turned the guard off for this session.
func (r Record) IsExempt() bool { return r.Own != nil && *r.Own == model.Guard{} }

// restart sets a guard, which counts from nothing.
func (r *Record) restart(guard model.Guard, since time.Time) {
	*r = Record{Guard: guard, Since: since, Own: r.Own, User: r.User}
}

// warn reports whether a limit has yet to be warned of, and notes that it now has.
func (r *Record) warn(limit Limit) bool {
	if slices.Contains(r.Warned, limit) {
		return false
	}
	r.Warned = append(slices.Clip(r.Warned), limit)
	return true
}
