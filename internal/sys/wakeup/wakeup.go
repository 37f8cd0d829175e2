// Package wakeup tells a goroutine that there is something to look at.
package wakeup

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
