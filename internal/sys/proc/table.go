// Package proc looks up processes and programs.
package proc

import (
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Info is one live process.
type Info struct {
	PID, Parent int
	// Name is the start of its program's name.
	Name    string
	Started time.Time
	// StartToken is the start time as the system gives it, which tells the process from a later one with its pid.
	StartToken string
	// Terminal identifies the process's terminal, and is zero without one.
	Terminal int
	// Foreground says that the process's group has that terminal.
	Foreground bool
	// Stopped says that a signal or a debugger has suspended the process.
	Stopped bool
}

// Table is a snapshot of the live processes, by the pid of their parent.
type Table map[int][]Info

// Descendants returns all processes below one, each after its parent.
func (t Table) Descendants(pid int) []Info {
	// A snapshot is not atomic, so reused pids could make a loop.
	seen := map[int]bool{pid: true}
	var found []Info
	for queue := []int{pid}; len(queue) > 0; queue = queue[1:] {
		for _, child := range t[queue[0]] {
			if !seen[child.PID] {
				seen[child.PID] = true
				found = append(found, child)
				queue = append(queue, child.PID)
			}
		}
	}
	return found
}

// IsDescendant reports whether a process descends from another.
func IsDescendant(pid, ancestor int) bool { return slices.Contains(Ancestors(pid), ancestor) }

// Ancestors returns the pids above a process, the nearest first.
func Ancestors(pid int) []int {
	var pids []int
	for {
		process, alive := Lookup(pid)
		if !alive || process.Parent <= 0 || slices.Contains(pids, process.Parent) {
			return pids
		}
		pid = process.Parent
		pids = append(pids, pid)
	}
}

// Roots returns the processes whose parent is not in the table, in order of pid.
func (t Table) Roots() (roots []Info) {
	listed := map[int]bool{}
	for _, children := range t {
		for _, child := range children {
			listed[child.PID] = true
		}
	}
	for parent, children := range t {
		if !listed[parent] {
			roots = append(roots, children...)
		}
	}
	slices.SortFunc(roots, func(a, b Info) int { return a.PID - b.PID })
	return roots
}

// IsShell reports whether a program's name or path is a shell's. That of a login shell starts with a dash.
func IsShell(program string) bool {
	return slices.Contains([]string{"sh", "ash", "bash", "dash", "fish", "ksh", "zsh"}, strings.TrimPrefix(filepath.Base(program), "-"))
}
