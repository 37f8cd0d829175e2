package proc

import (
	"encoding/binary"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"covey/internal/model"
)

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

// Environment returns a process's variables, after its arguments. It is only for processes that covey has started.
func Environment(pid int) model.Env {
	raw, _ := unix.SysctlRaw("kern.procargs2", pid) // a process that is gone has none
	return strings.Split(string(raw), "\x00")
}

func peerPID(fd int) (int, error) { return unix.GetsockoptInt(fd, unix.SOL_LOCAL, unix.LOCAL_PEERPID) }
