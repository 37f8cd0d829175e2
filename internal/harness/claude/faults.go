package claude

import (
	"cmp"
	"errors"
	"net/http"
	"os/exec"
	"strings"

	"covey/internal/harness"
	"covey/internal/text"
)

const (
	loginFix = "Run `claude auth login`, or set ANTHROPIC_API_KEY."
	// quoteLength is how many characters of Claude Code's own words a reason holds.
	quoteLength = 300

	authenticationFailed = "authentication_failed"
)

// failure is what Claude Code says of a turn that failed.
type failure struct {
	kind   string // its name for the API's error; empty if the API is not at fault
	status int    // the API's HTTP status; zero without a response
	text   string
	model  string
}

func quote(said string) string { return text.Line(said, quoteLength) }

func (f failure) fault() *harness.Fault {
	said := strings.TrimSuffix(quote(f.text), ".")
	switch {
	case f.kind == authenticationFailed && f.status == 0:
		return harness.Faultf(harness.CauseSetup, "Claude Code is not logged in (%s). %s", said, loginFix)
	case f.kind == authenticationFailed || f.status == http.StatusUnauthorized:
		return harness.Faultf(harness.CauseSetup, "%s. %s", said, loginFix)
	case f.kind == "model_not_found":
		return harness.Faultf(harness.CauseSetup,
			"the model %q does not exist, or this account may not use it. Choose another with --model, such as sonnet.", f.model)
	case f.kind == "billing_error":
		return harness.Faultf(harness.CauseSetup, "%s. Check the account's plan and credit.", said)
	case f.kind == "", f.status == 0 && (f.kind == "invalid_request" || f.kind == "max_output_tokens"):
		return harness.Faultf(harness.CauseTask, "%s", said)
	}
	cause := harness.CauseOfStatus(f.status)
	if cause == harness.CausePassing && !strings.Contains(strings.ToLower(said), "try again") {
		return harness.Faultf(cause, "%s. Try again later.", said)
	}
	return harness.Faultf(cause, "%s", said)
}

// exitFault explains a process that ended before it had replied. Its last
// words are the end of its standard error, or else what it printed in place of JSON.
func exitFault(exit error, started bool, stderr, stray string) *harness.Fault {
	status := 0
	if e, ok := errors.AsType[*exec.ExitError](exit); ok {
		status = e.ExitCode()
	}
	said := cmp.Or(lastWords(stderr), lastWords(stray), "it gave no reason")
	const killed = 128 // and the signal's number
	if started || status < 0 || status > killed {
		return harness.Faultf(harness.CausePassing, "Claude Code ended with status %d before it replied: %s", status, said)
	}
	return harness.Faultf(harness.CauseSetup,
		"Claude Code did not start (status %d): %s. Check that `claude -p hello` works here, and that it is up to date.",
		status, strings.TrimSuffix(said, "."))
}

func lastWords(s string) string {
	words := []rune(strings.Join(strings.Fields(s), " "))
	if extra := len(words) - quoteLength; extra > 0 {
		return "…" + string(words[extra:])
	}
	return string(words)
}
