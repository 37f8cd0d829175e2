package proc

import (
	"context"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sys/unix"

	"covey/internal/model"
)

// Snapshot lists the live processes. It and Lookup ask the kernel themselves: on macOS,
// gopsutil has no terminal for a process, and starts ps for each one's state.
func Snapshot() Table {
	t := Table{}
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all") // an empty table is the best answer left
	for i := range all {
		if info, alive := infoOf(&all[i]); alive {
			t[info.Parent] = append(t[info.Parent], info)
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
	const stopped, zombie = 4, 5
	started := info.Proc.P_starttime.Nano()
	return Info{
		PID:        int(info.Proc.P_pid),
		Parent:     int(info.Eproc.Ppid),
		Name:       unix.ByteSliceToString(info.Proc.P_comm[:]),
		Started:    time.Unix(0, started),
		StartToken: strconv.FormatInt(started, 10),
		Terminal:   max(int(info.Eproc.Tdev), 0),
		Foreground: info.Eproc.Pgid == info.Eproc.Tpgid,
		Stopped:    info.Proc.P_stat == stopped,
	}, info.Proc.P_pid != 0 && info.Proc.P_stat != zombie
}

// Args returns a process's command line. macOS hands it over in one block with the environment, which is dropped unread.
func Args(pid int) []string {
	args, _ := handle(pid).CmdlineSlice() // a process that is gone has none
	if len(args) == 0 {
		return []string{""}
	}
	return args
}

// Cwd returns a process's working directory, or "" if it cannot be read.
func Cwd(pid int) string {
	dir, _ := handle(pid).Cwd()
	return dir
}

// Environment returns a process's variables. It is only for processes that covey has started.
func Environment(pid int) model.Env {
	env, _ := handle(pid).Environ() // a process that is gone has none
	return env
}

// HasOpen reports whether a process has a file open. Without cgo, only lsof can tell.
func HasOpen(pid int, path string) bool {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	pids, _ := exec.CommandContext(ctx, "/usr/sbin/lsof", "-t", "-a", "-p", strconv.Itoa(pid), "--", path).Output() // it fails if it finds none
	return strings.TrimSpace(string(pids)) == strconv.Itoa(pid)
}

func handle(pid int) *process.Process { return &process.Process{Pid: int32(pid)} }

func peerPID(fd int) (int, error) { return unix.GetsockoptInt(fd, unix.SOL_LOCAL, unix.LOCAL_PEERPID) }
