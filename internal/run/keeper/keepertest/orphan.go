// Package keepertest helps to test that no process is left behind.
package keepertest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// Orphan is a process that tries to outlive its starter: it has a session of
// its own, has lost its parent, and ignores SIGTERM. It lives for as long as it
// holds a named pipe open, which unlike a pid is never mistaken for another's.
type Orphan struct {
	// Command is a shell command that starts the process, and returns when it has detached.
	Command string

	t    testing.TB
	pipe *os.File
}

// NewOrphan prepares an orphan. If it is still there, it ends with the test.
func NewOrphan(t testing.TB) *Orphan {
	t.Helper()
	path := filepath.Join(t.TempDir(), "alive")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	pipe, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { pipe.Close() })
	// Perl, because macOS has no setsid program.
	const detach = `$SIG{TERM} = "IGNORE"; if (fork) { wait; exit } setsid; fork and exit; sleep 1 while -e $ARGV[0]`
	return &Orphan{Command: fmt.Sprintf(`perl -MPOSIX -e '%s' '%[2]s' >'%[2]s' 2>&1 </dev/null`, detach, path), t: t, pipe: pipe}
}

// Alive reports whether the process exists.
func (o *Orphan) Alive() bool { return !o.EndsWithin(0) }

// EndsWithin waits for the process to end, and reports whether it did.
func (o *Orphan) EndsWithin(timeout time.Duration) bool {
	o.t.Helper()
	raw, err := o.pipe.SyscallConn()
	if err != nil {
		o.t.Fatal(err)
	}
	tick := time.NewTicker(10 * time.Millisecond) // macOS cannot wait on a named pipe
	defer tick.Stop()
	for deadline := time.Now().Add(timeout); ; <-tick.C {
		var n int
		var readErr error
		if err := raw.Control(func(fd uintptr) { n, readErr = syscall.Read(int(fd), make([]byte, 512)) }); err != nil {
			o.t.Fatal(err)
		}
		if !errors.Is(readErr, syscall.EAGAIN) && (n != 0 || readErr != nil) {
			o.t.Fatalf("the orphan wrote %d bytes (%v)", n, readErr)
		}
		if ended := readErr == nil; ended || !time.Now().Before(deadline) {
			return ended
		}
	}
}
