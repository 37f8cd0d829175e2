package harness

import "time"

// A harness's records were written between these. A time outside them is
// damage, a count in another unit, or a zero that stands for none.
var (
	earliest = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)
	latest   = earliest.AddDate(200, 0, 0)
)

// PlausibleTime returns a record's time in UTC, or the zero time if no harness can have written it.
func PlausibleTime(at time.Time) time.Time {
	if at.Before(earliest) || at.After(latest) {
		return time.Time{}
	}
	return at.UTC()
}
