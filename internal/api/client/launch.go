package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"covey/internal/model"
	"covey/internal/sys/statedir"
	"covey/internal/sys/wakeup"
	"covey/internal/version"
)

const (
	// startStopTimeout is how long a daemon may take to start or to stop.
	startStopTimeout = 30 * time.Second
	pollInterval     = 3 * time.Millisecond
	// firstBackoff is the pause before a second start. It doubles with each further one.
	firstBackoff = 20 * time.Millisecond
)

// Launch makes sure that a daemon is running, describes it, and reports whether
// it had to start one. It replaces a daemon that is older than this binary, unless that
// has workers. A new daemon gets env as its environment.
func (c *Client) Launch(ctx context.Context, env model.Env) (info model.DaemonInfo, started bool, err error) {
	info, err = c.Daemon(ctx)
	if isFinal(err) {
		return info, false, err
	}
	if err == nil {
		if info.Workers > 0 || !IsOlder(info) {
			return info, false, nil
		}
		if next, err := c.Restart(ctx, env, new(model.Duration(0))); err == nil { // so a paused workflow and the web UI go on
			return next, true, nil
		} else if isFinal(err) && !model.IsNotFound(err) {
			return info, false, nil
		}
		if _, err := c.Stop(ctx, false); isFinal(err) {
			return info, false, nil
		}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, startStopTimeout, fmt.Errorf("the daemon did not start: see %s", c.dir.Log()))
	defer cancel()
	for backoff := firstBackoff; ; backoff *= 2 {
		// A daemon that gives way to another exits at once, and that other may be on its way out.
		if info, started, err := c.spawn(ctx, env); !errors.Is(err, ErrNoDaemon) {
			return info, started, err
		}
		if err := wakeup.Sleep(ctx, backoff); err != nil {
			return info, false, err
		}
	}
}

// IsOlder reports whether a daemon's program is older than this one.
func IsOlder(daemon model.DaemonInfo) bool { return version.Build().Time.After(daemon.Build.Time) }

// isFinal reports whether an error shows that there is a daemon, so that starting another is of no use.
func isFinal(err error) bool {
	_, final := errors.AsType[*model.Error](err)
	return final
}

// spawn starts this program as a detached daemon, and waits for it.
func (c *Client) spawn(ctx context.Context, env model.Env) (info model.DaemonInfo, started bool, err error) {
	self, err := ownProgram()
	if err != nil {
		return info, false, err
	}
	log, err := c.dir.OpenLog()
	if err != nil {
		return info, false, err
	}
	defer log.Close()
	logStart, err := log.Seek(0, io.SeekEnd)
	if err != nil {
		return info, false, err
	}

	daemon := c.dir.DaemonCommand(self, env)
	daemon.Stdout, daemon.Stderr = log, log
	if err := daemon.Start(); err != nil {
		return info, false, fmt.Errorf("start the daemon: %w", err)
	}
	return c.awaitStart(ctx, daemon, io.NewSectionReader(log, logStart, statedir.MaxLogSize))
}

// awaitStart polls until a daemon answers, and reports whether that is the one just started. It returns
// ErrNoDaemon if the new one gave way to another that has gone since.
func (c *Client) awaitStart(ctx context.Context, daemon *exec.Cmd, log io.Reader) (info model.DaemonInfo, started bool, err error) {
	exited := make(chan error, 1)
	go func() { exited <- daemon.Wait() }()

	gaveWay := false
	for {
		info, err := c.Daemon(ctx)
		if err == nil {
			return info, info.PID == daemon.Process.Pid, nil
		}
		if isFinal(err) {
			return info, false, err
		}
		if gaveWay {
			return info, false, ErrNoDaemon
		}
		select {
		case err := <-exited:
			switch {
			case err == nil:
				gaveWay = true
			case c.dir.Full(): // it could not even log why
				return info, false, model.ErrDiskFull()
			default:
				return info, false, startFailure(daemon.ProcessState, log)
			}
		case <-time.After(pollInterval):
		case <-ctx.Done():
			return info, false, context.Cause(ctx)
		}
	}
}

// startFailure passes on what a daemon output before it exited.
func startFailure(state *os.ProcessState, log io.Reader) error {
	data, _ := io.ReadAll(log) // the exit status is of use without it
	output := strings.TrimSpace(string(data))
	if _, message, ok := strings.Cut(output, "covey: "); ok {
		output = message
	}
	failure := &model.Error{Code: model.CodeInternal, Message: fmt.Sprintf("the daemon did not start (%s): %s", state, output)}
	if state.ExitCode() == 2 {
		failure.Code = model.CodeInvalid
	}
	return failure
}

// Stop stops the daemon and waits until it has let go of its folder. Without force, the daemon
// refuses while it has workers. With force, one that does not answer or does not stop is ended by signals.
func (c *Client) Stop(ctx context.Context, force bool) (model.DaemonInfo, error) {
	owner, _ := c.dir.Owner()
	asking, cancel := context.WithTimeoutCause(ctx, startStopTimeout, notStopped(owner))
	defer cancel()
	info, err := call[model.DaemonInfo](asking, c, post(nil, "daemon", "stop").with("force", force))
	if err == nil {
		err = c.awaitExit(ctx, info.PID, startStopTimeout)
	}
	if !force || !isSilent(err) {
		return info, err
	}
	if info.PID == 0 {
		info.PID, _ = c.dir.Owner()
		info.Home, info.Socket = string(c.dir), c.dir.Socket()
	}
	return info, c.terminate(ctx, info.PID)
}
