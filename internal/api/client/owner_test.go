package client_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"covey/internal/daemon/daemontest"
	"covey/internal/model"
	"covey/internal/sys/proc"
)

func wantSilence(t *testing.T, err error, pid int) {
	t.Helper()
	want := fmt.Sprintf("the daemon (pid %d) does not answer", pid)
	if err == nil || model.AsError(err).Message != want || !strings.Contains(model.AsError(err).Fix, "stop --force") {
		t.Errorf("got %v, want %q with a fix", err, want)
	}
}

func TestAFrozenDaemonIsNamedAndCanBeStopped(t *testing.T) {
	t.Parallel()
	m := daemontest.New(t)
	pid := launch(t, m).PID
	worker := m.StartWorker(daemontest.TaskHang, model.StatusRunning)

	others := make(chan error, 2)
	frozen := false
	for _, err := range m.Client.Events(m.Context(), 0, worker.ID) {
		if err != nil {
			wantSilence(t, err, pid)
		} else if !frozen {
			frozen = true
			must(t, syscall.Kill(pid, syscall.SIGSTOP))
			for process, _ := proc.Lookup(pid); !process.Stopped; process, _ = proc.Lookup(pid) {
				must(t, m.Context().Err())
			}
			go func() { _, _, err := m.Client.Launch(m.Context(), m.Env); others <- err }()
			go func() { _, err := m.Client.Stop(m.Context(), false); others <- err }()
		}
	}
	wantSilence(t, <-others, pid)
	wantSilence(t, <-others, pid)

	must(t, os.Remove(m.Dir.Socket())) // the lock is enough
	info, err := m.Client.Stop(m.Context(), true)
	if err != nil || info.PID != pid || m.Dir.OwnedBy(pid) {
		t.Fatalf("a forced stop gave %+v (%v)", info, err)
	}
	launch(t, m)
	m.AwaitStatus(worker.ID, model.StatusCancelled)
}

func TestAForcedStopSparesAProcessThatTheLockOnlyNames(t *testing.T) {
	t.Parallel()
	m := daemontest.New(t)
	bystander := exec.CommandContext(t.Context(), "sleep", "600")
	must(t, bystander.Start())
	t.Cleanup(func() { _ = bystander.Wait() }) // reports the signal
	must(t, bystander.Process.Signal(syscall.SIGSTOP))
	must(t, m.Dir.Create())
	lock, err := m.Dir.Lock()
	must(t, err)
	defer lock.Release() //nolint:errcheck // the folder goes too
	must(t, os.WriteFile(m.Dir.LockFile(), []byte(strconv.Itoa(bystander.Process.Pid)), 0o600))

	_, err = m.Client.Stop(m.Context(), true)

	if err == nil || model.AsError(err).Code != model.CodeConflict {
		t.Errorf("got %v, want a conflict", err)
	}
	if process, alive := proc.Lookup(bystander.Process.Pid); !alive || !process.Stopped {
		t.Error("the bystander got a signal")
	}
}

func TestABusyDaemonIsWaitedFor(t *testing.T) {
	t.Parallel()
	m := daemontest.New(t)
	probed := make(chan struct{}, 10)
	must(t, m.Dir.Create())
	server := &http.Server{DisableGeneralOptionsHandler: true, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.RequestURI == "*" {
			probed <- struct{}{}
			return
		}
		<-probed
		<-probed
		fmt.Fprint(w, `{"pid": 7}`)
	})}
	listener, err := net.Listen("unix", m.Dir.Socket())
	must(t, err)
	go server.Serve(listener) //nolint:errcheck // it ends when it is closed
	defer server.Close()

	if info, err := m.Client.Daemon(m.Context()); err != nil || info.PID != 7 {
		t.Errorf("got %+v (%v)", info, err)
	}
}

func TestLaunchStartsNothingBesideADaemonThatReportsAFault(t *testing.T) {
	t.Parallel()
	m := daemontest.New(t)
	fakeDaemon(t, m, func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"code": "internal", "message": "no such table"}`, http.StatusInternalServerError)
	})

	_, _, err := m.Client.Launch(m.Context(), m.Env.With(exitVariable, "0"))

	if _, logErr := os.Stat(m.Dir.Log()); err == nil || !strings.Contains(err.Error(), "no such table") || !errors.Is(logErr, os.ErrNotExist) {
		t.Errorf("got %v, and of the log %v", err, logErr)
	}
}

func TestStartsBackOff(t *testing.T) {
	t.Parallel()
	m := daemontest.New(t)
	ctx, cancel := context.WithTimeout(m.Context(), 2*time.Second)
	defer cancel()

	_, _, err := m.Client.Launch(ctx, m.Env.With(exitVariable, "0"))

	log, _ := os.ReadFile(m.Dir.Log())
	if starts := strings.Count(string(log), "a line of the log"); err == nil || starts > 7 {
		t.Errorf("%d starts in two seconds (%v)", starts, err)
	}
}
