package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"covey/internal/model"
	"covey/internal/sys/statedir"
	"covey/internal/version"
)

const (
	// changeLimit is how long a daemon may take to start or to stop.
	changeLimit = 30 * time.Second
	pollPause   = 3 * time.Millisecond
	// maxLogSize is the size from which a new daemon starts a new log.
	maxLogSize = 4 << 20
)

// Launch makes sure that a daemon is running, describes it, and reports whether
// it had to start one. It replaces a daemon that is older than this binary, unless that
// has workers. A new daemon gets env as its environment.
func (c *Client) Launch(ctx context.Context, env model.Env) (info model.DaemonInfo, started bool, err error) {
	info, err = c.Daemon(ctx)
	if err == nil {
		if info.Workers > 0 || !version.Build().Time.After(info.Build.Time) {
			return info, false, nil
		}
		_, err := c.Stop(ctx, false)
		if _, refused := errors.AsType[*model.Error](err); refused {
			return info, false, nil
		}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, changeLimit, fmt.Errorf("the daemon did not start: see %s", c.dir.Log()))
	defer cancel()
	for ctx.Err() == nil {
		// A daemon that gives way to another exits at once, and that other may be on its way out.
		if info, started, err := c.spawn(ctx, env); !errors.Is(err, ErrNoDaemon) {
			return info, started, err
		}
	}
	return info, false, context.Cause(ctx)
}

func (c *Client) spawn(ctx context.Context, env model.Env) (info model.DaemonInfo, started bool, err error) {
	self, err := os.Executable()
	if err != nil {
		return info, false, fmt.Errorf("find covey's own program: %w", err)
	}
	log, err := c.openLog()
	if err != nil {
		return info, false, err
	}
	defer log.Close()
	before, err := log.Seek(0, io.SeekEnd)
	if err != nil {
		return info, false, err
	}

	daemon := exec.Command(self, "daemon", "run")
	daemon.Dir, daemon.Env = "/", env.With(statedir.Variable, string(c.dir))
	daemon.Stdout, daemon.Stderr = log, log
	daemon.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := daemon.Start(); err != nil {
		return info, false, fmt.Errorf("start the daemon: %w", err)
	}
	exited := make(chan error, 1)
	go func() { exited <- daemon.Wait() }()

	for gaveWay := false; ; {
		info, err := c.Daemon(ctx)
		if err == nil {
			return info, info.PID == daemon.Process.Pid, nil
		} else if gaveWay {
			return info, false, ErrNoDaemon
		}
		select {
		case err := <-exited:
			if gaveWay = err == nil; !gaveWay && c.dir.Full() { // then it could not even log why
				return info, false, model.ErrDiskFull()
			} else if !gaveWay {
				return info, false, startFailure(daemon.ProcessState, io.NewSectionReader(log, before, maxLogSize))
			}
		case <-time.After(pollPause):
		case <-ctx.Done():
			return info, false, context.Cause(ctx)
		}
	}
}

func (c *Client) openLog() (*os.File, error) {
	if err := c.dir.Create(); err != nil {
		return nil, err
	}
	path := c.dir.Log()
	if info, err := os.Stat(path); err == nil && info.Size() > maxLogSize {
		_ = os.Rename(path, path+".old") // at worst the log goes on growing
	}
	return os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
}

// startFailure passes on what a daemon said before it exited.
func startFailure(state *os.ProcessState, log io.Reader) error {
	data, _ := io.ReadAll(log) // the exit status is of use without it
	said := strings.TrimSpace(string(data))
	if _, complaint, ok := strings.Cut(said, "covey: "); ok {
		said = complaint
	}
	failure := &model.Error{Code: model.CodeInternal, Message: fmt.Sprintf("the daemon did not start (%s): %s", state, said)}
	if state.ExitCode() == 2 {
		failure.Code = model.CodeInvalid
	}
	return failure
}

// Stop stops the daemon and waits until it has let go of its folder. Without
// force, the daemon refuses while it has workers.
func (c *Client) Stop(ctx context.Context, force bool) (model.DaemonInfo, error) {
	info, err := call[model.DaemonInfo](ctx, c, post(nil, "daemon", "stop").with("force", force))
	if err != nil {
		return info, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, changeLimit, fmt.Errorf("the daemon (pid %d) has not stopped yet", info.PID))
	defer cancel()
	for c.dir.OwnedBy(info.PID) {
		select {
		case <-time.After(pollPause):
		case <-ctx.Done():
			return info, context.Cause(ctx)
		}
	}
	return info, nil
}
