package harness

import (
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync/atomic"
)

// lastPanic is the cause that was logged last. A screen that trips its reader does so at every scan.
var lastPanic atomic.Value

// Contain runs code that reads what a harness has produced, and turns its panic into a Fault, with the stack
// in the default log. So one run or one source fails, and not the daemon with all its workers.
func Contain(work func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			cause := fmt.Sprint(value)
			if lastPanic.Swap(cause) != cause {
				slog.Error("recovered from a panic", "cause", cause, "stack", string(debug.Stack()))
			}
			err = Faultf(CauseTask, "covey has hit a bug of its own: %s. Please report it, with the stack in daemon.log.", Quote(cause))
		}
	}()
	return work()
}

// Contained wraps work whose failure shows in what it leaves undone, such as a stream that ends.
func Contained(work func()) func() {
	return func() {
		_ = Contain(func() error { // which has logged it
			work()
			return nil
		})
	}
}

// ReadScreen has an observer read a screen. One that makes it panic is not understood.
func ReadScreen(observer Observer, screen, title string) (read Screen) {
	Contained(func() { read = observer.ReadScreen(screen, title) })()
	return read
}
