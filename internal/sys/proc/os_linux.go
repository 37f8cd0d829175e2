package proc

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"covey/internal/model"
)

// Snapshot lists the live processes.
func Snapshot() Table {
	t := Table{}
	dir, err := os.Open("/proc")
	if err != nil {
		return t
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(-1) // what could be read is still of use
	for _, name := range names {
		if name[0] > '9' {
			continue // Atoi would allocate an error
		}
		pid, err := strconv.Atoi(name)
		if err != nil {
			continue
		}
		if process, alive := Lookup(pid); alive {
			t[process.Parent] = append(t[process.Parent], process)
		}
	}
	return t
}

// Lookup describes a process, if it is alive.
func Lookup(pid int) (Info, bool) {
	stat := readStart(pid, "stat", make([]byte, 1024))
	// Fields are counted from the end of the name, which may hold anything.
	const state, parent, group, terminal, foreground, threads, started = 0, 1, 2, 4, 5, 17, 19
	fields := strings.SplitN(stat[min(strings.LastIndexByte(stat, ')')+2, len(stat)):], " ", started+2)
	if len(fields) <= started || fields[state] == "Z" && fields[threads] == "1" {
		return Info{}, false
	}
	number := func(field int) int {
		n, _ := strconv.Atoi(fields[field]) // the kernel wrote it
		return n
	}
	const tick = 10 * time.Millisecond
	return Info{
		Name:       stat[strings.IndexByte(stat, '(')+1 : strings.LastIndexByte(stat, ')')],
		PID:        pid,
		Parent:     number(parent),
		Started:    boots.timeOf(time.Duration(number(started)) * tick),
		StartToken: fields[started],
		Terminal:   number(terminal),
		Foreground: fields[group] == fields[foreground],
		Stopped:    strings.EqualFold(fields[state], "T"),
	}, true
}

// readStart reads the start of one of a process's files, in half the system calls of os.ReadFile.
func readStart(pid int, name string, buffer []byte) string {
	fd, err := unix.Open("/proc/"+strconv.Itoa(pid)+"/"+name, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	defer unix.Close(fd)
	n, _ := unix.Read(fd, buffer) // a process that is gone has nothing
	return string(buffer[:max(n, 0)])
}

// Args returns the start of a process's command line.
func Args(pid int) []string {
	return strings.Split(strings.TrimRight(readStart(pid, "cmdline", make([]byte, 4096)), "\x00"), "\x00")
}

// Cwd returns a process's working directory, or "" if it cannot be read.
func Cwd(pid int) string {
	dir, _ := os.Readlink("/proc/" + strconv.Itoa(pid) + "/cwd")
	return dir
}

// Environment returns a process's variables. It is only for processes that covey has started.
func Environment(pid int) model.Env {
	raw, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ") // a process that is gone has none
	return strings.Split(string(raw), "\x00")
}

// HasOpen reports whether a process has a file open.
func HasOpen(pid int, path string) bool {
	file, err := os.Stat(path)
	descriptors, _ := filepath.Glob("/proc/" + strconv.Itoa(pid) + "/fd/*") // the pattern is well-formed
	return err == nil && slices.ContainsFunc(descriptors, func(descriptor string) bool {
		open, err := os.Stat(descriptor)
		return err == nil && os.SameFile(file, open)
	})
}

func peerPID(fd int) (int, error) {
	cred, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return 0, err
	}
	return int(cred.Pid), nil
}
