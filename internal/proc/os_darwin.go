package proc

import (
	"os"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"covey/internal/model"
)

func executable() (string, error) { return os.Executable() }

// adoptDescendants keeps a list of the descendants that it has seen, since an
// orphan goes to launchd, and returns a function that picks them from a table.
func adoptDescendants() (func(table) []entry, error) {
	const interval = 250 * time.Millisecond
	var mu sync.Mutex
	known := map[int]int64{} // start times by pid
	family := func(t table) []entry {
		mu.Lock()
		defer mu.Unlock()
		found := t.descendants(os.Getpid())
		for _, orphan := range t[1] {
			if known[orphan.pid] == orphan.started {
				found = append(append(found, orphan), t.descendants(orphan.pid)...)
			}
		}
		clear(known)
		for _, e := range found {
			known[e.pid] = e.started
		}
		return found
	}
	go func() {
		for range time.Tick(interval) {
			family(snapshot())
		}
	}()
	return family, nil
}

// childAttributes give the child its own process group, so that its "kill 0"
// spares the keeper.
func childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func snapshot() table {
	t := table{}
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all") // an empty table is the best answer left
	for i := range all {
		if e, ok := entryOf(&all[i]); ok {
			t[e.parent] = append(t[e.parent], e)
		}
	}
	return t
}

func lookup(pid int) (entry, bool) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return entry{}, false
	}
	return entryOf(info)
}

func entryOf(info *unix.KinfoProc) (entry, bool) {
	const zombie = 5
	e := entry{pid: int(info.Proc.P_pid), parent: int(info.Eproc.Ppid), started: info.Proc.P_starttime.Nano()}
	return e, e.pid != 0 && info.Proc.P_stat != zombie
}

// environment also returns the arguments, which precede it in the same block.
func environment(pid int) model.Env {
	raw, _ := unix.SysctlRaw("kern.procargs2", pid) // a process that is gone has none
	return strings.Split(string(raw), "\x00")
}

func peerPID(fd int) (int, error) { return unix.GetsockoptInt(fd, unix.SOL_LOCAL, unix.LOCAL_PEERPID) }
