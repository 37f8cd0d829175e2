package proc

import (
	"encoding/binary"
	"os"
	"strconv"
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
func adoptDescendants() (func(Table) []Info, error) {
	const interval = 250 * time.Millisecond
	var mu sync.Mutex
	known := map[int]string{} // start tokens by pid
	family := func(t Table) []Info {
		mu.Lock()
		defer mu.Unlock()
		found := t.Descendants(os.Getpid())
		for _, orphan := range t[1] {
			if known[orphan.PID] == orphan.StartToken {
				found = append(append(found, orphan), t.Descendants(orphan.PID)...)
			}
		}
		clear(known)
		for _, e := range found {
			known[e.PID] = e.StartToken
		}
		return found
	}
	go func() {
		for range time.Tick(interval) {
			family(Snapshot())
		}
	}()
	return family, nil
}

// childAttributes give the child its own process group, so that its "kill 0"
// spares the keeper.
func childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// Snapshot lists the live processes.
func Snapshot() Table {
	t := Table{}
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all") // an empty table is the best answer left
	for i := range all {
		if e, ok := infoOf(&all[i]); ok {
			t[e.Parent] = append(t[e.Parent], e)
		}
	}
	return t
}

// Lookup describes a process, if it is alive.
func Lookup(pid int) (Info, bool) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return Info{}, false
	}
	return infoOf(info)
}

func infoOf(info *unix.KinfoProc) (Info, bool) {
	const zombie = 5
	started := info.Proc.P_starttime.Nano()
	e := Info{
		PID: int(info.Proc.P_pid), Parent: int(info.Eproc.Ppid), Started: time.Unix(0, started), StartToken: strconv.FormatInt(started, 10),
		Name: unix.ByteSliceToString(info.Proc.P_comm[:]), Terminal: max(int(info.Eproc.Tdev), 0), Foreground: info.Eproc.Pgid == info.Eproc.Tpgid,
	}
	return e, e.PID != 0 && info.Proc.P_stat != zombie
}

// Args returns a process's command line. macOS hands it over in one block with the environment, which is dropped unread.
func Args(pid int) []string {
	raw, _ := unix.SysctlRaw("kern.procargs2", pid) // a process that is gone has none
	if len(raw) < 4 {
		return []string{""}
	}
	count := int(binary.NativeEndian.Uint32(raw))
	_, afterPath, _ := strings.Cut(string(raw[4:]), "\x00")
	args := strings.SplitN(strings.TrimLeft(afterPath, "\x00"), "\x00", count+1)
	return args[:max(min(count, len(args)), 1)]
}

// Cwd returns "": macOS tells a process's working directory only through cgo.
func Cwd(int) string { return "" }

// environment also returns the arguments, which precede it in the same block.
func environment(pid int) model.Env {
	raw, _ := unix.SysctlRaw("kern.procargs2", pid) // a process that is gone has none
	return strings.Split(string(raw), "\x00")
}

func peerPID(fd int) (int, error) { return unix.GetsockoptInt(fd, unix.SOL_LOCAL, unix.LOCAL_PEERPID) }
