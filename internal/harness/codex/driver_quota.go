package codex

import (
	"cmp"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
)

// rateLimits is Codex's report of one limit of a subscription. A window that it leaves out has not changed.
type rateLimits struct {
	LimitID            string
	Primary, Secondary *limitWindow
}

type limitWindow struct {
	UsedPercent        float64
	WindowDurationMins int
	ResetsAt           int64
}

func (l rateLimits) readings(at time.Time) (readings []model.QuotaReading) {
	window := model.QuotaWindow{Harness: Name}
	if l.LimitID != Name { // which is the main limit's
		window.Name = harness.Label(l.LimitID)
	}
	for _, w := range []*limitWindow{l.Primary, l.Secondary} {
		if w == nil {
			continue
		}
		window.Minutes = w.WindowDurationMins
		if r := (model.QuotaReading{QuotaWindow: window, UsedPercent: w.UsedPercent, ResetsAt: time.Unix(w.ResetsAt, 0), SeenAt: at}); r.IsPlausible() {
			readings = append(readings, r)
		}
	}
	return readings
}

// quota has the latest report of each limit. The error of a quota that is used up has its time only in words.
type quota map[string]rateLimits

func (q quota) update(report rateLimits) {
	known := q[report.LimitID]
	q[report.LimitID] = rateLimits{Primary: cmp.Or(report.Primary, known.Primary), Secondary: cmp.Or(report.Secondary, known.Secondary)}
}

// reset returns when the last of the spent windows resets, or zero if none is spent.
func (q quota) reset() (last time.Time) {
	for _, limits := range q {
		for _, w := range []*limitWindow{limits.Primary, limits.Secondary} {
			if w != nil && w.UsedPercent >= 100 && w.ResetsAt > max(last.Unix(), 0) {
				last = time.Unix(w.ResetsAt, 0)
			}
		}
	}
	return last
}
