package guard

import (
	"fmt"
	"slices"
	"time"

	"covey/internal/model"
	"covey/internal/text"
)

// Quota is max_quota, against the latest reading of each window. A change to a copy leaves the original as it is.
type Quota struct {
	Record
	Readings []model.QuotaReading
}

// Apply follows the settings' guard, and reports whether that has changed.
func (q *Quota) Apply(settings model.Guard) (changed bool) {
	guard := model.Guard{MaxQuota: settings.MaxQuota, Action: settings.Action}
	if !guard.IsSet() {
		guard = model.Guard{}
	}
	if guard == q.Guard {
		return false
	}
	q.Record = Record{Guard: guard}
	return true
}

// Observe takes in the readings that are newer than its own.
func (q *Quota) Observe(readings ...model.QuotaReading) {
	q.Readings = slices.Clone(q.Readings)
	for _, r := range readings {
		i := slices.IndexFunc(q.Readings, func(known model.QuotaReading) bool { return known.QuotaWindow == r.QuotaWindow })
		if i < 0 {
			q.Readings = append(q.Readings, r)
		} else if r.SeenAt.After(q.Readings[i].SeenAt) {
			q.Readings[i] = r
		}
	}
}

// Reached returns the windows that leave no room, the last to reset first.
func (q *Quota) Reached(now time.Time) (reached []model.QuotaReading) {
	for _, r := range q.Readings {
		if q.Guard.IsSet() && r.UsedPercent >= float64(q.Guard.MaxQuota) && r.HoldsAt(now) && !slices.ContainsFunc(q.Passed, r.SharesPeriod) {
			reached = append(reached, r)
		}
	}
	slices.SortStableFunc(reached, func(a, b model.QuotaReading) int { return b.ResetsAt.Compare(a.ResetsAt) })
	return reached
}

// Binding returns the window that a harness's runs have to wait for, if any.
func (q *Quota) Binding(harness string, now time.Time) (model.QuotaReading, bool) {
	for _, r := range q.Reached(now) {
		if r.Harness == harness {
			return r, true
		}
	}
	return model.QuotaReading{}, false
}

// Breach returns that of a harness's runs, if they have no room.
func (q *Quota) Breach(harness string, now time.Time) Breach {
	if r, isReached := q.Binding(harness, now); isReached {
		return q.BreachOf(r)
	}
	return Breach{}
}

// BreachOf returns that of a window which has been reached.
func (q *Quota) BreachOf(r model.QuotaReading) Breach {
	return Breach{MaxQuota, q.Guard.Does(), fmt.Sprintf("quota limit of %d%%: %s has used %s of its %s window, which resets %s",
		q.Guard.MaxQuota, r.Harness, text.Percent(r.UsedPercent), text.Window(r.QuotaWindow), model.ResetTime(r.ResetsAt))}
}

// Warnings returns what a guard that only warns has to say, once for each window until its reset.
func (q *Quota) Warnings(now time.Time) (warnings []string) {
	if q.Guard.Does() != model.GuardWarn {
		return nil
	}
	for _, r := range q.Reached(now) {
		warnings = append(warnings, warning(q.BreachOf(r)))
		q.pass(r, now)
	}
	return warnings
}

// GoOn lets a harness's runs use up the windows that they have reached.
func (q *Quota) GoOn(harness string, now time.Time) {
	for _, r := range q.Reached(now) {
		if r.Harness == harness {
			q.pass(r, now)
		}
	}
}

func (q *Quota) pass(r model.QuotaReading, now time.Time) {
	hasReset := func(passed model.QuotaReading) bool { return !passed.HoldsAt(now) }
	q.Passed = append(slices.DeleteFunc(slices.Clone(q.Passed), hasReset), r)
}
