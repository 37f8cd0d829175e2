package hook

import (
	"time"

	"covey/internal/model"
	"covey/internal/sys/statedir"
)

// drainInterval is the time between checks of the spool.
const drainInterval = 2 * time.Second

// Drainer keeps the spool empty. A hook also spools if it finds the daemon too busy, or misses its start by a moment.
type Drainer struct{ stop, stopped chan struct{} }

// StartDrainer drains the spool before it returns, and then until Close.
func StartDrainer(dir statedir.Dir, take func([]model.SpooledHook)) *Drainer {
	drain := func() {
		if events := Drain(dir); len(events) > 0 {
			take(events)
		}
	}
	drain()
	d := &Drainer{stop: make(chan struct{}), stopped: make(chan struct{})}
	go func() {
		defer close(d.stopped)
		for {
			select {
			case <-time.After(drainInterval):
				drain()
			case <-d.stop:
				return
			}
		}
	}()
	return d
}

// Close stops the drainer.
func (d *Drainer) Close() error {
	close(d.stop)
	<-d.stopped
	return nil
}
