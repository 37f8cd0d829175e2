package proc

import (
	"fmt"
	"os"
	"syscall"
)

// stderrOf returns the name of a process's standard error. Only Linux has one.
func stderrOf(pid int) string { return fmt.Sprintf("/proc/%d/fd/2", pid) }

// CanPrintFor reports whether a process's standard error is a terminal or a pipe that another can write to.
// In a file, the process would write over what another has added.
func CanPrintFor(pid int) bool {
	info, err := os.Stat(stderrOf(pid))
	return err == nil && info.Mode()&(os.ModeCharDevice|os.ModeNamedPipe) != 0
}

// PrintFor adds a line to a process's standard error, if it can at once.
func PrintFor(pid int, line string) {
	if !CanPrintFor(pid) {
		return
	}
	if stderr, err := os.OpenFile(stderrOf(pid), os.O_WRONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0); err == nil {
		defer stderr.Close()
		_, _ = fmt.Fprintln(stderr, line) // a full pipe takes none
	}
}
