package proc

import (
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// bootClock turns times since booting into those of the wall clock. The two part whenever the wall clock is set,
// as after a virtual machine's pause. A time from before that keeps the value that it had, as do those in transcripts.
type bootClock struct {
	mu   sync.Mutex
	eras []era
}

// era is a stretch in which the wall clock was not set.
type era struct {
	boot time.Time
	// until is the latest time since booting that is known to be in it.
	until time.Duration
}

var boots bootClock

// timeOf returns the time of something that has happened so long after booting.
func (c *bootClock) timeOf(sinceBoot time.Duration) time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	var up unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &up) // every kernel that Go runs on has it
	c.observe(time.Now(), time.Duration(up.Nano()))
	return c.convert(sinceBoot)
}

func (c *bootClock) observe(now time.Time, uptime time.Duration) {
	boot := now.Add(-uptime).Round(0)
	if len(c.eras) == 0 || boot.Sub(c.eras[len(c.eras)-1].boot).Abs() > time.Second {
		c.eras = append(c.eras, era{boot: boot})
	}
	c.eras[len(c.eras)-1].until = uptime
}

func (c *bootClock) convert(sinceBoot time.Duration) time.Time {
	i := slices.IndexFunc(c.eras, func(e era) bool { return sinceBoot <= e.until })
	if i < 0 {
		i = len(c.eras) - 1
	}
	return c.eras[i].boot.Add(sinceBoot)
}
