package proc

import (
	"bytes"
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"covey/internal/model"
)

// executable stays valid when an upgrade replaces the file.
func executable() (string, error) { return "/proc/self/exe", nil }

// adoptDescendants makes this process the parent of its orphaned descendants,
// and returns a function that picks all of them from a table.
func adoptDescendants() (func(table) []entry, error) {
	runtime.LockOSThread()                                     // Pdeathsig fires when the starting thread ends
	_ = os.WriteFile("/proc/self/comm", []byte(keeperName), 0) // only the name in ps
	family := func(t table) []entry { return t.descendants(os.Getpid()) }
	return family, unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
}

// childAttributes give the child its own process group, so that its "kill 0"
// spares the keeper, and have it told if the keeper itself is killed.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
}

func snapshot() table {
	t := table{}
	dirs, _ := os.ReadDir("/proc") // what could be read is still of use
	for _, dir := range dirs {
		if pid, err := strconv.Atoi(dir.Name()); err == nil {
			if e, ok := lookup(pid); ok {
				t[e.parent] = append(t[e.parent], e)
			}
		}
	}
	return t
}

func lookup(pid int) (entry, bool) {
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	if err != nil {
		return entry{}, false
	}
	// Fields are counted from the end of the name, which may hold anything.
	const state, parent, threads, started = 0, 1, 17, 19
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= started || fields[state] == "Z" && fields[threads] == "1" {
		return entry{}, false
	}
	e := entry{pid: pid}
	e.parent, _ = strconv.Atoi(fields[parent])
	e.started, _ = strconv.ParseInt(fields[started], 10, 64)
	return e, true
}

func environment(pid int) model.Env {
	raw, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ") // a process that is gone has none
	return strings.Split(string(raw), "\x00")
}

func peerPID(fd int) (int, error) {
	cred, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return 0, err
	}
	return int(cred.Pid), nil
}
