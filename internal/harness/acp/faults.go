package acp

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"covey/internal/harness"
	"covey/internal/model"
)

const commandFix = "Check that its command starts it as an ACP agent."

// CodeLogin is the code of a refusal for want of a login.
const CodeLogin = -32000

// Refusal is an agent's error in answer to a request.
type Refusal struct {
	// Method is the request's, such as "session/prompt".
	Method string
	// Code is JSON-RPC's, for which some agents give the HTTP status of a model call.
	Code int
	// Message is one line, with what the error's data adds.
	Message string
}

func (r Refusal) Error() string { return r.Message }

// asRefusal turns the SDK's error into a Refusal, and leaves any other.
func asRefusal(method string, err error) error {
	refused, ok := errors.AsType[*sdk.RequestError](err)
	if !ok {
		return err
	}
	message := harness.ErrorMessage(refused.Message)
	if detail := harness.ErrorMessage(string(refused.Data)); detail != "null" && detail != "{}" && !strings.Contains(message, detail) {
		message += ": " + detail
	}
	// The SDK reports a lost connection as if the agent had.
	if strings.Contains(message, "peer disconnected") || strings.Contains(message, "broken pipe") {
		return errDisconnected
	}
	return Refusal{Method: method, Code: refused.Code, Message: strings.TrimSuffix(harness.Quote(message), ".")}
}

var errDisconnected = errors.New("the agent's output has ended")

// silence is a request that had no answer in time.
type silence struct {
	method  string
	timeout time.Duration
}

func (s silence) Error() string {
	return fmt.Sprintf("did not answer ACP's %s within %s", s.method, model.Duration(s.timeout))
}

// explain turns what ended a worker into a fault. The connection must be closed.
func (w *worker) explain(err error) *harness.Fault {
	title, output := w.agent.Title, w.connection.output
	if fault, ok := errors.AsType[*harness.Fault](err); ok {
		return fault
	}
	if refusal, ok := errors.AsType[Refusal](err); ok {
		return w.explainRefusal(refusal)
	}
	if fault, ok := errors.AsType[*harness.Fault](output.err); ok {
		return fault
	}
	said := w.connection.process.Stderr()
	if output.stray != "" {
		said += fmt.Sprintf(" it printed text that is not ACP: %q", output.stray)
	}
	if errors.Is(err, errDisconnected) {
		return harness.Exit{
			Program: title, TestCommand: filepath.Base(w.spec.Program),
			Err: w.connection.process.Wait(), Started: w.session.id != "", Output: said,
		}.Fault()
	}
	if _, ok := errors.AsType[silence](err); ok {
		return harness.Faultf(harness.CauseSetup, "%s %v: %s. %s", title, err, cmp.Or(harness.Quote(said), "it gave no reason"), commandFix)
	}
	return harness.Faultf(harness.CauseTransient, "%s: %v", title, err)
}

func (w *worker) explainRefusal(r Refusal) *harness.Fault {
	title := w.agent.Title
	if w.agent.Explain != nil {
		if fault := w.agent.Explain(w.spec, r); fault != nil {
			return fault
		}
	}
	switch {
	case r.Code == CodeLogin:
		return harness.Faultf(harness.CauseSetup, "%s is not logged in (%s). Run `%s`, and log in there.", title, r.Message, filepath.Base(w.spec.Program))
	case r.Method == sdk.AgentMethodSessionLoad, r.Method == sdk.AgentMethodSessionResume:
		return harness.Faultf(harness.CauseTask, "%s cannot continue session %s: %s. Start a new run.", title, w.spec.Resume, r.Message)
	case r.Method != sdk.AgentMethodSessionPrompt:
		return harness.Faultf(harness.CauseSetup, "%s refused ACP's %s: %s", title, r.Method, r.Message)
	case r.Code >= 400 && r.Code < 600:
		return harness.Faultf(harness.CauseOfStatus(r.Code), "%s's model call failed with status %d: %s", title, r.Code, r.Message)
	}
	return harness.Faultf(harness.CauseTransient, "%s failed: %s", title, r.Message)
}

// stopFault is that of a turn which ended for a reason other than its reply, or nil.
func stopFault(title string, reason sdk.StopReason) error {
	switch reason {
	case sdk.StopReasonEndTurn:
		return nil
	case sdk.StopReasonMaxTokens:
		return harness.Faultf(harness.CauseTask, "%s stopped at its model's limit of tokens. Give it a smaller task.", title)
	case sdk.StopReasonMaxTurnRequests:
		return harness.Faultf(harness.CauseTask, "%s stopped by itself, at its limit of model calls or in what it took for a loop", title)
	case sdk.StopReasonRefusal:
		return harness.Faultf(harness.CauseTask, "%s refused to go on with the task", title)
	}
	return harness.Faultf(harness.CauseTask, "%s ended its turn before it had replied, with the reason %q", title, harness.Quote(string(reason)))
}
