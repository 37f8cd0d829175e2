// Package liveness tells a process that is busy from one that is frozen.
//
// It counts ticks and reads no clock, so a laptop's sleep, or a stop of the watching process, costs one tick at most.
package liveness

import (
	"context"
	"sync"
	"time"
)

const (
	tickInterval = time.Second
	// probeTicks is the time from an answer to the next probe.
	probeTicks = 2
	// stoppedTicks is how long a process may be stopped, as by SIGSTOP, with a probe unanswered.
	stoppedTicks = 2
)

// Check watches one process.
type Check struct {
	// Probe asks for a sign of life, and reports whether it got one. It returns when ctx ends.
	Probe func(ctx context.Context) bool
	// Stopped reports whether the system has stopped the process.
	Stopped func() bool
	// Patience is how long a process that is not stopped may give no sign of life.
	Patience time.Duration
}

// AwaitSilence returns true once the process is frozen, or false when ctx ends.
func (c Check) AwaitSilence(ctx context.Context) bool {
	var probes sync.WaitGroup
	defer probes.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	tick := time.NewTicker(tickInterval)
	defer tick.Stop()

	outcome := make(chan bool, 1)
	probing := false
	silent, stopped := 0, 0 // in ticks
	for {
		select {
		case <-ctx.Done():
			return false
		case alive := <-outcome:
			probing = false
			if alive {
				silent, stopped = 0, 0
			}
			continue
		case <-tick.C:
		}
		silent++
		if silent > probeTicks && c.Stopped() {
			stopped++
		} else {
			stopped = 0
		}
		if stopped >= stoppedTicks || time.Duration(silent)*tickInterval >= c.Patience {
			return true
		}
		if silent >= probeTicks && !probing {
			probing = true
			probes.Go(func() { outcome <- c.Probe(ctx) })
		}
	}
}
