package keeper

import (
	"bufio"
	"cmp"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"covey/internal/model"
)

const (
	// keeperName leaves out the word "covey", so that "pkill -9 covey" spares
	// the keepers and they clean up after the daemon.
	keeperName = "worker-keeper"
	controlFD  = 3
	// stopGrace is how long a process has between SIGTERM and SIGKILL.
	stopGrace = time.Second
	// stopTimeout is how long a keeper has to end its descendants and exit, which takes three such graces at most.
	stopTimeout = 4 * stopGrace
	// exitCannotRun is the exit status that shells give a program that did not start.
	exitCannotRun = 127
)

// IsKeeper reports whether a command line is a keeper's.
func IsKeeper(argv []string) bool { return len(argv) > 0 && argv[0] == keeperName }

// KeepIfAsked turns this process into a keeper, and never returns, if Start
// started it as one. Call it first in main, and in TestMain.
func KeepIfAsked() {
	if !IsKeeper(os.Args) {
		return
	}
	status, err := runKeeper()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		status = exitCannotRun
	}
	syscall.Exit(status) // os.Exit lingers for a second under the race detector
}

func runKeeper() (status int, err error) {
	syscall.CloseOnExec(controlFD)
	control := bufio.NewReader(os.NewFile(controlFD, "lifeline"))
	var c Command
	if err := gob.NewDecoder(control).Decode(&c); err != nil {
		return 0, fmt.Errorf("read the command: %w", err)
	}
	// StartProcess would blame a missing folder on the program.
	if err := os.Chdir(cmp.Or(c.Dir, "/")); err != nil {
		return 0, err
	}
	if umask, err := strconv.ParseUint(c.Env.Get(model.UmaskVariable), 8, 9); err == nil {
		syscall.Umask(int(umask))
	}
	descendants, err := adoptDescendants()
	if err != nil {
		return 0, fmt.Errorf("adopt descendants: %w", err)
	}
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)

	child, err := os.StartProcess(c.Path, append([]string{c.Path}, c.Args...), &os.ProcAttr{
		Env:   append([]string{}, c.Env.Without(model.UmaskVariable)...),
		Files: []*os.File{os.Stdin, os.Stdout, os.Stderr},
		Sys:   childAttributes(),
	})
	if err != nil {
		return 0, err
	}
	exited, allReaped := reap(child.Pid)
	go func() {
		pauseWhileSilent(control, descendants)
		stop <- syscall.SIGTERM // any end of the pipe means stop
	}()

	select {
	case status = <-exited:
	case <-stop:
		_ = child.Signal(syscall.SIGTERM) // it may have just exited
		force := time.AfterFunc(stopGrace, func() { _ = child.Kill() })
		status = <-exited
		force.Stop()
	}
	killUntilReaped(descendants, allReaped)
	return status, nil
}

// reap collects every child, adopted ones too, until none is left. It reports
// the exit status of one of them.
func reap(pid int) (exited <-chan int, allReaped <-chan struct{}) {
	status := make(chan int, 1)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for {
			var ws syscall.WaitStatus
			reaped, err := syscall.Wait4(-1, &ws, 0, nil)
			switch {
			case errors.Is(err, syscall.EINTR):
			case err != nil:
				return
			case reaped == pid:
				status <- exitStatus(ws)
				pid = 0 // the number may be used again
			}
		}
	}()
	return status, done
}

func exitStatus(ws syscall.WaitStatus) int {
	if ws.Signaled() {
		return 128 + int(ws.Signal())
	}
	return ws.ExitStatus()
}
