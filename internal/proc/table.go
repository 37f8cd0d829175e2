package proc

import (
	"syscall"
	"time"
)

// entry is one live process. Its start time tells it from a later process
// with the same pid.
type entry struct {
	pid, parent int
	started     int64
}

// table is a snapshot of the live processes, by the pid of their parent.
type table map[int][]entry

func (t table) descendants(pid int) []entry {
	// A snapshot is not atomic, so reused pids could make a loop.
	seen := map[int]bool{pid: true}
	var found []entry
	for queue := []int{pid}; len(queue) > 0; queue = queue[1:] {
		for _, child := range t[queue[0]] {
			if !seen[child.pid] {
				seen[child.pid] = true
				found = append(found, child)
				queue = append(queue, child.pid)
			}
		}
	}
	return found
}

// IsDescendant reports whether a process descends from another.
func IsDescendant(pid, ancestor int) bool {
	const deepest = 1000
	for range deepest {
		e, ok := lookup(pid)
		if !ok {
			return false
		}
		if pid = e.parent; pid == ancestor {
			return true
		}
	}
	return false
}

// killAll kills the processes that pick chooses, again and again until it
// chooses none, since a process may fork between the look and the kill.
func killAll(pick func(table) []entry) {
	const pause = 5 * time.Millisecond
	for deadline := time.Now().Add(stopGrace); time.Now().Before(deadline); time.Sleep(pause) {
		killed := false
		for _, e := range pick(snapshot()) {
			killed = syscall.Kill(e.pid, syscall.SIGKILL) == nil || killed
		}
		if !killed {
			return
		}
	}
}
