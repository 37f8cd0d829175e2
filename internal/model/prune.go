package model

import "time"

// PruneRequest asks for old history to be removed.
type PruneRequest struct {
	Before time.Time `json:"before" doc:"Trees that ended before this time are removed."`
	DryRun bool      `json:"dry_run,omitempty" doc:"Only report what would be removed."`
}

// Validate refuses a time that is missing, or that would have covey ignore what is yet to happen.
func (r PruneRequest) Validate() error {
	const fix = "Say how old the history to remove is, as in: covey prune --older-than 90d"
	switch {
	case r.Before.IsZero():
		return Invalid("no age is given").WithFix(fix)
	case r.Before.After(time.Now()):
		return Invalid("%s is in the future", r.Before.Format(time.DateTime)).WithFix(fix)
	}
	return nil
}

// PruneReport says what history was removed.
type PruneReport struct {
	Trees int   `json:"trees"`
	Runs  int   `json:"runs"`
	Usage Usage `json:"usage"`
	Kept  int   `json:"kept" doc:"The trees that are as old, and are kept because they have a worktree."`
}
