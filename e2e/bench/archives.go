package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"covey/e2e/history"
	"covey/e2e/rig"
	"covey/internal/model"
)

const (
	// archiveSessions come to about 100 MB.
	archiveSessions = 250
	// appendInterval spreads the appends over several of the daemon's sweeps, so that those count too.
	appendInterval = 100 * time.Millisecond
)

// archiveResult is the CPU time that one history took.
type archiveResult struct {
	bytes                   int64
	calls                   int
	baseline, index, append time.Duration
}

// archive returns a suite for a history that lies at a path below the home folder.
func archive(path string, create func(path string, seed uint64) (*history.Archive, error)) func(context.Context, *rig.Machine) error {
	return func(ctx context.Context, m *rig.Machine) error {
		var results []archiveResult
		path := filepath.Join(m.Home, path)
		for _, sessions := range []int{archiveSessions, 11 * archiveSessions} { // at least ten times the bytes
			a, err := create(path, 1)
			if err != nil {
				return err
			}
			r, err := measureArchive(ctx, m, a, filepath.Dir(path), sessions)
			if err := errors.Join(err, a.Close(), dropState(ctx, m)(), os.RemoveAll(filepath.Dir(path))); err != nil {
				return err
			}
			fmt.Printf("  %d sessions, %d MB, %d calls; covey's totals equal the generator's\n", sessions, r.bytes/1e6, r.calls)
			reportRatio("CPU of a first index, against cat | wc -l", r.index, r.baseline, 20)
			results = append(results, r)
		}
		small, large := results[0], results[1]
		reportRatio(fmt.Sprintf("CPU of an append to %.1f× the bytes", float64(large.bytes)/float64(small.bytes)), large.append, small.append, 1.5)
		return nil
	}
}

func measureArchive(ctx context.Context, m *rig.Machine, a *history.Archive, dir string, sessions int) (r archiveResult, err error) {
	if err := a.Fill(sessions); err != nil {
		return r, err
	}
	syscall.Sync()
	r.calls = a.Truth.Calls
	size, err := m.Output(ctx, "sh", "-c", `find "$0" -type f -exec cat {} + | wc -c`, dir)
	if err == nil {
		_, err = fmt.Sscan(size, &r.bytes)
	}
	if err != nil {
		return r, err
	}
	check := func() error { return checkTotals(ctx, m, a.Truth) }
	took, err := mediansBy(cpuClock(ctx, m), 3, dropState(ctx, m), command(ctx, m, "sh", "-c", `find "$0" -type f -exec cat {} + | wc -l`, dir), check)
	if err != nil {
		return r, err
	}
	r.baseline, r.index = took[1], took[2]
	if err := awaitSearchIndex(ctx, m); err != nil {
		return r, err
	}
	r.append, err = appendCost(ctx, m, a)
	if err != nil {
		return r, err
	}
	return r, check()
}

// appendCost returns the daemon's mean CPU time for an append.
func appendCost(ctx context.Context, m *rig.Machine, a *history.Archive) (time.Duration, error) {
	_, pid, err := connect(ctx, m)
	if err != nil {
		return 0, err
	}
	pace := time.NewTicker(appendInterval)
	defer pace.Stop()
	var samples []time.Duration
	var before time.Duration
	for round := range 2 { // the first takes in the daemon's tidying after the index
		before, err = cpuTime(pid)
		if err != nil {
			return 0, err
		}
		samples, err = latencies(ctx, m, func(n int) (func(model.Event) bool, error) {
			<-pace.C
			reply := fmt.Sprint("reply ", round, " ", n)
			return func(e model.Event) bool { return e.Run != nil && e.Run.Result == reply }, a.Append(reply)
		})
		if err != nil {
			return 0, err
		}
	}
	after, err := cpuTime(pid)
	return (after - before) / time.Duration(len(samples)), err
}

// cpuClock runs on the CPU time of the commands that have ended, and of the daemon if there is one.
func cpuClock(ctx context.Context, m *rig.Machine) func() time.Duration {
	return func() time.Duration {
		var commands syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_CHILDREN, &commands) // fails only for a wrong argument
		total := time.Duration(commands.Utime.Nano() + commands.Stime.Nano())
		if _, pid, err := connect(ctx, m); err == nil {
			daemon, _ := cpuTime(pid) // it has just answered
			total += daemon
		}
		return total
	}
}
