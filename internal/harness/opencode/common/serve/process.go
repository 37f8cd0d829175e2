// Package serve runs the "opencode serve" processes on which covey's workers are sessions.
package serve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/charmbracelet/x/ansi"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common"
	"covey/internal/model"
	"covey/internal/run/keeper"
	"covey/internal/sys/liveness"
	"covey/internal/sys/proc"
)

const (
	// StartTimeout is generous: a start takes seconds of CPU, on a machine that may be busy.
	StartTimeout = 2 * time.Minute
	// exitTimeout is how long after a broken connection a dying server may take to be gone.
	exitTimeout = time.Second
	// maxSilence is how long a server that is not suspended may answer nothing. Its one thread can be busy for long.
	maxSilence = 2 * time.Minute
)

// Process is that of a server, with the goroutines that read from it.
type Process struct {
	*keeper.Process
	redact  func(stderr string) string
	args    []string
	readers sync.WaitGroup
	// frozen says that the server was ended for not answering.
	frozen atomic.Bool
}

// Start starts a server's process, which the caller must Connect. redact takes the secrets out of its errors.
func Start(c keeper.Command, redact func(stderr string) string) (*Process, error) {
	c.Env = c.Env.With("PWD", c.Dir)
	process, err := keeper.Start(c)
	if err != nil {
		return nil, fmt.Errorf("start OpenCode: %w", err)
	}
	return &Process{Process: process, redact: redact, args: c.Args}, nil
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

// EndIfFrozen ends the server if it stops answering requests for a path. That fails every
// call that waits for it, and the next worker gets a new one.
func (p *Process) EndIfFrozen(client common.Client, path string) {
	probe := func(ctx context.Context) bool {
		err := client.Call(ctx, http.MethodGet, path, nil, nil)
		_, refused := errors.AsType[*common.StatusError](err)
		return err == nil || refused
	}
	ctx, cancel := context.WithCancel(context.Background())
	p.readers.Go(func() {
		<-p.Done()
		cancel()
	})
	p.readers.Go(func() {
		if (liveness.Check{Probe: probe, Stopped: p.isStopped, Patience: maxSilence}).AwaitSilence(ctx) {
			p.frozen.Store(true)
			p.Stop()
		}
	})
}

// isStopped finds the server by its arguments: it may run under a launcher, and a worker may suspend a command of its own.
func (p *Process) isStopped() bool {
	return slices.ContainsFunc(p.Descendants(), func(process proc.Info) bool {
		return process.Stopped && strings.HasSuffix(strings.Join(proc.Args(process.PID), " "), strings.Join(p.args, " "))
	})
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
	if _, isInvalid := errors.AsType[*model.Error](err); isInvalid || common.IsOutcome(err) {
		return err
	}
	select {
	case <-p.Done():
		return common.FaultWithFix(harness.CauseTransient, "OpenCode's server died: "+p.exitReason(), "Try again, or give the agent retries.")
	case <-time.After(exitTimeout):
	case <-ctx.Done():
	}
	return err
}

// exitReason says why a server that is gone has exited.
func (p *Process) exitReason() string {
	if p.frozen.Load() {
		return "it stopped answering, so covey ended it"
	}
	status := "exit status 0"
	if err := p.Wait(); err != nil {
		status = err.Error()
	}
	return cmp.Or(harness.Quote(p.redact(ansi.Strip(p.Stderr()))), status)
}

// Alive reports whether the process is yet to end, and is not being ended for its silence.
func (p *Process) Alive() bool {
	select {
	case <-p.Done():
		return false
	default:
		return !p.frozen.Load()
	}
}

// Close ends the server and all its descendants, and waits for its readers. It may be called often.
func (p *Process) Close() {
	p.Process.Close()
	p.readers.Wait()
}
