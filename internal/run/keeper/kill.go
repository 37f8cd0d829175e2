package keeper

import (
	"syscall"
	"time"

	"covey/internal/sys/proc"
)

// A snapshot of the processes is not atomic. It misses both a process that forks and exits while it is taken, and
// that process's child. So one empty snapshot never proves that nothing is left.

const killInterval = 5 * time.Millisecond

// killUntilReaped kills a keeper's descendants until the kernel says that it has no child.
func killUntilReaped(descendants func(proc.Table) []proc.Info, allReaped <-chan struct{}) {
	deadline := time.Now().Add(2 * stopGrace) // a descendant that changed its user cannot be killed
	for time.Now().Before(deadline) {
		if killOnce(descendants) {
			time.Sleep(killInterval)
			continue
		}
		select {
		case <-allReaped:
			return
		case <-time.After(killInterval):
		}
	}
}

// killAll kills the processes that pick chooses, until it chooses none twice in a row.
func killAll(pick func(proc.Table) []proc.Info) {
	deadline := time.Now().Add(stopGrace)
	for misses := 0; misses < 2 && time.Now().Before(deadline); {
		if killOnce(pick) {
			misses = 0
			time.Sleep(killInterval)
		} else {
			misses++
		}
	}
}

// killOnce kills the processes that pick chooses from a new snapshot, and reports whether there were any.
func killOnce(pick func(proc.Table) []proc.Info) (killed bool) {
	for _, process := range pick(proc.Snapshot()) {
		if syscall.Kill(process.PID, syscall.SIGKILL) == nil {
			killed = true
		}
	}
	return killed
}
