// Package serve runs the "opencode serve" processes on which covey's workers are sessions.
package serve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common"
	"covey/internal/model"
	"covey/internal/run/keeper"
)

const (
	// StartTimeout is generous: a start takes seconds of CPU, on a machine that may be busy.
	StartTimeout = 2 * time.Minute
	// exitTimeout is how long after a broken connection a dying server may take to be gone.
	exitTimeout = time.Second
)

// Process is that of a server, with the goroutines that read from it.
type Process struct {
	*keeper.Process
	redact  func(stderr string) string
	readers sync.WaitGroup
}

// Start starts a server's process, which the caller must Connect. redact takes the secrets out of its errors.
func Start(c keeper.Command, redact func(stderr string) string) (*Process, error) {
	c.Env = c.Env.With("PWD", c.Dir)
	process, err := keeper.Start(c)
	if err != nil {
		return nil, fmt.Errorf("start OpenCode: %w", err)
	}
	return &Process{Process: process, redact: redact}, nil
}

// NewClient returns a client for a server.
func NewClient(origin, password string) common.Client {
	// A kept connection can close under a request, and a prompt cannot be sent twice.
	transport := &http.Transport{DisableKeepAlives: true, DisableCompression: true}
	return common.Client{HTTP: &http.Client{Transport: transport}, Origin: origin, Password: password}
}

// Connect runs readOutput and, once that has seen the server listen, followEvents.
// It waits until that is connected. If it fails, the process is gone.
func (p *Process) Connect(ctx context.Context, readOutput func(listening func()), followEvents func(connected func())) (err error) {
	connected := make(chan struct{})
	follow := func() {
		defer p.Stop() // without its events, no worker could be held to its limits
		followEvents(sync.OnceFunc(func() { close(connected) }))
	}
	listening := sync.OnceFunc(func() { p.readers.Go(harness.Contained(follow)) })
	p.readers.Go(harness.Contained(func() { readOutput(listening) }))
	select {
	case <-connected:
		return nil
	case <-p.Done():
		err = &startError{p.exitReason()}
	case <-time.After(StartTimeout):
		err = fmt.Errorf("OpenCode's server did not start within %v", StartTimeout)
	case <-ctx.Done():
		err = ctx.Err()
	}
	p.Close()
	return err
}

// startError reports a server that exited before it was of use.
type startError struct{ reason string }

func (e *startError) Error() string { return "OpenCode did not start: " + e.reason }

// NoPlugin is the error of a server in which covey's plugin does not answer.
func NoPlugin() *model.Error {
	return model.Invalid("OpenCode did not load covey's plugin").
		WithFix("Update OpenCode with `opencode upgrade`, and look for plugin errors in its log.")
}

// Explain replaces an error that comes of the server's death with that cause.
func (p *Process) Explain(ctx context.Context, err error) error {
	_, isFault := errors.AsType[*harness.Fault](err)
	_, isInvalid := errors.AsType[*model.Error](err)
	if err == nil || isFault || isInvalid {
		return err
	}
	select {
	case <-p.Done():
		return common.FaultWithFix(harness.CauseTransient, "OpenCode's server died: "+p.exitReason(), "Try again, or use --retries.")
	case <-time.After(exitTimeout):
	case <-ctx.Done():
	}
	return err
}

// exitReason says why a server that is gone has exited.
func (p *Process) exitReason() string {
	status := "exit status 0"
	if err := p.Wait(); err != nil {
		status = err.Error()
	}
	return cmp.Or(harness.Quote(p.redact(ansi.Strip(p.Stderr()))), status)
}

// Alive reports whether the process is yet to end.
func (p *Process) Alive() bool {
	select {
	case <-p.Done():
		return false
	default:
		return true
	}
}

// Close ends the server and all its descendants, and waits for its readers. It may be called often.
func (p *Process) Close() {
	p.Process.Close()
	p.readers.Wait()
}
