package keeper

import (
	"io"
	"slices"
	"syscall"
	"time"

	"covey/internal/sys/proc"
)

const (
	heartbeatInterval = 500 * time.Millisecond
	// maxSilence may be short: a needless pause ends with the next heartbeat, and costs nothing else.
	maxSilence = 3 * heartbeatInterval
)

// sendHeartbeats tells the keeper that its starter is at work, until the keeper is gone.
// It also wakes a keeper that has been stopped, which would never report its process's exit.
func (p *Process) sendHeartbeats() {
	tick := time.NewTicker(heartbeatInterval)
	defer tick.Stop()
	for {
		_, _ = p.control.Write([]byte{0}) // fails once the process is told to stop
		select {
		case <-tick.C:
			p.wakeKeeper()
		case <-p.done:
			return
		}
	}
}

func (p *Process) wakeKeeper() { _ = p.keeper.Process.Signal(syscall.SIGCONT) } // it may be gone

// pauseWhileSilent keeps the descendants stopped whenever heartbeats are overdue, since nobody holds them
// to their limits then. It returns at the end of the pipe. A starter that sends no heartbeat at all is of an older release.
func pauseWhileSilent(control io.ByteReader, descendants func(proc.Table) []proc.Info) {
	for _, err := control.ReadByte(); err == nil; {
		paused := make(chan []proc.Info, 1)
		overdue := time.AfterFunc(maxSilence, func() { paused <- pause(descendants) })
		_, err = control.ReadByte()
		if !overdue.Stop() {
			resume(<-paused)
		}
	}
}

// pause stops the processes that pick chooses, parents first so that no shell sees its job stop.
// It returns them, less those that were stopped before.
func pause(pick func(proc.Table) []proc.Info) (paused []proc.Info) {
	seen := map[int]bool{}
	for before := -1; len(paused) > before; { // a process may fork between the snapshot and the signal
		before = len(paused)
		for _, process := range pick(proc.Snapshot()) {
			if !seen[process.PID] && !process.Stopped && syscall.Kill(process.PID, syscall.SIGSTOP) == nil {
				paused = append(paused, process)
			}
			seen[process.PID] = true
		}
	}
	return paused
}

func resume(paused []proc.Info) {
	for _, process := range slices.Backward(paused) {
		if now, alive := proc.Lookup(process.PID); alive && now.StartToken == process.StartToken {
			_ = syscall.Kill(process.PID, syscall.SIGCONT) // it may have just been killed
		}
	}
}
