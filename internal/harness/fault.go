package harness

import (
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"covey/internal/model"
	"covey/internal/text"
)

// QuoteLength is how many characters of a harness's own words a reason holds.
const QuoteLength = 300

// Quote shortens a harness's own words to what a reason holds of them.
func Quote(said string) string { return text.Line(said, QuoteLength) }

// Cause classifies faults by what could help.
type Cause string

// The causes.
const (
	// CauseTransient may be gone on another try: an overloaded API, a crash.
	CauseTransient Cause = "transient"
	// CauseSetup fails every worker of the agent until a person fixes it: no
	// login, an unknown model.
	CauseSetup Cause = "setup"
	// CauseTask fails this task however often it is tried: a prompt that is too long.
	CauseTask Cause = "task"
	// CauseQuota fails every worker of the account until a reset, or until a person
	// pays: a subscription or a credit that is used up.
	CauseQuota Cause = "quota"
	// CauseUpgrade lasts while the harness's program is missing or half written. The pool finds it, not a driver.
	CauseUpgrade Cause = "upgrade"
)

// Fault is the failure of a worker.
type Fault struct {
	Cause Cause `json:"cause"`
	// Reason is one line for a person: what went wrong and, if known, the fix.
	Reason string `json:"reason"`
	// Reset is when a quota is renewed, if that is known.
	Reset time.Time `json:"reset,omitzero"`
}

// Faultf returns a Fault with a formatted reason.
func Faultf(cause Cause, format string, args ...any) *Fault {
	return &Fault{Cause: cause, Reason: fmt.Sprintf(format, args...)}
}

// QuotaFault is that of a quota that is used up, with the harness's own words. reset is zero if none is known.
func QuotaFault(said string, reset time.Time) *Fault {
	said = strings.TrimSuffix(QuoteError(said), ".")
	if reset.IsZero() {
		return Faultf(CauseQuota, "the quota is used up: %s. Check the account's plan and credit.", said)
	}
	fault := Faultf(CauseQuota, "the quota is used up until %s: %s. Resume the run then, or resume it now and have it wait for the quota.", model.ResetTime(reset), said)
	fault.Reset = reset
	return fault
}

func (f *Fault) Error() string { return f.Reason }

// CauseOfStatus classifies the HTTP status of a failed model call. Zero stands for
// no response at all.
func CauseOfStatus(status int) Cause {
	switch {
	case status >= 401 && status <= 404:
		return CauseSetup
	case status == 0 || status == 408 || status == 409 || status == 429 || status >= 500:
		return CauseTransient
	}
	return CauseTask
}

// Exit is the end of a harness's process that had yet to reply.
type Exit struct {
	// Program is the harness as people name it, and TestCommand a command that shows whether it works.
	Program, TestCommand string
	// Err is what waiting for the process returned.
	Err error
	// Started says that the worker had started.
	Started bool
	// Output is the process's output, whose end should say why.
	Output string
}

// Fault explains the exit.
func (e Exit) Fault() *Fault {
	status := 0
	if exit, ok := errors.AsType[*exec.ExitError](e.Err); ok {
		status = exit.ExitCode()
	}
	said := cmp.Or(outputTail(e.Output), "it gave no reason")
	const killed = 128 // and the signal's number
	if e.Started || status < 0 || status > killed {
		return Faultf(CauseTransient, "%s ended with status %d before it replied: %s", e.Program, status, said)
	}
	return Faultf(CauseSetup, "%s did not start (status %d): %s. Check that `%s` works here, and that it is up to date.",
		e.Program, status, strings.TrimSuffix(said, "."), e.TestCommand)
}

func outputTail(s string) string {
	words := []rune(strings.Join(strings.Fields(s), " "))
	if extra := len(words) - QuoteLength; extra > 0 {
		return "…" + string(words[extra:])
	}
	return string(words)
}
