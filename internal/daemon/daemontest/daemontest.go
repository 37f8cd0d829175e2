// Package daemontest runs a real daemon in the test's own process, with a fake
// harness, and reaches it over its socket.
package daemontest

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"covey/internal/api/client"
	"covey/internal/daemon"
	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/sys/statedir"
)

// timeout bounds a whole test, so that a hang fails that test alone.
const timeout = time.Minute

// Machine is a throwaway HOME, in which daemons can be started.
type Machine struct {
	Dir statedir.Dir
	// Project is the directory of the client, and of its workers.
	Project string
	// Env leads to no real harness, settings or tmux server.
	Env    model.Env
	Client *client.Client

	t   *testing.T
	ctx context.Context
}

// New returns a machine that has no daemon yet.
func New(t *testing.T) *Machine {
	t.Helper()
	home := t.TempDir()
	bin, project := filepath.Join(home, "bin"), filepath.Join(home, "project")
	err := errors.Join(os.Mkdir(bin, 0o700), os.Mkdir(project, 0o700), os.WriteFile(filepath.Join(bin, HarnessName), nil, 0o700))
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), timeout)
	t.Cleanup(cancel)
	m := &Machine{
		Dir: statedir.Dir(filepath.Join(home, "state")), Project: project,
		Env: model.Env{"HOME=" + home, "PATH=" + bin, "PWD=" + project, "TMUX_TMPDIR=" + home},
		t:   t, ctx: ctx,
	}
	m.Client = client.New(m.Dir, m.Env)
	return m
}

// Start returns a machine whose daemon answers.
func Start(t *testing.T) *Machine {
	t.Helper()
	m := New(t)
	m.StartDaemon()
	return m
}

// Context ends when the test has taken too long, or is over.
func (m *Machine) Context() context.Context { return m.ctx }

// WriteSettings writes the user's covey.json.
func (m *Machine) WriteSettings(content string) {
	m.t.Helper()
	dir := filepath.Join(m.Env.Get("HOME"), ".config", "covey")
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, "covey.json"), []byte(content), 0o600)); err != nil {
		m.t.Fatal(err)
	}
}

// Serve runs a daemon with the fake harness until it stops.
func Serve(ctx context.Context, dir statedir.Dir, env model.Env, log *slog.Logger) error {
	return daemon.Daemon{Dir: dir, Env: env, Harnesses: []harness.Harness{fakeHarness{}}, Log: log}.Run(ctx)
}

// Daemon is a call of daemon.Daemon.Run, which ends with the test at the latest.
type Daemon struct {
	// Cancel ends the daemon's context, as a signal does.
	Cancel context.CancelFunc

	done chan struct{}
	err  error
}

// Wait returns what Run has returned.
func (d *Daemon) Wait() error {
	<-d.done
	return d.err
}

// RunDaemon starts a daemon, and does not wait for it.
func (m *Machine) RunDaemon() *Daemon {
	ctx, cancel := context.WithCancel(m.ctx)
	d := &Daemon{Cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(d.done)
		d.err = Serve(ctx, m.Dir, m.Env, slog.New(slog.NewTextHandler(m.t.Output(), nil)))
	}()
	m.t.Cleanup(func() {
		cancel()
		<-d.done
	})
	return d
}

// StartDaemon starts a daemon, and waits until it answers.
func (m *Machine) StartDaemon() *Daemon {
	m.t.Helper()
	d := m.RunDaemon()
	m.AwaitAnswer(d)
	return d
}

// AwaitAnswer waits until the socket answers. It fails the test if the daemon exits first.
func (m *Machine) AwaitAnswer(d *Daemon) {
	m.t.Helper()
	poll := time.NewTicker(5 * time.Millisecond)
	defer poll.Stop()
	for {
		if _, err := m.Client.Daemon(m.ctx); err == nil {
			return
		}
		select {
		case <-poll.C:
		case <-d.done:
			m.t.Fatalf("the daemon exited before it answered: %v", d.err)
		}
	}
}

// Request returns one for a batch with some tasks.
func (m *Machine) Request(tasks ...string) model.StartRequest {
	return model.StartRequest{Tasks: tasks, Dir: m.Project, Env: m.Env}
}

// StartWorker starts a batch of one task, and waits until its worker has a status.
func (m *Machine) StartWorker(task string, status model.Status) model.Run {
	m.t.Helper()
	batch, err := m.Client.Start(m.ctx, m.Request(task))
	if err != nil {
		m.t.Fatal(err)
	}
	return m.AwaitStatus(batch.Workers[0].ID, status)
}

// AwaitStatus waits until a run has a status. It fails the test if the run ends with another.
func (m *Machine) AwaitStatus(id string, status model.Status) model.Run {
	m.t.Helper()
	for event, err := range m.Client.Events(m.ctx, 0, id) {
		switch run := event.Run; {
		case err != nil:
			m.t.Fatalf("wait for run %s to be %s: %v", id, status, err)
		case run == nil || run.ID != id:
		case run.Status == status:
			return *run
		case run.Status.Ended():
			m.t.Fatalf("run %q is %s (%s), want %s", run.Title, run.Status, run.Reason, status)
		}
	}
	panic("the events ended without an error")
}
