package keeper_test

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"covey/internal/sys/proc"
)

func send(t *testing.T, pid int, signal syscall.Signal) {
	t.Helper()
	if err := syscall.Kill(pid, signal); err != nil {
		t.Fatal(err)
	}
}

func isStopped(pid int) bool {
	process, _ := proc.Lookup(pid)
	return process.Stopped
}

func await(t *testing.T, what string, met func() bool) {
	t.Helper()
	poll := time.NewTicker(10 * time.Millisecond)
	defer poll.Stop()
	for timeout := time.After(30 * time.Second); !met(); {
		select {
		case <-poll.C:
		case <-timeout:
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func TestProcessesPauseWhileTheStarterIsSilent(t *testing.T) {
	t.Parallel()
	starter := exec.CommandContext(t.Context(), os.Args[0])
	starter.Env = []string{starterVariable + "=sleep 600 & busy=$!; sleep 600 & kill -STOP $!; echo $$ $busy $!; wait"}
	stdout, err := starter.StdoutPipe()
	if err == nil {
		err = starter.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = starter.Wait() }) // reports the signal
	var shell, child, suspended int
	if _, err := fmt.Sscan(firstLine(t, stdout), &shell, &child, &suspended); err != nil {
		t.Fatal(err)
	}

	send(t, starter.Process.Pid, syscall.SIGSTOP)
	await(t, "the pause", func() bool { return isStopped(shell) && isStopped(child) })
	send(t, starter.Process.Pid, syscall.SIGCONT)
	await(t, "its end", func() bool { return !isStopped(shell) && !isStopped(child) })
	if !isStopped(suspended) {
		t.Error("the keeper woke a process that it had not paused")
	}

	send(t, starter.Process.Pid, syscall.SIGSTOP)
	await(t, "the second pause", func() bool { return isStopped(child) })
	send(t, starter.Process.Pid, syscall.SIGKILL)
	await(t, "the end of the paused processes", func() bool {
		_, alive := proc.Lookup(child)
		return !alive
	})
}

func TestAStoppedKeeperStillReportsAnExit(t *testing.T) {
	t.Parallel()
	p := start(t, shell("kill -STOP $PPID; exit 3"))
	if err := p.Wait(); status(err) != 3 {
		t.Errorf("Wait returned %v, want the status 3", err)
	}
}

func TestStopDoesWithoutAKeeperThatStaysStopped(t *testing.T) {
	t.Parallel()
	orphan := newOrphan(t)
	p := start(t, shell(orphan.Command+"; trap '' TERM; echo ready; while kill -STOP $PPID; do :; done"))
	firstLine(t, p.Stdout)

	p.Stop()

	if !orphan.EndsWithin(5 * time.Second) {
		t.Error("the orphan is alive")
	}
}
