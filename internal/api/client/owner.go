package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"syscall"
	"time"

	"covey/internal/model"
	"covey/internal/sys/liveness"
	"covey/internal/sys/proc"
	"covey/internal/sys/wakeup"
)

// termGrace is how long a daemon has between SIGTERM and SIGKILL.
const termGrace = 10 * time.Second

// silentError says that the daemon has given no sign of life.
type silentError struct{ problem *model.Error }

func (e *silentError) Error() string { return e.problem.Error() }
func (e *silentError) Unwrap() error { return e.problem }

func isSilent(err error) bool {
	_, silent := errors.AsType[*silentError](err)
	return silent
}

// whileAlive returns a context that ends, with a *silentError as its cause, if the daemon freezes.
// So a request may take as long as its work does. The caller must call release.
func (c *Client) whileAlive(ctx context.Context) (_ context.Context, release func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		check := liveness.Check{Probe: c.answers, Stopped: c.isStopped, Patience: startStopTimeout}
		if check.AwaitSilence(ctx) {
			cancel(c.silence())
		}
	}()
	return ctx, func() { cancel(nil) }
}

// answers sends "OPTIONS *", which the HTTP server of any release answers by itself, whatever its routes wait for.
func (c *Client) answers(ctx context.Context) bool {
	req := &http.Request{Method: http.MethodOptions, URL: &url.URL{Scheme: "http", Host: "covey", Opaque: "*"}, Header: http.Header{}}
	resp, err := c.http.Do(req.WithContext(ctx))
	return err == nil && resp.Body.Close() == nil
}

func (c *Client) isStopped() bool {
	pid, _ := c.dir.Owner()
	process, alive := proc.Lookup(pid)
	return alive && process.Stopped
}

func (c *Client) silence() error {
	pid, _ := c.dir.Owner()
	problem := &model.Error{Code: model.CodeInternal, Message: fmt.Sprintf("the daemon (pid %d) does not answer", pid)}
	if c.isStopped() {
		return &silentError{problem.WithFix(`It is suspended. Let it go on with "kill -CONT %d", or end it with "covey daemon stop --force".`, pid)}
	}
	return &silentError{problem.WithFix(`See %s, or end it with "covey daemon stop --force".`, c.dir.Log())}
}

// watchedBody is the body of a response that was requested under whileAlive.
type watchedBody struct {
	io.ReadCloser
	release func()
}

func (b watchedBody) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}

// terminate ends the process that holds the folder's lock: in good order if it can, or else by SIGKILL.
func (c *Client) terminate(ctx context.Context, pid int) error {
	process, err := os.FindProcess(pid)
	if err != nil {
		return err
	}
	defer process.Release() //nolint:errcheck // it only closes a descriptor
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		if !c.dir.OwnedBy(pid) {
			return nil
		}
		// The id may be from another container, or the file may have been edited.
		if pid == os.Getpid() || !proc.HasOpen(pid, c.dir.LockFile()) {
			return model.Conflict("the daemon does not answer, and process %d, which %s names, is not it", pid, c.dir.LockFile()).
				WithFix("End the process that has that file open.")
		}
		if err := process.Signal(signal); err != nil && !errors.Is(err, os.ErrProcessDone) {
			return fmt.Errorf("signal the daemon (pid %d): %w", pid, err)
		}
		_ = process.Signal(syscall.SIGCONT) // it may be gone by now
		if err = c.awaitExit(ctx, pid, termGrace); err == nil || ctx.Err() != nil {
			break
		}
	}
	return err
}

// awaitExit waits until a daemon has let go of the folder.
func (c *Client) awaitExit(ctx context.Context, pid int, timeout time.Duration) error {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, notStopped(pid))
	defer cancel()
	for c.dir.OwnedBy(pid) {
		if err := wakeup.Sleep(ctx, pollInterval); err != nil {
			return err
		}
	}
	return nil
}

func notStopped(pid int) error {
	problem := &model.Error{Code: model.CodeInternal, Message: fmt.Sprintf("the daemon (pid %d) has not stopped yet", pid)}
	return &silentError{problem.WithFix(`End it with "covey daemon stop --force".`)}
}
