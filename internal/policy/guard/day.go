package guard

import (
	"time"

	"covey/internal/model"
	"covey/internal/policy/budget"
)

// Day is daily_cost, against what all runs have spent since its record's time.
type Day struct {
	Record
	Usage model.Usage
}

// Apply follows the settings' guard, which was set at some time, and the date. It reports whether the count starts anew.
func (d *Day) Apply(guard model.Guard, setAt, now time.Time) (restarted bool) {
	guard = model.Guard{DailyCost: guard.DailyCost, Action: guard.Action}
	since := time.Date(now.Year(), now.Month(), now.Day(), 0, 0, 0, 0, now.Location())
	isNew := guard.DailyCost != d.Guard.DailyCost
	if !isNew && (guard.DailyCost == 0 || !d.Since.Before(since)) {
		d.Guard = guard
		return false
	}
	if isNew && setAt.After(since) {
		since = setAt
	}
	d.restart(guard, since)
	d.Usage = model.Usage{}
	return true
}

// Report returns the day's figures. Its limit is zero if there is none.
func (d *Day) Report() model.DailyGuard {
	return model.DailyGuard{Limit: d.InForce().DailyCost, Spent: d.Usage.Spent(), Since: d.Since, Usage: d.Usage}
}

// Breach returns that of the day's limit, if it leaves no room.
func (d *Day) Breach() Breach {
	reason := budget.OfDay(d.Report()).Reason()
	if reason == "" {
		return Breach{}
	}
	return Breach{DailyCost, d.Guard.Does(), reason}
}

// Warning returns what a guard that only warns has to say, once a day, or else "".
func (d *Day) Warning() string {
	if breach := d.Breach(); breach.Action == model.GuardWarn && d.warn(DailyCost) {
		return warning(breach)
	}
	return ""
}

// GoOn allows as much again for today.
func (d *Day) GoOn() { d.Raised.DailyCost = d.Usage.Spent() + d.Guard.DailyCost }
