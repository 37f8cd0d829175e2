package claude

import (
	"net/http"
	"strings"
	"time"

	"covey/internal/harness"
)

const (
	loginFix = "Run `claude auth login`, or set ANTHROPIC_API_KEY."

	authenticationFailed = "authentication_failed"
	usageLimitReached    = "usage_limit_reached"
)

// failure is what Claude Code says of a turn that failed.
type failure struct {
	kind   string // its name for the API's error; empty if the API is not at fault
	status int    // the API's HTTP status; zero without a response
	text   string
	model  string
	// reset is that of a quota that has refused a call.
	reset time.Time
}

func (f *failure) noteLimit(limit rateLimit) {
	if limit.Status == rejected && limit.ResetsAt > 0 {
		f.reset = time.Unix(limit.ResetsAt, 0)
	}
}

func (f failure) fault() *harness.Fault {
	said := strings.TrimSuffix(harness.QuoteError(f.text), ".")
	switch {
	case f.kind == authenticationFailed && f.status == 0:
		return harness.Faultf(harness.CauseSetup, "Claude Code is not logged in (%s). %s", said, loginFix)
	case f.kind == authenticationFailed || f.status == http.StatusUnauthorized:
		return harness.Faultf(harness.CauseSetup, "%s. %s", said, loginFix)
	case f.kind == "model_not_found":
		return harness.Faultf(harness.CauseSetup,
			"the model %q does not exist, or this account may not use it. Choose another, such as sonnet.", f.model)
	case f.kind == "billing_error":
		return harness.QuotaFault(said, time.Time{})
	case f.kind == usageLimitReached:
		return harness.QuotaFault(said, f.reset)
	case f.kind == "", f.status == 0 && (f.kind == "invalid_request" || f.kind == "max_output_tokens"):
		return harness.Faultf(harness.CauseTask, "%s", said)
	}
	cause := harness.CauseOfStatus(f.status)
	if cause == harness.CauseTransient && !strings.Contains(strings.ToLower(said), "try again") {
		return harness.Faultf(cause, "%s. Try again later.", said)
	}
	return harness.Faultf(cause, "%s", said)
}
