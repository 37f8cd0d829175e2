package keeper

import (
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"

	"covey/internal/sys/proc"
)

// executable stays valid when an upgrade replaces the file.
func executable() (string, error) { return "/proc/self/exe", nil }

// KeepProgramIn has nothing to do on Linux.
func KeepProgramIn(string) error { return nil }

// adoptDescendants makes this process the parent of its orphaned descendants,
// and returns a function that picks all of them from a table.
func adoptDescendants() (func(proc.Table) []proc.Info, error) {
	runtime.LockOSThread()                                     // Pdeathsig fires when the starting thread ends
	_ = os.WriteFile("/proc/self/comm", []byte(keeperName), 0) // only the name in ps
	descendants := func(t proc.Table) []proc.Info { return t.Descendants(os.Getpid()) }
	return descendants, unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
}

// childAttributes give the child its own process group, so that its "kill 0"
// spares the keeper, and have it told if the keeper itself is killed.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
}

// keeperAttributes give a keeper its own session, and wake one that is stopped when its starter dies.
func keeperAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGCONT}
}
