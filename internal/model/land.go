package model

import "time"

// LandStatus is how a landing has ended.
type LandStatus string

// The statuses of a landing. The target is untouched unless it is LandLanded.
const (
	LandLanded      LandStatus = "landed"
	LandConflict    LandStatus = "conflict"     // with the target, or with what is not committed in its checkout
	LandCheckFailed LandStatus = "check_failed" // the check or one of the repository's hooks refuses the work
	LandNothing     LandStatus = "nothing"      // the target has all of the work already
)

// LandRequest asks for a run's work to be landed.
type LandRequest struct {
	Into string `json:"into,omitempty" doc:"The target branch. By default, the one that the run was started on."`
	PR   bool   `json:"pr,omitempty" doc:"Push the work and open a pull request, in place of moving the target."`
	Fix  bool   `json:"fix,omitempty" doc:"Hand a conflict or a failed check back to the worker, and then try again."`
	Env  Env    `json:"env" required:"false" doc:"The environment of git, the check and the worker. It is never stored. The web UI may leave it out."`
	CheckRequest
}

// Landing is how the last attempt to land a worktree's work has ended.
type Landing struct {
	Status      LandStatus `json:"status" enum:"landed,conflict,check_failed,nothing"`
	Commit      string     `json:"commit" doc:"The commit that holds the work, if it has landed."`
	Files       []string   `json:"files" doc:"Those that are in conflict, or else those that the work changes."`
	Into        string     `json:"into" doc:"The target branch."`
	Reason      string     `json:"reason,omitempty" doc:"Why it has not landed."`
	Fixable     bool       `json:"fixable,omitempty" doc:"Whether the worker can be asked to mend that."`
	Check       *Check     `json:"check,omitempty" doc:"The check of the work on top of the target."`
	PullRequest string     `json:"pull_request,omitempty" doc:"Its address. The commit is then on the pushed branch, and not on the target."`
	Time        time.Time  `json:"time"`
}

// RunLanding is a landing, and whose it is.
type RunLanding struct {
	RunID  string `json:"run_id"`
	Title  string `json:"title"`
	Branch string `json:"branch"`
	Landing
}

// LandReport is how the landings of one request have ended.
type LandReport struct {
	Status   LandStatus   `json:"status" enum:"landed,conflict,check_failed,nothing" doc:"That of the first landing that was refused, or else landed if any work has."`
	Commit   string       `json:"commit" doc:"The last commit that has landed."`
	Files    []string     `json:"files" doc:"Those of the landings that have this status."`
	Landings []RunLanding `json:"landings"`
	Warnings []string     `json:"warnings,omitempty"`
}
