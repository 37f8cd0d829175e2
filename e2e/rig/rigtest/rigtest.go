// Package rigtest gives tests machines that clean up after themselves, and
// that fail the test in place of returning errors.
package rigtest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"covey/e2e/rig"
)

// machineTimeout bounds a machine's life, so that a hang fails one test with what it saw.
const machineTimeout = 4 * time.Minute

// Machine is a rig.Machine that belongs to a test, and to its goroutine.
type Machine struct {
	*rig.Machine
	t   testing.TB
	ctx context.Context
	// processes and panes hold the programs that the test expects to go on running, or to succeed.
	processes []*Process
	panes     []*Pane
}

// New builds a tuned machine with some harnesses. It skips the test under -short,
// and when a program is missing, which with CI=true is a failure. A parallel
// test calls t.Parallel first, since the machine's time limit starts here.
func New(t testing.TB, harnesses ...rig.Harness) *Machine {
	t.Helper()
	m := NewUntuned(t, harnesses...)
	check(t, m.Tune())
	return m
}

// NewUntuned is like New, but the harnesses start as they do for users.
func NewUntuned(t testing.TB, harnesses ...rig.Harness) *Machine {
	t.Helper()
	if testing.Short() {
		t.Skip("runs real programs")
	}
	machine, err := rig.New(harnesses...)
	check(t, err)
	ctx, cancel := context.WithTimeout(context.Background(), machineTimeout)
	t.Cleanup(func() {
		defer cancel()
		if err := machine.Close(); err != nil {
			t.Errorf("close the machine: %v", err)
		}
	})
	return &Machine{Machine: machine, t: t, ctx: ctx}
}

// Each runs a subtest per harness, on a machine that has only that one.
func Each(t *testing.T, harnesses []rig.Harness, test func(t *testing.T, m *Machine, h rig.Harness)) {
	for _, h := range harnesses {
		t.Run(string(h), func(t *testing.T) { test(t, New(t, h), h) })
	}
}

