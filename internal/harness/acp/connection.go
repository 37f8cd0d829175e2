package acp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"

	sdk "github.com/coder/acp-go-sdk"

	"covey/internal/harness"
	"covey/internal/harness/format/lines"
	"covey/internal/run/keeper"
)

const (
	// maxLine is below the SDK's own limit, at which it would hang up without a reason.
	maxLine = 8 << 20
	// maxStrayLines is how many lines in a row may be no message, as a launcher's banner is not.
	maxStrayLines = 200
)

// connection is an agent's process, and the messages that it sends unasked.
type connection struct {
	process *keeper.Process
	rpc     *sdk.Connection
	output  *output
	// updates and permissions have no buffer, so an agent that floods covey is held up. An
	// update is received before any request or response that the agent sent after it.
	updates     chan sdk.SessionNotification
	permissions chan permission
	// withdrawn has the permissions that the agent no longer waits for.
	withdrawn chan permission
	closed    chan struct{}
}

// permission is a request that waits for its outcome.
type permission struct {
	sdk.RequestPermissionRequest
	outcome chan<- sdk.RequestPermissionOutcome
}

// connect starts an agent. The caller must close the connection.
func connect(title string, command keeper.Command) (*connection, error) {
	process, err := keeper.Start(command)
	if err != nil {
		return nil, harness.Faultf(harness.CauseTransient, "start %s: %v", title, err)
	}
	c := &connection{
		process: process,
		updates: make(chan sdk.SessionNotification), permissions: make(chan permission), withdrawn: make(chan permission),
		closed: make(chan struct{}),
	}
	c.output = &output{title: title, lines: lines.NewReader(process.Stdout, maxLine), deliver: c.deliver}
	c.rpc = sdk.NewConnection(c.serve, process.Stdin, c.output)
	c.rpc.SetLogger(slog.New(slog.DiscardHandler))
	return c, nil
}

// close returns when no process is left, and the output has ended. It must be called once.
func (c *connection) close() {
	close(c.closed)
	c.process.StopAndDrain()
	<-c.rpc.Done()
	c.process.Close()
}

func (c *connection) deliver(update sdk.SessionNotification) {
	select {
	case c.updates <- update:
	case <-c.closed:
	}
}

// serve answers the agent's requests. covey offers neither files nor terminals, so the agent uses its own.
func (c *connection) serve(ctx context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	if method != sdk.ClientMethodSessionRequestPermission {
		return nil, sdk.NewMethodNotFound(method)
	}
	outcome := make(chan sdk.RequestPermissionOutcome, 1)
	request := permission{outcome: outcome}
	if err := json.Unmarshal(params, &request.RequestPermissionRequest); err != nil {
		return nil, sdk.NewInvalidParams(err.Error())
	}
	select {
	case c.permissions <- request:
	case <-ctx.Done():
		return nil, sdk.NewRequestCancelled(nil)
	}
	select {
	case chosen := <-outcome:
		return sdk.RequestPermissionResponse{Outcome: chosen}, nil
	case <-ctx.Done():
	}
	select {
	case c.withdrawn <- request:
	case <-c.closed:
	}
	return nil, sdk.NewRequestCancelled(nil)
}

// response is the end of a request.
type response[T any] struct {
	result T
	err    error
}

// send makes a request in the background, since an agent that does not read would block its caller. Closing the connection ends it.
func send[T any](c *connection, method string, params any) <-chan response[T] {
	done := make(chan response[T], 1)
	go func() {
		var r response[T]
		r.err = harness.Contain(func() (err error) {
			r.result, err = sdk.SendRequest[T](c.rpc, context.Background(), method, params)
			return err
		})
		done <- r
	}()
	return done
}

// cancel asks the agent to end a session's turn, and does not wait.
func (c *connection) cancel(session sdk.SessionId) {
	go c.rpc.SendNotification(context.Background(), sdk.AgentMethodSessionCancel, sdk.CancelNotification{SessionId: session}) //nolint:errcheck // the agent is gone
}

// output is an agent's standard output as the SDK reads it: only requests and responses. Updates go
// past the SDK, which hangs up when a thousand are queued, as when a long session is loaded.
type output struct {
	title   string
	lines   *lines.Reader
	deliver func(sdk.SessionNotification)
	unread  bytes.Reader

	// These may be read once the connection is done. stray is the first of the latest lines that were no message.
	stray      string
	strayLines int
	err        error
}

func (o *output) Read(p []byte) (int, error) {
	for o.unread.Len() == 0 && o.err == nil {
		o.err = harness.Contain(o.readLine)
	}
	if o.err != nil {
		return 0, io.EOF
	}
	return o.unread.Read(p)
}

func (o *output) readLine() error {
	line, err := o.lines.Next()
	isTooLong := errors.Is(err, lines.ErrTooLong)
	switch {
	case isTooLong && bytes.Contains(line[:min(len(line), 100)], []byte(`"`+sdk.ClientMethodSessionUpdate+`"`)):
		return nil // a tool's output, for which nothing waits
	case isTooLong:
		return harness.Faultf(harness.CauseTask, "%s printed a line of more than %d MiB, which covey cannot read", o.title, maxLine>>20)
	case err != nil:
		return err
	}
	var message struct {
		JSONRPC, Method string
		ID, Params      json.RawMessage
	}
	if json.Unmarshal(line, &message) != nil || message.JSONRPC == "" {
		return o.passOver(bytes.TrimSpace(line))
	}
	o.stray, o.strayLines = "", 0
	var update sdk.SessionNotification
	switch {
	case message.ID != nil || message.Method == sdk.ProtocolMethodCancelRequest:
		o.unread.Reset(line)
	case message.Method == sdk.ClientMethodSessionUpdate && json.Unmarshal(message.Params, &update) == nil:
		o.deliver(update)
	}
	return nil
}

// passOver notes a line that is no message. One that was meant as a message is a fault, since an answer may be lost with it.
func (o *output) passOver(line []byte) error {
	if bytes.HasPrefix(line, []byte("{")) && bytes.Contains(line, []byte(`"jsonrpc"`)) {
		return harness.Faultf(harness.CauseTransient, "%s printed a damaged message: %s", o.title, harness.Quote(string(line)))
	}
	if o.stray == "" {
		o.stray = harness.Quote(string(line))
	}
	if o.strayLines++; o.strayLines > maxStrayLines {
		return harness.Faultf(harness.CauseSetup, "%s printed text that is not ACP: %q. %s", o.title, o.stray, commandFix)
	}
	return nil
}
