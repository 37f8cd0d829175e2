package claude

import (
	"maps"
	"math"
	"slices"
	"time"

	"covey/internal/model"
)

const (
	fiveHours = 5 * 60
	sevenDays = 7 * 24 * 60

	rejected = "rejected"
)

// quotaWindows are a subscription's windows, by Claude Code's names for them.
var quotaWindows = map[string]model.QuotaWindow{
	"five_hour":                  {Harness: Name, Minutes: fiveHours},
	"seven_day":                  {Harness: Name, Minutes: sevenDays},
	"seven_day_opus":             {Harness: Name, Minutes: sevenDays, Name: "opus"},
	"seven_day_sonnet":           {Harness: Name, Minutes: sevenDays, Name: "sonnet"},
	"seven_day_overage_included": {Harness: Name, Minutes: sevenDays, Name: "with overage"},
}

// appendReading adds that of a window, unless its length is not known.
func appendReading(readings []model.QuotaReading, window string, percent float64, resetsAt int64, seenAt time.Time) []model.QuotaReading {
	r := model.QuotaReading{
		QuotaWindow: quotaWindows[window], ResetsAt: time.Unix(resetsAt, 0), SeenAt: seenAt,
		UsedPercent: math.Round(percent*100) / 100, // 0.07 × 100 is not quite 7
	}
	if !r.IsPlausible() {
		return readings
	}
	return append(readings, r)
}

// rateLimit is the state of a subscription's quota: of the window that matters most, and maybe of all.
type rateLimit struct {
	windowState
	Window  string                 `json:"rateLimitType"`
	Windows map[string]windowState `json:"unifiedWindows"`
}

type windowState struct {
	Status   string `json:"status"`
	ResetsAt int64  `json:"resetsAt"`
	// Utilization is a fraction.
	Utilization *float64 `json:"utilization"`
}

func (l rateLimit) readings(at time.Time) (readings []model.QuotaReading) {
	windows := map[string]windowState{l.Window: l.windowState}
	maps.Copy(windows, l.Windows)
	if l.Status == rejected {
		windows[l.Window] = l.windowState
	}
	for _, name := range slices.Sorted(maps.Keys(windows)) {
		switch w := windows[name]; {
		case w.Status == rejected:
			readings = appendReading(readings, name, 100, w.ResetsAt, at)
		case w.Utilization != nil:
			readings = appendReading(readings, name, 100**w.Utilization, w.ResetsAt, at)
		}
	}
	return readings
}

// addLimitError takes in a transcript's line about a failed call, which is a reading if a quota has refused it.
func (f *fileParser) addLimitError(line []byte) {
	var failed struct {
		Params struct {
			Limit rateLimit `json:"rate_limit_info"`
		} `json:"apiErrorParams"`
	}
	if decode(line, &failed) == nil {
		f.quota = append(f.quota, failed.Params.Limit.readings(f.Clock)...)
	}
}
