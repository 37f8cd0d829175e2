package model

import (
	"slices"
	"strings"
	"time"
)

// LandStatus is how a landing has ended.
type LandStatus string

// The statuses of a landing. The target is untouched unless it is LandLanded.
const (
	LandLanded      LandStatus = "landed"
	LandConflict    LandStatus = "conflict"     // with the target, or with what is not committed in its checkout
	LandCheckFailed LandStatus = "check_failed" // the check or one of the repository's hooks refuses the work
	LandNothing     LandStatus = "nothing"      // the target has all of the work already
)

// Refused reports whether there is work that has not landed.
func (s LandStatus) Refused() bool { return s == LandConflict || s == LandCheckFailed }

// LandingActivity starts the activity of a run whose work is being landed.
const LandingActivity = "landing: "

// IsLanding reports whether the run's work is being landed.
func (r Run) IsLanding() bool {
	return r.Status.Ended() && strings.HasPrefix(r.Activity, LandingActivity)
}

// HasLanded reports whether the work is on its target. That of a pull request is not.
func (w *Worktree) HasLanded() bool {
	return w != nil && w.Landing != nil && w.Landing.Status == LandLanded && w.Landing.PullRequest == ""
}

// LandRequest asks for a run's work to be landed.
type LandRequest struct {
	Into    string `json:"into,omitempty" doc:"The target branch. By default, the one that the run was started on."`
	PR      bool   `json:"pr,omitempty" doc:"Push the work and open a pull request, in place of moving the target."`
	Fix     bool   `json:"fix,omitempty" doc:"Hand a conflict or a failed check back to the worker, and then try again."`
	Pick    int    `json:"pick,omitempty" doc:"Of a best-of batch, the position of the worker to land."`
	Message string `json:"message,omitempty" doc:"That of the commit. By default it comes from the task."`
	Env     Env    `json:"env" required:"false" doc:"The environment of git, the check and the worker. It is never stored. The web UI may leave it out."`
	CheckRequest
}

// Validate refuses a request that no run could make right.
func (r LandRequest) Validate() error {
	switch {
	case len(r.Message) > MaxCommandSize:
		return Invalid("the message has %d bytes, and the limit is %d", len(r.Message), MaxCommandSize).WithFix("Shorten it.").At("message")
	case r.Message != "" && strings.TrimSpace(r.Message) == "" || strings.ContainsRune(r.Message, 0):
		return Invalid("the message is blank, or holds a NUL character").WithFix("Give some text, or leave it out.").At("message")
	case strings.ContainsRune(r.Into, 0):
		return Invalid("the target holds a NUL character").WithFix("Remove it.").At("into")
	}
	return r.CheckRequest.Validate()
}

// Landing is how the last attempt to land a worktree's work has ended.
type Landing struct {
	Status      LandStatus `json:"status" enum:"landed,conflict,check_failed,nothing"`
	Commit      string     `json:"commit" doc:"The commit that holds the work, if it has landed."`
	Files       []string   `json:"files" doc:"Those that are in conflict, or else those that the work changes."`
	Into        string     `json:"into" doc:"The target branch."`
	Reason      string     `json:"reason,omitempty" doc:"Why it has not landed."`
	Output      string     `json:"output,omitempty" doc:"The end of the output of the check or the hook that refuses it."`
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
	Unpicked []string     `json:"unpicked,omitempty" doc:"The other candidates of a best-of batch, whose worktrees are still there."`
}

// NewLandReport sums up some landings.
func NewLandReport(landings []RunLanding, warnings []string) LandReport {
	report := LandReport{Status: LandNothing, Files: []string{}, Landings: append([]RunLanding{}, landings...), Warnings: warnings}
	for _, l := range landings {
		if l.Commit != "" && (l.Status == LandLanded || report.Commit == "") {
			report.Commit = l.Commit
		}
		if !report.Status.Refused() && l.Status != LandNothing {
			report.Status = l.Status
		}
	}
	for _, l := range landings {
		if l.Status == report.Status {
			report.Files = append(report.Files, l.Files...)
		}
	}
	slices.Sort(report.Files)
	report.Files = slices.Compact(report.Files)
	return report
}