// EachInParallel is like Each, but the subtests run beside each other and beside all parallel tests.
func EachInParallel(t *testing.T, harnesses []rig.Harness, test func(t *testing.T, m *Machine, h rig.Harness)) {
	t.Parallel()
	for _, h := range harnesses {
		t.Run(string(h), func(t *testing.T) {
			t.Parallel()
			test(t, New(t, h), h)
		})
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	_, missing := errors.AsType[*rig.MissingError](err)
	if (missing && os.Getenv("CI") != "true") || errors.Is(err, rig.ErrNoHistory) {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// For returns the same machine for use in a subtest, with a time limit of its own.
func (m *Machine) For(t testing.TB) *Machine {
	ctx, cancel := context.WithTimeout(context.Background(), machineTimeout)
	t.Cleanup(cancel)
	return &Machine{Machine: m.Machine, t: t, ctx: ctx}
}

// Context ends when the test has taken too long, or is over.
func (m *Machine) Context() context.Context { return m.ctx }

// WriteFile writes a file. A relative path is in the project.
func (m *Machine) WriteFile(path, content string) {
	m.t.Helper()
	check(m.t, m.Machine.WriteFile(path, content))
}

// Browser returns what drives Chromium. As with New, a missing program skips the test.
func (m *Machine) Browser() *rig.Browser {
	m.t.Helper()
	browser, err := m.Machine.Browser()
	check(m.t, err)
	return browser
}

// InstallCovey puts covey on the PATH. Running it by name does so too.
func (m *Machine) InstallCovey() {
	m.t.Helper()
	check(m.t, m.Machine.InstallCovey())
}

// InstallFirstRelease puts covey's first release on the PATH. A checkout without git's history skips the test.
func (m *Machine) InstallFirstRelease() {
	m.t.Helper()
	check(m.t, m.Machine.InstallFirstRelease())
}

// UpgradeCovey puts this checkout's covey in place of the one on the PATH.
func (m *Machine) UpgradeCovey() {
	m.t.Helper()
	check(m.t, m.Machine.UpgradeCovey())
}

func (m *Machine) installIfCovey(program string) {
	m.t.Helper()
	if program == "covey" {
		m.InstallCovey()
	}
}

// Covey runs covey to its end.
func (m *Machine) Covey(args ...string) rig.Result {
	m.t.Helper()
	return m.Run("covey", args...)
}

// Run runs a program to its end, whatever its exit status.
func (m *Machine) Run(name string, args ...string) rig.Result {
	m.t.Helper()
	m.installIfCovey(name)
	result, err := m.Machine.Run(m.ctx, name, args...)
	check(m.t, err)
	return result
}

// Process is a rig.Process that belongs to a test.
type Process struct {
	*rig.Process
	m *Machine
}

// Start starts a program in the background.
func (m *Machine) Start(name string, args ...string) *Process {
	m.t.Helper()
	m.installIfCovey(name)
	p, err := m.Machine.Start(m.Command(m.ctx, name, args...))
	check(m.t, err)
	process := &Process{p, m}
	m.processes = append(m.processes, process)
	return process
}

// expectExit keeps the process's end from counting as a failure.
func (p *Process) expectExit() {
	p.m.processes = slices.DeleteFunc(p.m.processes, func(other *Process) bool { return other == p })
}

// Signal sends the process a signal.
func (p *Process) Signal(signal os.Signal) {
	p.m.t.Helper()
	p.expectExit()
	check(p.m.t, p.Process.Signal(signal))
}

// Wait waits for the process to end.
func (p *Process) Wait() rig.Result {
	p.m.t.Helper()
	p.expectExit()
	result, err := p.Process.Wait(p.m.ctx)
	check(p.m.t, err)
	return result
}

// WaitFor waits until the process has printed some text, and returns its output.
func (p *Process) WaitFor(text string) string {
	p.m.t.Helper()
	output, err := p.Process.WaitFor(p.m.ctx, text)
	check(p.m.t, err)
	return output
}

// Pane is a rig.Pane that belongs to a test.
type Pane struct {
	*rig.Pane
	m *Machine
}

// Terminal runs a program in a new tmux pane.
func (m *Machine) Terminal(width, height int, name string, args ...string) *Pane {
	m.t.Helper()
	m.installIfCovey(name)
	return m.adopt(m.Machine.Terminal(m.ctx, width, height, name, args...))
}

// CoveyInTerminal runs a command of covey in a new tmux pane that outlives it, since tmux can lose what a program prints as it exits.
func (m *Machine) CoveyInTerminal(width, height int, args ...string) *Pane {
	m.t.Helper()
	m.InstallCovey()
	return m.Terminal(width, height, "sh", append([]string{"-c", `trap : INT; covey "$@"; read -r _`, "sh"}, args...)...)
}

// PlainTerminal runs a program in a terminal that covey cannot see or type into.
func (m *Machine) PlainTerminal(width, height int, name string, args ...string) *Pane {
	m.t.Helper()
	return m.adopt(m.Machine.PlainTerminal(m.ctx, width, height, name, args...))
}

// Pane returns a pane that another program has opened.
func (m *Machine) Pane(id string) *Pane { return m.adopt(m.Machine.Pane(id), nil) }

func (m *Machine) adopt(pane *rig.Pane, err error) *Pane {
	m.t.Helper()
	check(m.t, err)
	m.t.Cleanup(func() {
		if screen, err := pane.Screen(context.Background()); m.t.Failed() && err == nil {
			m.t.Logf("pane %s shows:\n%s", pane.ID, strings.TrimSpace(screen))
		}
	})
	p := &Pane{pane, m}
	m.panes = append(m.panes, p)
	return p
}

// Type types text as it is.
func (p *Pane) Type(text string) {
	p.m.t.Helper()
	check(p.m.t, p.Pane.Type(p.m.ctx, text))
}

// Press presses keys by tmux's names for them, such as Enter or C-c.
func (p *Pane) Press(keys ...string) {
	p.m.t.Helper()
	check(p.m.t, p.Pane.Press(p.m.ctx, keys...))
}

// WaitForExit waits until the pane's program has ended.
func (p *Pane) WaitForExit() {
	p.m.t.Helper()
	p.m.Eventually(func() error {
		if _, ended := p.ExitStatus(p.m.ctx); !ended {
			return fmt.Errorf("the program in pane %s goes on", p.ID)
		}
		return nil
	})
}

// WaitFor waits until the pane shows some text, and returns that screen. It
// gives up as Eventually does, and also once the pane's own program has ended.
func (p *Pane) WaitFor(text string) (screen string) {
	p.m.t.Helper()
	shows := p.m.briefly(func(ctx context.Context) (err error) {
		screen, err = p.Pane.WaitFor(ctx, text)
		return err
	})
	p.m.wait(shows, func() error {
		if _, ended := p.ExitStatus(p.m.ctx); ended {
			return fmt.Errorf("the program in pane %s has ended", p.ID)
		}
		return p.m.failedProgram()
	})
	return screen
}
