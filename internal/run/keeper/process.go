// Package keeper starts harness processes so that none of their descendants
// outlives them, or the daemon.
//
// Each process runs under a keeper: a second copy of this program that holds
// one end of a control pipe to its starter. When the pipe closes, for whatever reason,
// or when the process exits, the keeper ends all its descendants and exits.
//
// On Linux the keeper is a subreaper, so a descendant that detaches itself is
// still its descendant. macOS has no such thing: there the keeper remembers
// the descendants that it sees, and can miss one that detaches at once.
//
// The starter sends heartbeats down the pipe. While they are overdue, the keeper keeps its descendants paused.
package keeper

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"covey/internal/model"
	"covey/internal/sys/proc"
)

// stderrSize is how many bytes are kept of the end of standard error.
const stderrSize = 4 << 10

// Command describes a process to start.
type Command struct {
	Path string
	Args []string
	Dir  string
	Env  model.Env
}

// Process is a process under a keeper.
type Process struct {
	// Stdin and Stdout are pipes to the process. Stdout reaches its end once
	// the process and all its descendants are gone.
	Stdin  io.WriteCloser
	Stdout io.Reader

	keeper  *exec.Cmd
	stdout  *os.File
	control *os.File
	stderr  *Tail
	done    chan struct{}
	exitErr error
}

// Start starts a process. The caller must Close it.
func Start(c Command) (*Process, error) {
	self, err := executable()
	if err != nil {
		return nil, fmt.Errorf("find covey's own program: %w", err)
	}
	stdout, stdoutEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdoutEnd.Close()
	controlEnd, control, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, stdout.Close())
	}
	defer controlEnd.Close()

	p := &Process{Stdout: stdout, stdout: stdout, control: control, stderr: NewTail(stderrSize), done: make(chan struct{})}
	p.keeper = &exec.Cmd{
		Path:        self,
		Args:        []string{keeperName},
		Dir:         "/",
		Env:         []string{},
		Stdout:      stdoutEnd,
		Stderr:      p.stderr,
		ExtraFiles:  []*os.File{controlEnd},
		SysProcAttr: keeperAttributes(),
		WaitDelay:   stopGrace,
	}
	p.Stdin, err = p.keeper.StdinPipe()
	if err == nil {
		err = p.keeper.Start()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start a keeper: %w", err), stdout.Close(), control.Close())
	}
	go func() {
		p.exitErr = p.keeper.Wait()
		close(p.done)
	}()

	// The command goes by pipe, so that the keeper's own arguments and
	// environment never make it look like a harness or a worker. JSON would
	// alter the bytes that are not UTF-8.
	if err := gob.NewEncoder(control).Encode(c); err != nil {
		p.Close()
		return nil, fmt.Errorf("instruct the keeper: %w", err)
	}
	go p.sendHeartbeats()
	return p, nil
}

// Done is closed when the process and all its descendants are gone.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait waits for Done. An exit status other than zero is an *exec.ExitError;
// death by a signal has the status 128 plus the signal's number.
func (p *Process) Wait() error {
	<-p.done
	return p.exitErr
}

// Stderr returns the end of what the process has written to standard error.
func (p *Process) Stderr() string { return p.stderr.String() }

// Stop ends the process and all its descendants, and waits until they are
// gone. The process has a second to act on SIGTERM. What it wrote can still
// be read from Stdout. Stop may be called often, and from any goroutine.
func (p *Process) Stop() {
	_ = p.control.Close() // fails only when closed before
	p.wakeKeeper()
	select {
	case <-p.done:
	case <-time.After(stopTimeout):
		killAll(p.descendantsIn)    // first, since only the keeper ties them together
		_ = p.keeper.Process.Kill() // it may have just exited
		<-p.done
	}
}

// Descendants returns the process and all its descendants.
func (p *Process) Descendants() []proc.Info { return p.descendantsIn(proc.Snapshot()) }

func (p *Process) descendantsIn(t proc.Table) []proc.Info {
	select {
	case <-p.done:
		return nil // the keeper's pid may be another's by now
	default:
		return t.Descendants(p.keeper.Process.Pid)
	}
}

// StopAndDrain stops the process, and leaves a reader of Stdout a moment to reach its end.
// A descendant that changed its user survives, and could hold the pipe open for ever.
func (p *Process) StopAndDrain() {
	const drainGrace = 500 * time.Millisecond
	p.Stop()
	time.AfterFunc(drainGrace, p.Close)
}

// Close stops the process and releases Stdout.
func (p *Process) Close() {
	p.Stop()
	_ = p.stdout.Close() // fails only when closed before
}

// KillMarked kills the descendants that have an environment variable set to a
// value, and theirs. It tells one worker's processes from the others' on a
// server that they share.
//
// macOS hides the environment of its own programs, the shells among them. A process that shows none
// counts as marked if it is in a session with one that is: a server gives each command a session of its own.
func (p *Process) KillMarked(name, value string) {
	sessions := map[int]bool{} // kept between rounds, since the marked process may die first
	killAll(func(t proc.Table) []proc.Info {
		all := p.descendantsIn(t)
		marked, hidden := map[int]bool{}, map[int]bool{}
		for _, process := range all {
			env := proc.Environment(process.PID)
			marked[process.PID], hidden[process.PID] = slices.Contains(env, name+"="+value), strings.Join(env, "") == ""
			if session, own := p.ownSession(process); own && marked[process.PID] {
				sessions[session] = true
			}
		}
		var chosen []proc.Info
		for _, process := range all {
			session, _ := p.ownSession(process)
			if marked[process.PID] || marked[process.Parent] || hidden[process.PID] && sessions[session] {
				marked[process.PID] = true
				chosen = append(chosen, process)
			}
		}
		return chosen
	})
}

// ownSession returns the session of a descendant, and whether that is another than the keeper's.
func (p *Process) ownSession(process proc.Info) (session int, own bool) {
	session, err := unix.Getsid(process.PID)
	return session, err == nil && session != p.keeper.Process.Pid
}
