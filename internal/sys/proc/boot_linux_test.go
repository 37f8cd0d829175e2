package proc

import (
	"testing"
	"time"
)

func TestSettingTheClockMovesOnlyLaterStarts(t *testing.T) {
	const pause = 13 * time.Minute
	boot := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	var clock bootClock
	clock.observe(boot.Add(time.Hour), time.Hour)
	clock.observe(boot.Add(2*time.Hour+pause), 2*time.Hour)
	for sinceBoot, shift := range map[time.Duration]time.Duration{time.Minute: 0, 90 * time.Minute: pause, 3 * time.Hour: pause} {
		if got, want := clock.convert(sinceBoot), boot.Add(sinceBoot+shift); !got.Equal(want) {
			t.Errorf("%s after booting it was %s, want %s", sinceBoot, got, want)
		}
	}
}
