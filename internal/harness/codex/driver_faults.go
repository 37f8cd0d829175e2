package codex

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"os"
	"strings"
	"syscall"
	"time"

	"covey/internal/harness"
	"covey/internal/harness/format/jsonvalue"
)

const loginFix = "Run `codex login`."

// excerpt quotes Codex in a sentence that goes on.
func excerpt(said string) string { return strings.TrimSuffix(harness.QuoteError(said), ".") }

// turnError is what Codex says of a turn that failed.
type turnError struct {
	Message string
	// Info is the name of a sort of error, or an object with that name as its key and an HTTP status in it.
	Info jsonvalue.Value `json:"codexErrorInfo"`
}

// fault sorts the error. reset is that of the quota, if it is known to be used up.
func (e turnError) fault(reset time.Time) *harness.Fault {
	said := cmp.Or(excerpt(e.Message), "the turn failed")

	kind, status, cause := e.Info.Text().String(), 0, harness.CauseTask
	for _, detail := range e.Info.Object() {
		status = int(detail.Value.Object().Number("httpStatusCode"))
		cause = harness.CauseOfStatus(status)
	}
	switch {
	case kind == "unauthorized", status == http.StatusUnauthorized:
		return harness.Faultf(harness.CauseSetup, "%s. %s", said, loginFix)
	case kind == "modelNotFound", status == http.StatusNotFound:
		return harness.Faultf(harness.CauseSetup, "%s. Choose another model.", said)
	case kind == "usageLimitExceeded":
		return harness.QuotaFault(said, reset)
	case strings.HasSuffix(kind, "SpendLimitExceeded"):
		return harness.QuotaFault(said, time.Time{})
	case strings.HasPrefix(said, "Missing environment variable"):
		cause = harness.CauseSetup
	case kind == "internalServerError", kind == "serverOverloaded", kind == "rateLimitExceeded", kind == "flexUnavailable",
		strings.HasPrefix(said, "stream disconnected"):
		cause = harness.CauseTransient
	}
	return harness.Faultf(cause, "%s", said)
}

// explain turns what ended a worker into a fault.
func (s *server) explain(err error, started bool) *harness.Fault {
	if fault, ok := errors.AsType[*harness.Fault](err); ok {
		return fault
	}
	if refusal, ok := errors.AsType[*rpcError](err); ok {
		return refusalFault(refusal, started)
	}
	if isDisconnect(err) {
		return harness.Exit{Program: "Codex", TestCommand: "codex exec hello", Err: s.process.Wait(), Started: started, Output: s.process.Stderr()}.Fault()
	}
	return harness.Faultf(harness.CauseTransient, "%s", excerpt(err.Error()))
}

// refusalFault explains a call that the server has refused.
func refusalFault(refusal *rpcError, started bool) *harness.Fault {
	if started {
		return harness.Faultf(harness.CauseTask, "Codex refused the message: %s", excerpt(refusal.Message))
	}
	return harness.Faultf(harness.CauseSetup, "Codex did not open the thread: %s", excerpt(refusal.Message))
}

// isDisconnect reports whether an error is that of a pipe to a server that is gone.
func isDisconnect(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, syscall.EPIPE) || errors.Is(err, os.ErrClosed)
}
