package model

import (
	"strings"
	"time"
)

// Bounds on the user's commands, such as a check.
const (
	DefaultCheckRetries   = 2
	DefaultCommandTimeout = Duration(10 * time.Minute)
	MaxCommandSize        = 16 << 10 // bytes of a command line
	MaxCommandOutput      = 8 << 10  // bytes that are kept of the end of its output
)

// The tools of the steps that covey's own commands have in a trace.
const (
	ToolCheck   = "check"
	ToolSetup   = "setup"
	ToolCommand = "command"
)

// CheckStatus is where a check stands.
type CheckStatus string

// The statuses of a check.
const (
	CheckPending CheckStatus = "pending" // it has not run on the work as that is now
	CheckRunning CheckStatus = "running"
	CheckPassed  CheckStatus = "passed"
	CheckFailed  CheckStatus = "failed"
)

// Check is a command that says whether some work is right, and what it last said.
// Copies of a run share it: replace it, and never change it in place.
type Check struct {
	Command  string      `json:"command"`
	Status   CheckStatus `json:"status" enum:"pending,running,passed,failed" doc:"It is pending until it has run on the work as that is now."`
	Attempts int         `json:"attempts" doc:"How often it has run."`
	Output   string      `json:"output" doc:"The end of its last output."`
	Failure  string      `json:"failure,omitempty" doc:"How it failed, such as: exit status 2."`
	Dir      string      `json:"dir,omitempty" doc:"Where it runs, from the top of the checkout. Empty for the run's own directory."`
	Retries  int         `json:"retries" doc:"How often in a row a failure goes back to the worker."`
	Timeout  Duration    `json:"timeout"`
	Touched  []string    `json:"touched,omitempty" doc:"The files that define the check, such as a Makefile, and that the work changes."`
}

// CheckRequest chooses a check. What it leaves out comes from the settings.
type CheckRequest struct {
	Check        *string  `json:"check,omitempty" doc:"A shell command that must succeed on the work. Empty for none."`
	CheckRetries *int     `json:"check_retries,omitempty" doc:"How often in a row a failure goes back to the worker."`
	CheckTimeout Duration `json:"check_timeout,omitempty"`
}

// Validate refuses a request that no settings could make right.
func (r CheckRequest) Validate() error {
	switch {
	case r.Check != nil && len(*r.Check) > MaxCommandSize:
		return Invalid("the check has %d bytes, and the limit is %d", len(*r.Check), MaxCommandSize).
			WithFix("Put it in a script, and name the script instead.").At("check")
	case r.Check != nil && strings.ContainsRune(*r.Check, 0):
		return Invalid("the check holds a NUL character").WithFix("Remove it.").At("check")
	case r.CheckRetries != nil && (*r.CheckRetries < 0 || *r.CheckRetries > MaxRetries):
		return Invalid("%d retries of a check are not possible", *r.CheckRetries).WithFix("Give a number from 0 to %d.", MaxRetries).At("check_retries")
	}
	return refuseNegative("", []namedLimit{{"check_timeout", int64(r.CheckTimeout)}})
}

// WorktreeSettings say how a project's worktrees are made ready, and how work on it is checked.
type WorktreeSettings struct {
	Copy         []string
	Setup, Check string
	CheckRetries int
	// Dir is where Setup and Check run, from the top of a checkout: beside the .covey folder that gives them, or else ".".
	Dir string
	// Timeout bounds each run of Setup, of Check and of a workflow's command.
	Timeout Duration
}

// NewCheck returns the pending check that a request asks for, or nil if there is none.
func (s WorktreeSettings) NewCheck(req CheckRequest) *Check {
	check := Check{Command: s.Check, Status: CheckPending, Dir: s.Dir, Retries: s.CheckRetries, Timeout: s.Timeout}
	if req.Check != nil {
		check.Command, check.Dir = *req.Check, ""
	}
	if req.CheckRetries != nil {
		check.Retries = *req.CheckRetries
	}
	if req.CheckTimeout != 0 {
		check.Timeout = req.CheckTimeout
	}
	if strings.TrimSpace(check.Command) == "" {
		return nil
	}
	return &check
}

// With returns a copy that has a status.
func (c Check) With(status CheckStatus) *Check {
	c.Status = status
	return &c
}

// After returns a copy that has run once more.
func (c Check) After(result CommandResult) *Check {
	c.Attempts++
	c.Output, c.Failure = result.Output, result.Failure
	if result.Failure != "" {
		return c.With(CheckFailed)
	}
	return c.With(CheckPassed)
}

// CommandResult is how one of the user's commands has ended.
type CommandResult struct {
	// Output is the end of its standard output and standard error, together.
	Output string
	// IsCut is set if there was more before that.
	IsCut bool
	// Failure is empty for a success, and else a phrase such as "exit status 2".
	Failure string
}
