package main

import (
	"context"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"covey/e2e/rig"
	"covey/internal/api/client"
	"covey/internal/model"
)

// idlePeriod is how long an idle process is watched.
const idlePeriod = 30 * time.Second

// connect returns a client of the machine's running daemon, and the daemon's pid.
func connect(ctx context.Context, m *rig.Machine) (*client.Client, int, error) {
	c := client.New(m.State(), nil)
	info, err := c.Daemon(ctx)
	return c, info.PID, err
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

// reportLatency prints the time from a change to its event.
func reportLatency(ctx context.Context, m *rig.Machine, what string, targetMS float64, cause func(n int) (func(model.Event) bool, error)) error {
	samples, err := latencies(ctx, m, cause)
	if err != nil {
		return fmt.Errorf("%s: %w", what, err)
	}
	report(what, milliseconds(percentile(samples, 95)), targetMS, " ms", "median "+rounded(percentile(samples, 50)))
	return nil
}

// latencies causes a hundred changes in turn, and returns the time until each one's event.
func latencies(ctx context.Context, m *rig.Machine, cause func(n int) (func(model.Event) bool, error)) ([]time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	c, _, err := connect(ctx, m)
	if err != nil {
		return nil, err
	}
	info, err := c.Daemon(ctx)
	if err != nil {
		return nil, err
	}
	next, stop := iter.Pull2(c.Events(ctx, info.Seq, ""))
	defer stop()
	samples := make([]time.Duration, 100)
	for n := range samples {
		start := time.Now()
		isEffect, err := cause(n)
		for event := (model.Event{}); err == nil && !isEffect(event); {
			event, err, _ = next()
		}
		if err != nil {
			return nil, err
		}
		samples[n] = time.Since(start)
	}
	return samples, nil
}
