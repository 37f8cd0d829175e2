package rigtest

import (
	"context"
	"fmt"
	"syscall"
	"time"

	"covey/e2e/scripted"
)

const (
	// waitTimeout bounds one wait. OpenCode can take most of a minute to start on a busy machine.
	waitTimeout = 90 * time.Second
	// waitTimeoutAfterFailure takes its place once the test has failed, and can only add detail.
	waitTimeoutAfterFailure = 10 * time.Second
	pollInterval            = 100 * time.Millisecond
	// failureCheckInterval is how often a wait asks whether a program has failed, which costs a call of tmux.
	failureCheckInterval = time.Second
)

// Eventually repeats a check until it returns nil. It fails the test with the
// check's last error at a timeout, or as soon as a program that the test has
// left running exits with an error.
func (m *Machine) Eventually(check func() error) {
	m.t.Helper()
	m.wait(check, m.failedProgram)
}

// wait repeats a check until it returns nil, or giveUp returns why it never will.
func (m *Machine) wait(check, giveUp func() error) {
	m.t.Helper()
	timeout := waitTimeout
	if m.t.Failed() {
		timeout = waitTimeoutAfterFailure
	}
	poll, failureCheck := time.NewTicker(pollInterval), time.NewTicker(failureCheckInterval)
	defer poll.Stop()
	defer failureCheck.Stop()
	deadline := time.After(timeout)

	// A check follows each cause, since a program may do what is awaited and then exit.
	var cause error
	for err := check(); err != nil; err = check() {
		if cause != nil {
			m.t.Fatalf("gave up waiting, since %v\n%v", cause, err)
		}
		select {
		case <-poll.C:
		case <-failureCheck.C:
			cause = giveUp()
		case <-deadline:
			cause = fmt.Errorf("%s have passed", timeout)
		case <-m.ctx.Done():
			cause = fmt.Errorf("the test has run for %s", machineTimeout)
		}
	}
}

// briefly makes a check out of a function that blocks until an event, which it then hears of at once.
func (m *Machine) briefly(await func(context.Context) error) func() error {
	return func() error {
		ctx, cancel := context.WithTimeout(m.ctx, failureCheckInterval)
		defer cancel()
		return await(ctx)
	}
}

// WaitForModel waits until the model's ledger meets a condition. It gives up as Eventually does.
func (m *Machine) WaitForModel(met func(scripted.Ledger) bool) (ledger scripted.Ledger) {
	m.t.Helper()
	m.Eventually(m.briefly(func(ctx context.Context) (err error) {
		ledger, err = m.Model.Wait(ctx, met)
		return err
	}))
	return ledger
}

// failedProgram describes a program that has exited with an error, without the test having expected its end.
func (m *Machine) failedProgram() error {
	for _, p := range m.processes {
		select {
		case <-p.Done():
			if result, err := p.Process.Wait(m.ctx); err == nil && result.Status > 0 {
				return fmt.Errorf("a program in the background has ended with %v", result)
			}
		default:
		}
	}
	for _, pane := range m.panes {
		if status, _ := pane.ExitStatus(m.ctx); status > 0 {
			return fmt.Errorf("the program in pane %s has ended with exit status %d", pane.ID, status)
		}
	}
	return nil
}

// Kill kills one of the machine's processes. The programs that run by then may fail as a result, and end no wait.
func (m *Machine) Kill(pid int) {
	m.t.Helper()
	if pid <= 1 { // the signal would go to a whole group
		m.t.Fatalf("there is no process to kill: the pid is %d", pid)
	}
	m.processes, m.panes = nil, nil
	check(m.t, syscall.Kill(pid, syscall.SIGKILL))
}
