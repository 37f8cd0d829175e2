package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"covey/e2e/rig"
	"covey/internal/client"
	"covey/internal/statedir"
)

// idlePeriod is how long an idle process is watched.
const idlePeriod = 30 * time.Second

// connect returns a client of the machine's running daemon, and the daemon's pid.
func connect(ctx context.Context, m *rig.Machine) (*client.Client, int, error) {
	dir, err := statedir.Find(m.Env)
	if err != nil {
		return nil, 0, err
	}
	c := client.New(dir, nil)
	info, err := c.Daemon(ctx)
	return c, info.PID, err
}

// peakMiB returns the most memory that a process has held. It needs Linux.
func peakMiB(pid int) (kib float64, err error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	_, figure, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(figure, &kib)
	return kib / 1024, err
}

// cpuTime returns the CPU time of a process and of the children that it has waited for. It needs Linux.
func cpuTime(pid int) (total time.Duration, err error) {
	const tick, firstField = 10 * time.Millisecond, 11
	stat, err := os.ReadFile(filepath.Join("/proc", strconv.Itoa(pid), "stat"))
	if err != nil {
		return 0, err
	}
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	for _, field := range fields[firstField : firstField+4] {
		ticks, err := strconv.Atoi(field)
		if err != nil {
			return 0, err
		}
		total += time.Duration(ticks) * tick
	}
	return total, nil
}

// reportIdle prints the share of a core that a process takes while nothing happens.
func reportIdle(ctx context.Context, what string, target float64, pid int) error {
	before, err := cpuTime(pid)
	if err != nil {
		return err
	}
	select {
	case <-time.After(idlePeriod):
	case <-ctx.Done():
		return ctx.Err()
	}
	after, err := cpuTime(pid)
	if err != nil {
		return err
	}
	report(what, 100*float64(after-before)/float64(idlePeriod), target, "%", fmt.Sprintf("of a core, over %s", idlePeriod))
	return nil
}
