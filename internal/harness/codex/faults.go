package codex

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"covey/internal/harness"
	"covey/internal/text"
)

const (
	loginFix = "Run `codex login`."
	// excerptLength is how many characters of Codex's own words a reason holds.
	excerptLength = 300
)

func excerpt(said string) string { return strings.TrimSuffix(text.Line(said, excerptLength), ".") }

// turnError is what Codex says of a turn that failed.
type turnError struct {
	Message string
	// Info is the name of a sort of error, or an object with that name as its key and an HTTP status in it.
	Info value `json:"codexErrorInfo"`
}

// UnmarshalJSON keeps a value as written.
func (v *value) UnmarshalJSON(data []byte) error {
	*v = append((*v)[:0], data...)
	return nil
}

func (e turnError) fault() *harness.Fault {
	said := e.Message
	if body, ok := parse([]byte(said)); ok { // of a bad request, Codex passes on the API's whole reply
		said = cmp.Or(body.object("error").word("message"), body.word("detail"), said)
	}
	said = cmp.Or(excerpt(said), "the turn failed")

	sort, status, cause := e.Info.text().String(), 0, harness.CauseTask
	for _, detail := range e.Info.object() {
		status = int(detail.value.object().number("httpStatusCode"))
		cause = harness.CauseOfStatus(status)
	}
	switch {
	case sort == "unauthorized", status == http.StatusUnauthorized:
		return harness.Faultf(harness.CauseSetup, "%s. %s", said, loginFix)
	case sort == "modelNotFound", status == http.StatusNotFound:
		return harness.Faultf(harness.CauseSetup, "%s. Choose another model with --model.", said)
	case sort == "usageLimitExceeded", strings.HasPrefix(said, "Missing environment variable"):
		cause = harness.CauseSetup
	case sort == "internalServerError", sort == "serverOverloaded", sort == "rateLimitExceeded", sort == "flexUnavailable",
		strings.HasPrefix(said, "stream disconnected"):
		cause = harness.CausePassing
	}
	return harness.Faultf(cause, "%s", said)
}

// refusalFault explains a call that the server has refused.
func refusalFault(refusal *rpcError, started bool) *harness.Fault {
	if started {
		return harness.Faultf(harness.CauseTask, "Codex refused the message: %s", excerpt(refusal.Message))
	}
	return harness.Faultf(harness.CauseSetup, "Codex did not open the thread: %s", excerpt(refusal.Message))
}

// isHangUp reports whether an error is that of a pipe to a server that is gone.
func isHangUp(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, syscall.EPIPE) || errors.Is(err, os.ErrClosed)
}

// exitFault explains a server that ended before it had replied.
func exitFault(exit error, started bool, stderr string) *harness.Fault {
	status := 0
	if e, ok := errors.AsType[*exec.ExitError](exit); ok {
		status = e.ExitCode()
	}
	said := "it gave no reason"
	if words := []rune(strings.Join(strings.Fields(stderr), " ")); len(words) > 0 {
		said = excerpt(string(words[max(0, len(words)-excerptLength):]))
	}
	const killed = 128 // and the signal's number
	if started || status < 0 || status > killed {
		return harness.Faultf(harness.CausePassing, "Codex ended with status %d before it replied: %s", status, said)
	}
	return harness.Faultf(harness.CauseSetup,
		"Codex did not start (status %d): %s. Check that `codex exec hello` works here, and that it is up to date.", status, said)
}
