package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"covey/e2e/rig"
	"covey/internal/model"
	"covey/internal/sys/proc"
)

// orphanTimeout is how long a stopped worker's processes may outlive it.
const orphanTimeout = 5 * time.Second

// maxMiB is the memory that the daemon may take under load.
const maxMiB = 150

func (t *trial) daemon() model.DaemonInfo {
	info, err := t.api.Daemon(t.ctx)
	t.must(err)
	return info
}

// startDaemon has a command start the daemon, as a user's would.
func (t *trial) startDaemon() model.DaemonInfo {
	query[[]model.Ask](t, "asks")
	return t.daemon()
}

// processTree returns a process and its descendants.
func processTree(pid int) []proc.Info {
	self, alive := proc.Lookup(pid)
	if !alive {
		return nil
	}
	return append(proc.Snapshot().Descendants(pid), self)
}

// kill kills the machine's daemon, and returns the processes that must now end.
func (t *trial) kill(pid int) []proc.Info {
	mustEnd := processTree(pid)
	t.must(syscall.Kill(pid, syscall.SIGKILL))
	t.await("the daemon to die", func() bool { _, alive := proc.Lookup(pid); return !alive })
	return mustEnd
}

func (t *trial) stopDaemon() {
	var mustEnd []proc.Info
	if info, err := t.api.Daemon(t.ctx); err == nil {
		mustEnd = processTree(info.PID)
		t.expectOutput("stopping the daemon", t.covey("daemon", "stop", "--force"), 0)
	}
	t.expectGone(mustEnd)
}

// processesInHome returns the processes that work in the machine's HOME: all but daemons and keepers.
func (t *trial) processesInHome() (found []proc.Info) {
	for _, children := range proc.Snapshot() {
		for _, p := range children {
			if strings.HasPrefix(proc.Cwd(p.PID), t.machine.Home+"/") {
				found = append(found, p)
			}
		}
	}
	return found
}

// expectGone checks that some of the machine's processes end, and all that work in its HOME. It kills those that do not.
func (t *trial) expectGone(mustEnd []proc.Info) {
	var left []proc.Info
	t.waitUntil(orphanTimeout, func() bool {
		left = slices.DeleteFunc(append(t.processesInHome(), mustEnd...), func(p proc.Info) bool {
			now, alive := proc.Lookup(p.PID)
			return !alive || now.StartToken != p.StartToken
		})
		return len(left) == 0
	})
	for _, p := range left {
		t.expect(false, "a process is left after %s: %s", orphanTimeout, p.Name)
		_ = syscall.Kill(p.PID, syscall.SIGKILL) // it may just have ended
	}
}

// expectNoWorkers checks that the daemon has no process under it.
func (t *trial) expectNoWorkers() { t.expectGone(proc.Snapshot().Descendants(t.daemon().PID)) }

// peakMiB returns the most memory that the daemon has held, and checks it against a limit.
func (t *trial) peakMiB() int {
	peak, err := rig.PeakMiB(t.daemon().PID)
	t.must(err)
	t.expect(int(peak) <= maxMiB, "the daemon has held %d MiB, and may hold %d", int(peak), maxMiB)
	return int(peak)
}

func (t *trial) descriptors(pid int) int {
	open, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
	t.must(err)
	return len(open)
}
