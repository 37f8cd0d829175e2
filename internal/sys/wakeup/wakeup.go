// Package wakeup wakes a goroutine when there is something to look at, or after some time.
package wakeup

import (
	"context"
	"time"
)

// Signal is received from by the goroutine that it wakes. Notifications that it has yet to receive count as one.
type Signal chan struct{}

// New returns a signal with no notification pending.
func New() Signal { return make(Signal, 1) }

// Notify never blocks.
func (s Signal) Notify() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// Sleep waits for some time. If the context ends first, it returns the cause.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
