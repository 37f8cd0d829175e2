package rig

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"covey/internal/sys/proc"
)

// Result is what a command printed, and how it ended.
type Result struct {
	Stdout, Stderr string
	// Status is the exit status, or -1 after death by a signal.
	Status int
}

func (r Result) String() string {
	return fmt.Sprintf("exit status %d\nstdout:\n%s\nstderr:\n%s", r.Status, r.Stdout, r.Stderr)
}

// Command prepares a program on the machine's PATH to run in the project, with
// the machine's environment. Use it where Run and Start do not fit.
func (m *Machine) Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	path, found := proc.LookPath(m.Env, name)
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Args[0], cmd.Dir, cmd.Env = name, m.Project, slices.Clone(m.Env)
	if !found {
		cmd.Err = fmt.Errorf("%s is not on the machine's PATH", name)
	}
	return cmd
}

// Run runs a program to its end. An exit status other than zero is not an error.
func (m *Machine) Run(ctx context.Context, name string, args ...string) (Result, error) {
	p, err := m.Start(m.Command(ctx, name, args...))
	if err != nil {
		return Result{}, err
	}
	return p.Wait(ctx)
}

// runOK runs a program that is expected to succeed.
func (m *Machine) runOK(ctx context.Context, name string, args ...string) error {
	_, err := m.Output(ctx, name, args...)
	return err
}

// Output runs a program that must succeed, and returns what it printed.
func (m *Machine) Output(ctx context.Context, name string, args ...string) (string, error) {
	result, err := m.Run(ctx, name, args...)
	if err == nil && result.Status != 0 {
		err = fmt.Errorf("%s %q: %v", name, args, result)
	}
	return result.Stdout, err
}

// Process is a command that runs in the background, until Close at the latest.
type Process struct {
	cmd            *exec.Cmd
	stdout, stderr syncBuffer
	done           chan struct{}
}

// Start starts a command from Command, without a terminal, and captures its output.
func (m *Machine) Start(cmd *exec.Cmd) (*Process, error) {
	p := &Process{cmd: cmd, done: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = &p.stdout, &p.stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = p.killGroup
	cmd.WaitDelay = time.Second // a child that it leaves behind may hold the pipes
	if signal.Ignored(syscall.SIGHUP) {
		// Under nohup. A child inherits that a signal is ignored, but not that it is caught.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = cmd.Wait() // Result has the outcome
		close(p.done)
	}()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.processes = append(m.processes, p)
	return p, nil
}

// PID returns the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Done is closed when the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Signal sends the process a signal.
func (p *Process) Signal(sig os.Signal) error { return p.cmd.Process.Signal(sig) }

// Wait waits for the process to end.
func (p *Process) Wait(ctx context.Context) (Result, error) {
	select {
	case <-p.done:
	case <-ctx.Done():
	}
	if err := ctx.Err(); err != nil {
		return Result{}, fmt.Errorf("wait for %q: %w, having printed:\n%s", p.cmd.Args, err, p.Output())
	}
	return Result{Stdout: p.stdout.String(), Stderr: p.stderr.String(), Status: p.cmd.ProcessState.ExitCode()}, nil
}

// Output returns what the process has printed so far: stdout, then stderr.
func (p *Process) Output() string { return p.stdout.String() + p.stderr.String() }

// WaitFor waits until the process has printed some text, and returns its Output.
func (p *Process) WaitFor(ctx context.Context, text string) (string, error) {
	return waitForText(ctx, text, func() (string, error) {
		select {
		case <-p.done:
			return p.Output(), errors.New("the process has ended")
		default:
			return p.Output(), nil
		}
	})
}

func (p *Process) kill() {
	select {
	case <-p.done:
	default:
		_ = p.killGroup() // fails only if it has just ended
		<-p.done
	}
}

func (p *Process) killGroup() error { return syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL) }

// killTree kills a process and its descendants. A signal fails only for one that has ended.
func killTree(pid int) {
	_ = syscall.Kill(pid, syscall.SIGSTOP)
	for _, child := range proc.Snapshot().Descendants(pid) {
		_ = syscall.Kill(child.PID, syscall.SIGKILL)
	}
	_ = syscall.Kill(pid, syscall.SIGKILL)
}

// PeakMiB returns the most memory that a process has held. It needs Linux.
func PeakMiB(pid int) (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var kib float64
	_, err = fmt.Sscan(peak, &kib)
	return kib / 1024, err
}

// waitForText polls until read returns some text, or fails.
func waitForText(ctx context.Context, text string, read func() (string, error)) (string, error) {
	tick := time.NewTicker(50 * time.Millisecond)
	defer tick.Stop()
	for {
		seen, err := read()
		if strings.Contains(seen, text) {
			return seen, nil
		}
		if err == nil {
			select {
			case <-tick.C:
				continue
			case <-ctx.Done():
				err = ctx.Err()
			}
		}
		return seen, fmt.Errorf("wait for %q: %w, having seen:\n%s", text, err, seen)
	}
}

// syncBuffer can be read while a process writes to it.
type syncBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *syncBuffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(data)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
