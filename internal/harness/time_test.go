package harness

import (
	"testing"
	"time"
)

func TestPlausibleTime(t *testing.T) {
	now := time.Date(2026, 3, 1, 13, 0, 0, 0, time.FixedZone("", 3600))
	for at, want := range map[time.Time]time.Time{
		now:                             time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC),
		time.UnixMilli(0):               {},
		time.UnixMilli(now.Unix()):      {},
		time.UnixMilli(now.UnixMicro()): {},
	} {
		if got := PlausibleTime(at); got != want {
			t.Errorf("PlausibleTime(%v) = %v, want %v", at, got, want)
		}
	}
}
