package model

import "time"

// resetJitter is how far two readings of one window may differ on its reset.
const resetJitter = 2 * time.Minute

// QuotaWindow is one of a subscription's limits, such as that of five hours.
type QuotaWindow struct {
	Harness string `json:"harness"`
	Minutes int    `json:"window_minutes" doc:"The window's length. Zero for a harness that has given no reading."`
	Name    string `json:"name,omitempty" doc:"Set for a limit beside the main one, such as that of one model."`
}

// QuotaReading is what a harness has said of a window at some time.
type QuotaReading struct {
	QuotaWindow
	UsedPercent float64   `json:"used_percent"`
	ResetsAt    time.Time `json:"resets_at"`
	SeenAt      time.Time `json:"seen_at"`
}

// IsPlausible reports whether the reading is whole, and could be true.
func (r QuotaReading) IsPlausible() bool {
	const longestWindow, mostPercent = 366 * 24 * 60, 1000
	return r.Minutes > 0 && r.Minutes <= longestWindow && r.UsedPercent >= 0 && r.UsedPercent <= mostPercent &&
		r.HoldsAt(r.SeenAt) && r.ResetsAt.Sub(r.SeenAt) <= longestWindow*time.Minute
}

// HoldsAt reports whether the window has yet to reset at some time.
func (r QuotaReading) HoldsAt(t time.Time) bool { return t.Before(r.ResetsAt) }

// SharesPeriod reports whether two readings are of one window, with no reset between them.
func (r QuotaReading) SharesPeriod(other QuotaReading) bool {
	return r.QuotaWindow == other.QuotaWindow && r.ResetsAt.Sub(other.ResetsAt).Abs() <= resetJitter
}

// Quota is how a window stands now.
type Quota struct {
	QuotaWindow
	Host        string     `json:"host,omitempty" doc:"The host that has read it. Empty for this machine."`
	UsedPercent *float64   `json:"used_percent" doc:"Null if it is unknown: there is no reading, or none since the reset."`
	ResetsAt    *time.Time `json:"resets_at" doc:"Null if the use is unknown."`
	SeenAt      *time.Time `json:"seen_at" doc:"The time of the latest reading. Null if there is none."`

	RunsOutAt       time.Time `json:"runs_out_at,omitzero" doc:"When it will be used up at the recent rate, if that is before the reset."`
	LastsUntilReset bool      `json:"lasts_until_reset,omitempty" doc:"Whether it will not be. With neither, the rate is unknown, or it is used up."`
}

// IsKnown reports whether the window's use is known at some time.
func (q Quota) IsKnown(now time.Time) bool { return q.UsedPercent != nil && now.Before(*q.ResetsAt) }
