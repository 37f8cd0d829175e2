package daemon

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"covey/internal/model"
	"covey/internal/run/delegate"
	"covey/internal/run/pool"
	"covey/internal/run/team"
	"covey/internal/sys/statedir"
)

// A restart is a dialogue over the successor's standard input and output, a line of JSON at a time:
//
//	successor:    a greeting, with the newest format that it reads
//	predecessor:  the handover
//	successor:    its readiness, once it could serve
//	predecessor:  the end of the input, after which the successor is the daemon
//
// The successor also inherits the folder's lock and the listening socket, so no third daemon
// can start meanwhile, and requests wait in the socket's queue.

const (
	// handoverFormat is raised with any change that an earlier daemon would misread. A daemon reads all formats up to its own.
	handoverFormat = 1
	// successorVariable tells a daemon that it is started as another's successor.
	successorVariable = "COVEY_SUCCESSOR"
	// The descriptors that a successor inherits.
	lockDescriptor, socketDescriptor = 3, 4

	greetingTimeout = 10 * time.Second
	// readyTimeout leaves time for a migration of the store.
	readyTimeout = time.Minute
)

// handover is the work that a daemon passes to its successor. It holds environments, and so never touches the disk.
type handover struct {
	Format     int               `json:"format"`
	Pool       *pool.Handover    `json:"pool"`
	Teams      []team.Handover   `json:"teams,omitempty"`
	Delegation delegate.Handover `json:"delegation"`
	TreeRules  []model.Rule      `json:"tree_rules,omitempty"`
	Web        *model.WebRequest `json:"web,omitempty"`
	Fleet      model.Env         `json:"fleet,omitempty"`
}

type greeting struct {
	Format int `json:"format"`
}

type readiness struct {
	// Failure says why the successor cannot serve.
	Failure string `json:"failure,omitempty"`
}

// inheritance is what a daemon starts from after a restart, which may be its own that has failed.
type inheritance struct {
	work   handover
	socket *os.File
	// failure is why the successor has not taken over.
	failure string
	// commit is called once all is ready to go on. It returns when no other daemon will.
	commit func()
}

// successor is a program that has been started to take over.
type successor struct {
	cmd     *exec.Cmd
	input   io.WriteCloser
	replies *json.Decoder
	log     string
}

// checkSuccessor tries whether a program starts, and could take over.
func (d Daemon) checkSuccessor(req model.RestartRequest) error {
	s, err := d.startSuccessor(req)
	if err != nil {
		return model.Invalid("%s cannot take over: %v", req.Program, err).WithFix("The daemon goes on as it is.")
	}
	s.kill()
	return nil
}

// handOver passes the folder and the work to a new daemon. With an error, that is gone, and has started none of the work.
func (d Daemon) handOver(req model.RestartRequest, lock *statedir.Lock, socket *os.File, work []byte) error {
	s, err := d.startSuccessor(req, lock.File(), socket)
	if err != nil {
		return err
	}
	var ready readiness
	if err := s.exchange(work, &ready, readyTimeout); err != nil {
		return err
	}
	if ready.Failure != "" {
		s.kill()
		return errors.New(ready.Failure)
	}
	_ = s.input.Close() // this process's end would say the same
	return nil
}

func (d Daemon) startSuccessor(req model.RestartRequest, inherited ...*os.File) (*successor, error) {
	log, err := d.Dir.OpenLog()
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := d.Dir.DaemonCommand(req.Program, req.Env.With(successorVariable, "1"))
	cmd.Stderr, cmd.ExtraFiles = log, inherited
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, errors.Join(err, input.Close())
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}

	s := &successor{cmd: cmd, input: input, replies: json.NewDecoder(output), log: log.Name()}
	var hello greeting
	if err := s.exchange(nil, &hello, greetingTimeout); err != nil {
		return nil, err
	}
	if hello.Format < handoverFormat {
		s.kill()
		return nil, errors.New("it is too old to read this daemon's work")
	}
	return s, nil
}

// exchange sends a successor some lines, and reads its reply. With an error, it has ended the successor.
func (s *successor) exchange(lines []byte, reply any, timeout time.Duration) error {
	overdue := time.AfterFunc(timeout, s.signalKill)
	_, _ = s.input.Write(lines) // one that has stopped reading may yet have said why
	err := s.replies.Decode(reply)
	if !overdue.Stop() {
		s.kill()
		return fmt.Errorf("it did not answer within %s", model.Duration(timeout))
	}
	if err != nil {
		s.kill()
		return fmt.Errorf("it gave no answer (%s): see %s", s.cmd.ProcessState, s.log)
	}
	return nil
}

// signalKill reaches the successor's whole process group, any of which may hold its output open.
func (s *successor) signalKill() { _ = syscall.Kill(-s.cmd.Process.Pid, syscall.SIGKILL) }

func (s *successor) kill() {
	s.signalKill()
	_ = s.cmd.Wait() // its state says how it has ended
}

// takeOver is Run for a successor.
func (d Daemon) takeOver(ctx context.Context, input io.Reader, output io.Writer) error {
	replies, lines := json.NewEncoder(output), bufio.NewReader(input)
	if err := replies.Encode(greeting{handoverFormat}); err != nil {
		return err
	}
	line, err := lines.ReadBytes('\n')
	if err != nil {
		return fmt.Errorf("read the handover: %w", err)
	}
	lock := statedir.InheritLock(inherit(lockDescriptor, d.Dir.LockFile()))
	isCommitted := false
	from := &inheritance{socket: inherit(socketDescriptor, d.Dir.Socket()), commit: func() {
		_ = replies.Encode(readiness{}) // if the predecessor has died, this is the only daemon all the same
		_, _ = io.Copy(io.Discard, lines)
		isCommitted = true
		if err := lock.Sign(); err != nil {
			d.Log.Warn("the lock's file names another process", "error", err)
		}
	}}
	err = json.Unmarshal(line, &from.work)
	if err == nil {
		err = d.own(ctx, lock, from)
	}
	if !isCommitted {
		_ = replies.Encode(readiness{model.AsError(cmp.Or(err, context.Canceled)).Message})
	}
	return err
}

// inherit returns a descriptor of the predecessor's, and keeps it from workers.
func inherit(descriptor int, name string) *os.File {
	syscall.CloseOnExec(descriptor)
	return os.NewFile(uintptr(descriptor), name)
}

// restart hands a departing daemon's work to its successor. If that fails, it returns what this daemon is to go on from.
func (d Daemon) restart(ctx context.Context, lock *statedir.Lock, left *departure) (*inheritance, error) {
	var work bytes.Buffer
	if err := json.NewEncoder(&work).Encode(left.work); err != nil {
		return nil, errors.Join(err, left.socket.Close())
	}
	began := time.Now()
	failure := d.handOver(left.request, lock, left.socket, work.Bytes())
	if failure == nil {
		d.Log.Info("handed over", "program", left.request.Program)
		return nil, left.socket.Close()
	}
	d.Log.Error("the successor has not started, so this daemon goes on", "program", left.request.Program, "error", failure)
	d.undoMigration(ctx, began)
	from := &inheritance{socket: left.socket, failure: failure.Error(), commit: func() {}}
	return from, json.Unmarshal(work.Bytes(), &from.work) // as a successor would read it
}
