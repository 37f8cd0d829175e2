package proc

import (
	"os"
	"testing"
	"time"
)

func TestStartTimesFollowTheWallClock(t *testing.T) {
	before, _ := Lookup(os.Getpid())
	boot.Lock()
	boot.time = boot.time.Add(-13 * time.Minute) // as if the clock had been set forward since
	boot.Unlock()
	if after, _ := Lookup(os.Getpid()); after.Started.Sub(before.Started).Abs() > time.Minute {
		t.Errorf("the process started at %s, and now at %s", before.Started, after.Started)
	}
}
