package common

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
)

// LoginFix is what to do about a missing or rejected login.
const LoginFix = "Run `opencode auth login`."

// ErrDisconnected says that a worker's events have ended before the worker has.
var ErrDisconnected = errors.New("the connection to OpenCode broke")

// WithTimeout bounds a wait for OpenCode. When that runs out, the context's cause says so.
func WithTimeout(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, timeout,
		model.Invalid("OpenCode did not answer within %s", model.Duration(timeout)).WithFix("If it hangs, restart it."))
}

// AsFault turns any error of a run into a Fault.
func AsFault(err error) *harness.Fault {
	if fault, ok := errors.AsType[*harness.Fault](err); ok {
		return fault
	}
	e := model.AsError(err)
	if e.Code == model.CodeInvalid {
		return FaultWithFix(harness.CauseSetup, e.Message, e.Fix)
	}
	return FaultWithFix(harness.CauseTransient, e.Message, e.Fix)
}

// FaultWithFix returns a Fault whose reason ends with a fix, unless that is empty.
func FaultWithFix(cause harness.Cause, problem, fix string) *harness.Fault {
	if fix != "" {
		problem = strings.TrimSuffix(problem, ".") + ". " + fix
	}
	return &harness.Fault{Cause: cause, Reason: problem}
}

// APIFault sorts a failed model call by its HTTP status, which is zero if no response came.
func APIFault(status int, said string) *harness.Fault {
	if status == 0 {
		return FaultWithFix(harness.CauseTransient, "the model's API cannot be reached: "+said,
			"Check the network and the provider's address.")
	}
	// OpenAI's "insufficient_quota" has the status of a rate limit.
	if status == http.StatusPaymentRequired || status == http.StatusTooManyRequests && strings.Contains(said, "check your plan and billing") {
		return harness.QuotaFault(said, time.Time{})
	}
	cause, fix := harness.CauseOfStatus(status), ""
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		fix = LoginFix
	case status == http.StatusNotFound:
		fix = "Choose a model that the provider serves; `opencode models` lists them."
	case cause == harness.CauseTransient:
		fix = "Try again later, or give the agent retries."
	}
	return FaultWithFix(cause, fmt.Sprintf("API error %d: %s", status, said), fix)
}

// longestPassingPause is well over the pauses of OpenCode's own back-off.
const longestPassingPause = 5 * time.Minute

// IsQuotaPause reports whether a pause before the next try of a call is that of a quota that is used up.
// OpenCode takes such a refusal for a passing one, and sleeps for as long as the API says.
func IsQuotaPause(pause time.Duration) bool { return pause > longestPassingPause }

// RetryFault returns the fault of a quota that is used up, if OpenCode's next try of a call is so far off, and otherwise nil.
func RetryFault(said string, next time.Time) error {
	if !IsQuotaPause(time.Until(next)) {
		return nil
	}
	return harness.QuotaFault(said, next)
}

// DeletedFault is that of a worker whose session is gone.
func DeletedFault() *harness.Fault {
	return harness.Faultf(harness.CauseTask, "its session, or that of its parent, was deleted in OpenCode")
}

// LostFault is that of a follow-up whose session is gone.
func LostFault(sessionID string) *harness.Fault {
	return FaultWithFix(harness.CauseTask, "OpenCode no longer has the session "+sessionID, "Start a new run.")
}

// CheckError gives an error the form that harness.Driver's Check promises.
func CheckError(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	return cmp.Or[error](ctx.Err(), model.AsError(err))
}

// RunError gives an error the form that harness.Driver's Run promises.
func RunError(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if suspension, ok := errors.AsType[*harness.Suspension](err); ok {
		return cmp.Or[error](ctx.Err(), suspension)
	}
	return cmp.Or[error](ctx.Err(), AsFault(err))
}

// IsOutcome reports whether a worker's error needs no cause to be looked for: it is nil, a fault or a suspension.
func IsOutcome(err error) bool {
	_, isFault := errors.AsType[*harness.Fault](err)
	_, isSuspension := errors.AsType[*harness.Suspension](err)
	return err == nil || isFault || isSuspension
}
