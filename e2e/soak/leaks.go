package main

import (
	"context"
	"fmt"
	"net"
	"slices"
	"time"

	"covey/internal/model"
)

// checkLeaks repeats a round of all kinds of work, and compares what the daemon holds early and late.
func checkLeaks(t *trial) string {
	const rounds, warmUp, window = 60, 24, 6 // the warm-up fills what the daemon remembers for half a minute
	const maxBytesPerRound = 1536
	t.writeSettings(soakWorkflow)
	pid := t.startDaemon().PID
	t.stockGoroutines()
	var goroutines, descriptors, heapKiB []int
	for range rounds {
		closeAll := t.openSessions(6)
		inParallel(t.dropStreams, t.mixedWork)
		closeAll()
		t.expectNoWorkers()
		t.sleep(100 * time.Millisecond)
		info, err := t.api.DaemonAfterGC(t.ctx)
		t.must(err)
		goroutines = append(goroutines, info.Goroutines)
		descriptors = append(descriptors, t.descriptors(pid))
		heapKiB = append(heapKiB, int(info.HeapBytes>>10))
	}
	// A sample may include transient work, so the least of several stands for each end.
	compare := func(what string, samples []int, slack int) string {
		early, late := slices.Min(samples[warmUp:warmUp+window]), slices.Min(samples[rounds-window:])
		t.expect(late <= early+slack, "%s grow: %v", what, samples)
		return fmt.Sprintf("%s %d → %d", what, early, late)
	}
	// A slow leak shows in the median, which a single step, as when a map doubles, leaves alone.
	var slopes []int
	for i := warmUp; i+window < rounds; i++ {
		slopes = append(slopes, (heapKiB[i+window]-heapKiB[i])<<10/window)
	}
	slices.Sort(slopes)
	slope := slopes[len(slopes)/2]
	t.expect(slope <= maxBytesPerRound, "the heap grows by %d bytes a round: %v", slope, heapKiB)
	t.expectHealthy(pid)
	return fmt.Sprintf("%d rounds; %s, %s, %s, or %d bytes a round", rounds,
		compare("goroutines", goroutines, 2), compare("descriptors", descriptors, 4), compare("KiB of heap", heapKiB, 512), slope)
}

// stockGoroutines has the daemon run more goroutines at once than any round does. The runtime keeps each
// for reuse, so a round that set a new peak would look like a leak.
func (t *trial) stockGoroutines() {
	const peak = 1000
	for range peak {
		conn, err := new(net.Dialer).DialContext(t.ctx, "unix", t.state.Socket())
		t.must(err)
		defer conn.Close()
	}
	t.await("a goroutine for each connection", func() bool { return t.daemon().Goroutines > peak })
}

// dropStreams opens event streams, and leaves each in its midst.
func (t *trial) dropStreams() {
	for range 20 {
		ctx, cancel := context.WithTimeout(t.ctx, 20*time.Millisecond)
		for range t.api.Events(ctx, t.daemon().Seq, "") { //nolint:revive // only the stream matters
		}
		cancel()
	}
}

// mixedWork has workers end in every way.
func (t *trial) mixedWork() {
	asking := t.detach("[ask]", "[ask]").Workers
	for _, worker := range asking {
		t.awaitStatus(worker.ID, model.StatusBlocked)
	}
	query[model.Ask](t, "answer", asking[0].ID, "allow")
	query[model.Run](t, "cancel", asking[1].ID)
	t.expectOutput("a fan-out", t.covey(append([]string{"run", "[exit 1]", "[orphan]"}, numbered(8, "[calls 2] [say 50000]")...)...), 1, "9 completed")
	query[model.Batch](t, "send", "--wait", asking[1].ID, "more")
	query[model.Team](t, "team", "run", "--member", "coder", "--member", "coder", "[plan 2]")
	query[model.Batch](t, "workflow", "run", "--pause", "never", "soak", "a task")
}
