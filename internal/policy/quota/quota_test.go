package quota_test

import (
	"testing"
	"time"

	"covey/internal/model"
	"covey/internal/policy/quota"
)

var start = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func minute(n int) time.Time { return start.Add(time.Duration(n) * time.Minute) }

// reading is of a window of five hours, of which the first begins at start.
func reading(at int, percent float64) model.QuotaReading {
	return model.QuotaReading{
		QuotaWindow: model.QuotaWindow{Harness: "codex", Minutes: 300},
		UsedPercent: percent, SeenAt: minute(at), ResetsAt: minute(at/300*300 + 300),
	}
}

func TestOutlook(t *testing.T) {
	type readings = []model.QuotaReading
	for name, test := range map[string]struct {
		readings       readings
		now, runsOutAt int
		lasts          bool
	}{
		"one reading gives no rate":      {readings: readings{reading(10, 50)}, now: 10},
		"nor do two at once":             {readings: readings{reading(10, 50), reading(11, 60)}, now: 11},
		"nor does the window before":     {readings: readings{reading(290, 5), reading(310, 50)}, now: 310},
		"a percent a minute":             {readings: readings{reading(10, 10), reading(30, 30)}, now: 30, runsOutAt: 100},
		"a pause slows it":               {readings: readings{reading(10, 10), reading(30, 30)}, now: 50, runsOutAt: 190},
		"a slow rate lasts":              {readings: readings{reading(10, 10), reading(30, 11)}, now: 30, lasts: true},
		"a slow start is forgotten":      {readings: readings{reading(0, 0), reading(100, 1), reading(140, 41)}, now: 140, runsOutAt: 199},
		"a late reading changes nothing": {readings: readings{reading(10, 10), reading(30, 30), reading(20, 90)}, now: 30, runsOutAt: 100},
	} {
		var track quota.Track
		for _, r := range test.readings {
			track.Observe(r)
		}
		var want time.Time
		if test.runsOutAt > 0 {
			want = minute(test.runsOutAt)
		}
		if got := track.Report(minute(test.now)); got.RunsOutAt.Sub(want).Abs() > time.Second || got.LastsUntilReset != test.lasts {
			t.Errorf("%s: it runs out at %v, and lasts: %v", name, got.RunsOutAt, got.LastsUntilReset)
		}
	}
}

func TestUseIsUnknownAfterTheReset(t *testing.T) {
	var track quota.Track
	track.Observe(reading(10, 42))
	if got := track.Report(minute(299)); *got.UsedPercent != 42 {
		t.Errorf("before the reset, %v%% is used", *got.UsedPercent)
	}
	if got := track.Report(minute(300)); got.UsedPercent != nil || got.ResetsAt != nil || !got.SeenAt.Equal(minute(10)) {
		t.Errorf("after the reset, it is %+v", got)
	}
}

func TestEachLevelIsWarnedOfOncePerWindow(t *testing.T) {
	var track quota.Track
	for _, step := range []struct {
		at      int
		percent float64
		warns   bool
	}{{1, 79, false}, {2, 80, true}, {3, 79, false}, {4, 94, false}, {5, 95, true}, {6, 100, false}, {301, 97, true}, {302, 98, false}} {
		track.Observe(reading(step.at, step.percent))
		if track.Warn() != step.warns {
			t.Errorf("at %+v, it does the opposite", step)
		}
	}
}

func TestTwoAccountsInTurnAreEachWarnedOfOnce(t *testing.T) {
	var track quota.Track
	for at := range 6 {
		r := reading(at, 85)
		r.ResetsAt = r.ResetsAt.Add(time.Duration(at%2) * -time.Hour)
		if track.Observe(r); track.Warn() != (at < 2) {
			t.Errorf("at reading %d, it does the opposite", at+1)
		}
	}
}
