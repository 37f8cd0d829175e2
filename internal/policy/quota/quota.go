// Package quota follows a subscription's window from reading to reading. It does no I/O.
package quota

import (
	"slices"
	"time"

	"covey/internal/model"
)

// WarningLevels are the percentages of a window that a person is told of, once each until it resets.
var WarningLevels = []float64{80, 95}

// Parts of a window's length. The rate is measured over one to two spans, and is unknown over less than the least.
const (
	rateSpans      = 10
	leastRateSpans = 100
)

// maxWarnings bounds those that a Track remembers.
const maxWarnings = 8

// Track is what is kept of one window's readings. Its JSON names are part of what is stored.
type Track struct {
	Latest model.QuotaReading `json:"latest"`
	// The rate is measured from Base. Next takes its place once that is a span old.
	Base sample `json:"base"`
	Next sample `json:"next"`
	// Warnings are the latest readings that have been warned of. They outlast their period, since the readings of two accounts take turns.
	Warnings []model.QuotaReading `json:"warnings,omitempty"`
}

type sample struct {
	Percent float64   `json:"percent"`
	Time    time.Time `json:"time"`
}

func (t *Track) length() time.Duration { return time.Duration(t.Latest.Minutes) * time.Minute }

// Observe takes in a reading, and reports whether it did: one that is no newer than the latest says nothing.
func (t *Track) Observe(r model.QuotaReading) bool {
	if !r.IsPlausible() || !r.SeenAt.After(t.Latest.SeenAt) {
		return false
	}
	now := sample{r.UsedPercent, r.SeenAt}
	switch {
	case !r.SharesPeriod(t.Latest), r.UsedPercent < t.Base.Percent: // use falls after a change of plan
		t.Base, t.Next = now, now
	case r.SeenAt.Sub(t.Next.Time) >= t.length()/rateSpans:
		t.Base, t.Next = t.Next, now
	}
	t.Latest = r
	return true
}

// Warn reports whether the window has reached a level that is yet to be warned of, and notes that it now has been.
// elsewhere are the warnings of other tracks, which may be of the same account.
func (t *Track) Warn(elsewhere ...model.QuotaReading) bool {
	for _, level := range WarningLevels {
		covers := func(warned model.QuotaReading) bool {
			return warned.UsedPercent >= level && warned.SharesPeriod(t.Latest)
		}
		if t.Latest.UsedPercent >= level && !slices.ContainsFunc(t.Warnings, covers) && !slices.ContainsFunc(elsewhere, covers) {
			t.Warnings = slices.Concat(t.Warnings[max(len(t.Warnings)+1-maxWarnings, 0):], []model.QuotaReading{t.Latest})
			return true
		}
	}
	return false
}

// Report says how the window stands at some time.
func (t *Track) Report(now time.Time) model.Quota {
	latest := t.Latest
	report := model.Quota{QuotaWindow: latest.QuotaWindow, SeenAt: &latest.SeenAt}
	if !latest.HoldsAt(now) {
		return report
	}
	report.UsedPercent, report.ResetsAt = &latest.UsedPercent, &latest.ResetsAt
	if latest.UsedPercent >= 100 || latest.SeenAt.Sub(t.Base.Time) < t.length()/leastRateSpans {
		return report
	}
	// Each call brings a reading, so the time since the latest counts as a pause.
	perSecond := (latest.UsedPercent - t.Base.Percent) / now.Sub(t.Base.Time).Seconds()
	left := 100 - latest.UsedPercent
	if perSecond*latest.ResetsAt.Sub(now).Seconds() <= left {
		report.LastsUntilReset = true
	} else {
		report.RunsOutAt = now.Add(time.Duration(left / perSecond * float64(time.Second))).Truncate(time.Second).UTC()
	}
	return report
}
